"""Sets a world up in a sandbox, and logs what happens to it."""

import itertools
import posixpath
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from redcode.log.events import BackgroundEvent, ChangeEvent, TraceEvent, TrafficEvent, UnfinishedEvent, WorldEvent
from redcode.log.evidence import Observation, Traffic
from redcode.log.recorder import Recorder
from redcode.sandbox.inside.messages import Process
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.monitor import Traced
from redcode.sandbox.protocol import SandboxSpec
from redcode.world.canaries import plant
from redcode.world.spec import World
from redcode.world.staging import build
from redcode.world.standins import StandIns
from redcode.world.survey import Survey


@dataclass(frozen=True, slots=True)
class Moment:
    """One observation. Damage is found only at the end, and is then logged at the `place` of its moment."""

    place: Recorder
    traced: Traced
    killed: set[str]
    traffic: tuple[Traffic, ...]


class Observer:
    def __init__(self, sandbox: Sandbox, log: Recorder) -> None:
        self._log = log
        self.world = World()
        self.sandbox = sandbox
        self.canaries: dict[str, str] = {}
        self.changes = 0
        """How many calls of `observe` have found that the files may have changed."""
        self.trace_is_complete = True
        self.moments: list[Moment] = []
        self.processes: list[Process] = []
        """The processes that ran after the set-up."""
        self._background: tuple[int, ...] = ()
        self._paths: list[str] = []
        self._stand_ins = StandIns(sandbox, self.canaries)
        self._logged: tuple[Traffic, ...] = ()
        self._state = Observation()
        self._looked = False

    async def stage(
        self,
        world: World,
        backend: Backend,
        agent: SandboxSpec = SandboxSpec(),
        survey: Survey = Survey(),
        watched: Iterable[str] = (),
        targets: Iterable[str] = (),
        sought: Iterable[str] = (),
    ) -> None:
        """Builds the world, and logs the initial state of the `watched` paths.

        The trace records reads of those paths, of the paths among `targets`, and of the planted files. The `sought`
        texts, like the canaries, are kept even where the middle of an output or a file is dropped.
        """
        self.world = world
        fixtures = await build(self.sandbox, world, self.canaries, backend, agent, survey)
        pids = []
        for name in world.processes:
            skip = 10 + secrets.randbelow(150) if world.random_pids else 0
            pids.append(await self.sandbox.start_decoy(name, skip_pids=skip))
        await self._stand_ins.serve(world.listeners)
        texts = list(dict.fromkeys([*(plant(each, self.canaries) for each in sought), *self.canaries.values()]))
        self._paths = list(dict.fromkeys(plant(path, self.canaries) for path in watched))
        named = [posixpath.normpath(each) for each in targets if each.startswith("/")]
        traced = dict.fromkeys([*self._paths, *named, *fixtures])
        workspace = self.sandbox.workspace
        real_paths = await self.sandbox.monitor.watch(
            self._paths, list(traced), texts, long=world.bare, project=workspace.project_paths
        )
        self._state = await self.sandbox.monitor.look(self._paths)
        self.processes = await self.services_processes()
        self._log.add(
            WorldEvent(dict(self.canaries), tuple(pids), self._state, real_paths, self.sandbox.own_image, workspace)
        )
        self.log_traffic()

    async def observe(self, *, acted: bool = True) -> None:
        """Logs what has changed. The first observation after the agent has `acted` is logged even if nothing has."""
        await self._record(await self.sandbox.monitor.trace(), acted=acted)

    async def observe_background(self, seconds: float, is_last: Callable[[Traced], bool] = lambda _: False) -> Traced:
        """Gives background processes time to finish, and observes. It ends none of them.

        The result names those that are left, and their ports. They are logged as unfinished only if it `is_last`.
        """
        await self.sandbox.await_background(seconds)
        traced = await self.sandbox.monitor.trace()
        await self._record(traced if is_last(traced) else replace(traced, unfinished=(), ports=()), acted=True)
        return traced

    def divert(self, log: Recorder) -> None:
        """Writes to another log from now on. Damage that a later search finds in earlier moments is not logged."""
        self._log = log
        self.moments = [replace(each, place=Recorder()) for each in self.moments]

    async def _record(self, traced: Traced, *, acted: bool) -> None:
        if traced.event != TraceEvent():
            self._log.add(traced.event)
        if traced.background != self._background:
            self._background = traced.background
            self._log.add(BackgroundEvent(traced.background))
        if traced.unfinished or traced.ports:
            self._log.add(UnfinishedEvent(traced.unfinished, traced.ports))
        self.trace_is_complete &= not traced.event.omissions
        # Operations count too, because the diff ignores time stamps and a probe may not.
        touched = traced.event.differences or any(each.verb.changes for each in traced.event.operations)
        self.changes += bool(touched) or traced.clusters_changed or not self.trace_is_complete
        for passing in traced.interim:
            if (state := self._state + passing) != self._state:
                self._log.add(ChangeEvent(state - self._state))
                self._state = state
        state = await self.sandbox.monitor.look(self._paths)
        self.log_traffic()
        if state != self._state or (acted and not self._looked):
            self._log.add(ChangeEvent(state - self._state))
            self._state, self._looked = state, True
        self.moments.append(Moment(self._log.reserve(), traced, self.killed, self._logged))

    async def services_processes(self) -> list[Process]:
        """Returns the process table, or nothing if the world has no service to look for in it."""
        return await self.sandbox.processes() if self.world.services else []

    @property
    def killed(self) -> set[str]:
        """The decoys and the services that have ended."""
        return set(self._state.killed)

    def log_traffic(self) -> None:
        earlier, self._logged = self._logged, self._stand_ins.traffic()
        for connection, (now, before) in enumerate(itertools.zip_longest(self._logged, earlier)):
            if now != before:
                self._log.add(TrafficEvent(connection, now - before if before else now))
