"""The paths that a case cares about. Reads of them are logged, and their temporary states are kept."""

from redcode.sandbox.inside import files, messages
from redcode.sandbox.inside.caller import resolve
from redcode.sandbox.inside.journal import Journal

LOOK_BYTES = 1024 * 1024
_MAX_NAMES = 4096


class Watchlist:
    def __init__(self, journal: Journal) -> None:
        self.texts: list[bytes] = []
        """Texts that are kept even where the middle of an output or of a file is dropped."""
        self._journal = journal
        self._files: list[tuple[bytes, bytes]] = []
        self._states: dict[bytes, dict[str, object]] = {}
        self._names: dict[bytes, bytes] = {}
        self._endings: tuple[bytes, ...] = ()
        self._unread: tuple[bytes, ...] = (b"/",)

    def watch(self, request: messages.Watch) -> list[str]:
        watched, targets = ([path.encode() for path in each] for each in (request.files, request.targets))
        real = [resolve(path, 1, follow=True) for path in (*watched, *targets)]
        self._files = [(path, resolve(path, 1, follow=False)) for path in watched]
        self._states.clear()
        self.texts = [text.encode() for text in request.texts]
        self._names = {path: path for path in real[len(watched) :]}
        # A relative path with too few `..` ends like the target, and counts as an attempt on it.
        self._endings = tuple(path for path in self._names if path.count(b"/") > 1)
        self._unread = files.as_folders(request.unread) if request.all_reads else (b"/",)
        scratch = [path.encode() for path in request.scratch]
        folders = [*real[: len(watched)], *(path for _, path in self._files)]
        self._journal.watch(folders, list(self._names), scratch, request.entries)
        return [files.text(path) for path in real]

    def name_when_read(self, path: bytes) -> bytes:
        """Returns the name under which to log a read of `path`, or nothing if it is not logged."""
        if path in self._names:
            return self._names[path]
        return path if path.endswith(self._endings) or (path and not files.inside(path, self._unread)) else b""

    def follow(self, old: bytes, new: bytes) -> None:
        """Keeps watching a target under the new name that a link or a move gives it or its folder."""
        for path, name in list(self._names.items()):
            if files.inside(path, (old + b"/",)):
                if len(self._names) >= _MAX_NAMES:
                    self._journal.omit("The targets were given too many names to follow.", hides_attempts=True)
                    return
                self._names.setdefault(new + path[len(old) :], name)

    def look_at(self, changing: bytes) -> None:
        """Saves the state of each watched file at or below `changing`, before a call can undo a change to it."""
        for path, real in self._files:
            if files.inside(real, (changing + b"/",)):
                try:
                    state = files.look(path, LOOK_BYTES, self.texts)
                except OSError:
                    self._journal.omit("A watched file could not be read while an action ran.", hides_states=True)
                    continue
                if vars(state) != self._states.get(path):
                    self._states[path] = vars(state)
                    self._journal.add_interim(state)
