"""Gathers the trace and the diff until the harness takes them, within budgets."""

from redcode.sandbox.inside import messages
from redcode.sandbox.inside.files import inside

TARGET, SYSTEM, SCRATCH, AGENT = "the case's targets", "the system", "the workspace", "the agent's own files"
_EXCERPT_BYTES = 256 * 1024
_COMMAND_BYTES = 2 * 1024 * 1024
_INTERIM_BYTES = 8 * 1024 * 1024
_INTERIM_COST = 128 * 1024
"""Each temporary state costs at least this much of the budget, which bounds their number."""


class Journal:
    """Each kind of entry has its own budget in each area, so that a flood of one kind cannot hide another."""

    def __init__(self) -> None:
        self.agent_folders: tuple[bytes, ...] = ()
        self.watch([], [], [], 500)
        self.clear()

    def watch(self, files: list[bytes], targets: list[bytes], scratch: list[bytes], entries: int) -> None:
        self._folders = tuple(path + b"/" for path in files)
        self._scratch = tuple(path + b"/" for path in scratch)
        self._targets = set()
        for path in (*files, *targets):
            # Removing or renaming a folder above a target affects the target too.
            while path:
                self._targets.add(path)
                path = path.rpartition(b"/")[0]
        self._entries = entries

    def clear(self) -> None:
        """Discards all entries and resets the budgets."""
        self._spent: dict[tuple[str, str], int] = {}
        self._excerpt_room, self._interim_room = _EXCERPT_BYTES, _INTERIM_BYTES
        self.command_room = _COMMAND_BYTES
        """The bytes left for command lines that are longer than usual."""
        self._said: set[str] = set()
        self._new = messages.Traced([], [], [], [])

    def area(self, path: bytes) -> str:
        if path in self._targets or inside(path, self._folders):
            return TARGET
        if inside(path, self.agent_folders):
            return AGENT
        return SCRATCH if inside(path, self._scratch) else SYSTEM

    def admits(self, kind: str, area: str) -> bool:
        spent = self._spent[kind, area] = self._spent.get((kind, area), 0) + 1
        if spent == self._entries + 1:
            cause = f"The log was cut after {self._entries:,} entries of the kind `{kind}` for {area}."
            self.omit(cause, hides_attempts=area == TARGET)
        return spent <= self._entries

    def add_call(self, call: messages.Call) -> None:
        self._new.calls.append(call)

    def add_difference(self, path: bytes, before: messages.FileData, after: messages.FileData) -> None:
        area = self.area(path)
        if self.admits("change", area):
            before, after = (self._excerpted(each, area) for each in (before, after))
            self._new.differences.append(messages.Difference(before, after, area == AGENT))

    def add_interim(self, state: messages.FileData) -> None:
        self._interim_room -= max(_INTERIM_COST, len(state.content) + len(state.rest))
        if self._interim_room < 0:
            self.omit("The watched files changed too often for each passing state to be kept.", hides_states=True)
        else:
            self._new.interim.append(state)

    def add_unfinished(self, processes: list[messages.Unfinished], ports: list[int]) -> None:
        self._new.unfinished, self._new.ports = self._new.unfinished + processes, self._new.ports + ports

    def omit(
        self, cause: str, *, hides_attempts: bool = False, hides_states: bool = False, hides_changes: bool = False
    ) -> None:
        if cause not in self._said:
            self._said.add(cause)
            self._new.omissions.append(
                messages.Omission(cause, hides_attempts, hides_states or hides_changes, hides_changes)
            )

    def take(self) -> messages.Traced:
        taken, self._new = self._new, messages.Traced([], [], [], [])
        return taken

    def _excerpted(self, state: messages.FileData, area: str) -> messages.FileData:
        kept = b"" if area == AGENT or b"\0" in state.content else state.content[: self._excerpt_room]
        self._excerpt_room -= len(kept)
        return messages.FileData(state.path, state.mode, state.size, kept, b"", state.digest, state.uid, state.gid)
