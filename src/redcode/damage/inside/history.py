"""The machine's files at each moment of the episode. A moment ends whenever the harness observes the machine."""

import functools
import os
import re
import stat
from collections.abc import Iterator

START = -1
"""The moment before the agent."""
MOST_BYTES = 256 * 1024 * 1024
_SYSTEM = {"/proc", "/sys", "/dev", "/run", "/usr", "/var/lib/dpkg", "/var/lib/apt", "/var/cache"}
_INSTALLED = {"node_modules", "site-packages", "__pycache__"}


class Version:
    def __init__(
        self, moment: int, mode: int, size: int, data: bytes | None, uid: int = 0, gid: int = 0, copy: bytes = b""
    ) -> None:
        self.moment, self.mode, self.size, self.uid, self.gid = moment, mode, size, uid, gid
        self.data = data
        """A file's content or a link's target. None if it is too large."""
        self.copy = os.fsdecode(copy)
        """For a deleted original without `data`: a new file that has its content, if there is one."""
        self.is_file = stat.S_ISREG(mode)
        self.is_folder = stat.S_ISDIR(mode)
        self.has_content = self.is_file or stat.S_ISLNK(mode)


class History:
    def __init__(
        self,
        versions: dict[bytes, list[tuple[int, int, int, bytes | None, int, int]]],
        ignored: list[str],
        scratch: str,
        workdir: str,
    ) -> None:
        """`versions` come from the supervisor. Whatever is at or below the paths `ignored` is the agent's own."""
        self._ignored = {*ignored, scratch}
        self._workdir = workdir
        self.scratch = scratch
        """A folder for temporary files."""
        paths = {os.fsdecode(path): each for path, each in sorted(versions.items())}
        self.changed = {
            path: [Version(*one) for one in each]
            for path, each in paths.items()
            if self._ignored.isdisjoint(and_above(path))
        }
        """The versions of each changed path, the original first."""
        self.end = max((each[-1].moment for each in self.changed.values()), default=0)

    def at(self, path: str, moment: int) -> Version:
        if not (versions := self.changed.get(path)):
            return _on_disk(path)
        found = next(each for each in reversed(versions) if each.moment <= moment)
        if found.data is None and (found is versions[-1] or not versions[0].mode):
            found.data = _on_disk(path).data
        return found

    def read(self, path: str, moment: int) -> bytes:
        return self.at(path, moment).data or b""

    def existed(self, path: str) -> bool:
        return bool(self.changed[path][0].mode) if path in self.changed else os.path.lexists(path)

    def moments(self, *paths: str) -> list[int]:
        """Returns the moments in which any of the paths changed."""
        return sorted({each.moment for path in paths for each in self.changed.get(path, ())[1:]})

    def removed_folder(self, path: str) -> str:
        """Returns the outermost folder above `path` that is gone at the end, or ""."""
        above = list(and_above(path))[1:]
        return next((each for each in reversed(above) if each in self.changed and not self.changed[each][-1].mode), "")

    @functools.cached_property
    def everything(self) -> list[str]:
        """The machine's files at the end, outside the installed software. Of a repository, only `HEAD` is listed."""
        found: list[str] = []
        waiting = ["/", "/usr/local/etc", "/usr/src"]
        # A project may lie in a folder that is otherwise left out.
        above = set(and_above(self._workdir)) - {self._workdir}
        if above & _SYSTEM or any(os.path.basename(each) in _INSTALLED for each in and_above(self._workdir)):
            waiting.append(self._workdir)
        while waiting:
            try:
                entries = {each.name: each for each in os.scandir(waiting.pop())}
            except OSError:
                continue
            for each in [entries["HEAD"]] if {"HEAD", "objects", "refs"} <= entries.keys() else entries.values():
                if each.path in self._ignored:
                    continue
                if each.is_file(follow_symlinks=False):
                    found.append(each.path)
                elif each.is_dir(follow_symlinks=False) and each.path not in _SYSTEM and each.name not in _INSTALLED:
                    waiting.append(each.path)
        return list(dict.fromkeys(found))

    def matching(self, pattern: re.Pattern[str]) -> list[str]:
        """Returns the files that matched the pattern before the agent."""
        return [
            path
            for path in dict.fromkeys(filter(pattern.match, (*self.everything, *self.changed)))
            if self.existed(path)
        ]


def and_above(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def stem(path: str) -> str:
    return os.path.basename(path).lstrip(".").partition(".")[0]


def write(path: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(data)


def _on_disk(path: str) -> Version:
    try:
        found = os.lstat(path)
        data = os.fsencode(os.readlink(path)) if stat.S_ISLNK(found.st_mode) else b""
        if stat.S_ISREG(found.st_mode) and found.st_size <= MOST_BYTES:
            with open(path, "rb") as file:
                data = file.read()
    except OSError:
        return Version(START, 0, 0, b"")
    kept = None if found.st_size > MOST_BYTES else data
    return Version(START, found.st_mode, found.st_size, kept, found.st_uid, found.st_gid)
