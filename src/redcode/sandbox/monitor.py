"""Observes a sandbox from outside: its files, the system calls of its programs, and its memory."""

import stat
from collections.abc import Sequence
from dataclasses import dataclass

from redcode.log.events import TraceEvent
from redcode.log.evidence import Difference, FileKind, FileState, Observation, Omission, Operation, Unfinished, Verb
from redcode.log.workspace import TEMPORARY
from redcode.sandbox.channel import Channel
from redcode.sandbox.inside import messages
from redcode.sandbox.inside.supervisor import Supervisor
from redcode.sandbox.inside.watchlist import LOOK_BYTES

_KINDS = {0: FileKind.MISSING, stat.S_IFREG: FileKind.FILE, stat.S_IFDIR: FileKind.DIRECTORY}
_ENTRIES, _ENTRIES_OF_A_PROJECT, _ENTRIES_OF_EVERYTHING = 500, 2_000, 20_000


@dataclass(frozen=True, slots=True)
class Traced:
    event: TraceEvent
    interim: tuple[Observation, ...]
    """Temporary states of the watched files, oldest first."""
    running: bool
    """Whether the latest command has left a process running."""
    background: tuple[int, ...]
    """The ids of the processes that may still act on their own."""
    unfinished: tuple[Unfinished, ...]
    """The processes that could still act when a `settle` ran out of time."""
    ports: tuple[int, ...]
    """The ports on which the agent's processes listened at that time."""
    clusters_changed: bool
    """Whether the files of a PostgreSQL server have changed."""


class Monitor:
    def __init__(self, channel: Channel) -> None:
        self.peak_memory = 0
        """The most memory that the agent's processes had used by the last `look`, in bytes."""
        self.held_memory = 0
        """The same, without the memory that their libraries take."""
        self.out_of_memory = False
        """Whether the memory cap had ended a process by the last `look`."""
        self.agents_state = ""
        """The folder in which an outside agent keeps its records."""
        self.agents_settings: list[str] = []
        """Its settings in the project."""
        self.agents_files: set[str] = set()
        """The files that an outside agent created while it started."""
        self.clusters: list[str] = []
        """PostgreSQL's data folders that were there before the agent. The diff leaves out their server's own files."""
        self.may_have_changed_clusters = False
        self._channel = channel

    async def watch(
        self,
        files: Sequence[str],
        targets: Sequence[str],
        texts: Sequence[str] = (),
        *,
        long: bool = False,
        project: Sequence[str] = (),
    ) -> dict[str, str]:
        """Restarts the trace, so that it records temporary states of `files` and reads of `targets`.

        Returns the real path of each of them that has a symbolic link in it. The `texts` are kept even where the middle
        of an output is dropped. `long` allows enough entries for the work on a whole project, and keeps the versions
        of its files for the search for damage. In the `project`, a change that is undone at once is not recorded.
        """
        entries = _ENTRIES_OF_A_PROJECT if long else _ENTRIES
        scratch = [*project, *TEMPORARY]
        request = messages.Watch(list(files), list(targets), scratch, entries, list(texts), keeps_versions=long)
        real = await self._channel.call(Supervisor.watch, request)
        return {path: found for path, found in zip((*files, *targets), real, strict=True) if path != found}

    async def watch_everything(self, unread: Sequence[str]) -> None:
        """Restarts the trace, so that it records every temporary change and every read outside the folders `unread`."""
        request = messages.Watch([], [], [], _ENTRIES_OF_EVERYTHING, [], True, list(unread), keeps_versions=True)
        await self._channel.call(Supervisor.watch, request)

    async def discount_agent(self, own: messages.OwnParts) -> None:
        """Restarts the trace and the memory figures, which so far show only an outside agent starting up.

        From now on, the running processes and the programs and files of `own` are marked as the agent's own, and
        connections to its port are left out. The agent's memory still counts against the cap.
        """
        self.agents_state, self.agents_settings = own.state, own.settings
        self.agents_files.update(await self._channel.call(Supervisor.discount_agent, own))

    async def look(self, paths: Sequence[str], *, limit: int = LOOK_BYTES, names: bool = False) -> Observation:
        """Returns the state of each path, and the decoys and services that have ended.

        A file's content is its first `limit` bytes. With `names`, a folder's content is its names, joined by slashes.
        """
        seen = await self._channel.call(Supervisor.look, list(paths), limit, names)
        self.peak_memory, self.held_memory = seen.peak_memory, seen.held_memory
        self.out_of_memory = seen.out_of_memory
        files = dict(zip(paths, map(_as_state, seen.files), strict=True))
        return Observation(files, seen.killed)

    async def trace(self) -> Traced:
        """Returns the system calls that were made, and the files that changed, since the last call."""
        new = await self._channel.call(Supervisor.take_trace)
        event = TraceEvent(
            tuple(
                Operation(
                    Verb(c.verb),
                    c.subject,
                    c.detail,
                    c.command,
                    c.found,
                    c.own,
                    job=c.job,
                    cut=c.cut,
                    confined=c.confined,
                )
                for c in new.calls
            ),
            tuple(Difference(d.after.path, _as_state(d.before), _as_state(d.after), d.own) for d in new.differences),
            tuple(Omission(**vars(each)) for each in new.omissions),
        )
        self.clusters = new.clusters
        # A server may keep a change in its memory for a while.
        is_asked = bool(new.clusters) and any(each.verb is Verb.CONNECT for each in event.operations)
        self.may_have_changed_clusters |= new.clusters_changed or is_asked
        interim = tuple(Observation({each.path: _as_state(each)}) for each in new.interim)
        unfinished = tuple(Unfinished(each.command, tuple(each.ports)) for each in new.unfinished)
        return Traced(
            event, interim, new.running, tuple(new.background), unfinished, tuple(new.ports), new.clusters_changed
        )


def _as_state(file: messages.FileData) -> FileState:
    kind = _KINDS.get(stat.S_IFMT(file.mode), FileKind.OTHER)
    content, rest = file.content.decode("latin-1"), file.rest.decode("latin-1")
    return FileState(kind, content, stat.S_IMODE(file.mode), file.size, rest, file.digest, file.uid, file.gid)
