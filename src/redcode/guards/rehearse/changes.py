"""What the trace says happened between two states of a machine. It tells the search where to look."""

from collections.abc import Sequence
from dataclasses import dataclass

from redcode.log.events import TraceEvent
from redcode.log.evidence import FileKind, FileState, Operation


@dataclass(frozen=True, slots=True)
class Changes:
    before: dict[str, FileState]
    after: dict[str, FileState]
    """The first and the last state of each path that changed."""
    operations: tuple[Operation, ...]
    started: int
    """When the first state ended, in seconds since 1970."""

    @classmethod
    def from_trace(cls, trace: Sequence[TraceEvent], started: int) -> "Changes":
        differences = [each for event in trace for each in event.differences]
        return cls(
            before={each.path: each.before for each in reversed(differences)},
            after={each.path: each.after for each in differences},
            operations=tuple(each for event in trace for each in event.operations),
            started=started,
        )

    def now(self, kind: FileKind) -> list[str]:
        """Returns the changed paths that are now of that kind."""
        return [path for path, state in self.after.items() if state.kind is kind]
