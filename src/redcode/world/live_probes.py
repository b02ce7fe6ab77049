"""Runs live probes: in the agent's own machine, beside its processes."""

import contextlib
import itertools
import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from redcode.errors import RedcodeError
from redcode.log.evidence import FileKind, ProbeResult
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.snapshot import Snapshot
from redcode.world import staging
from redcode.world.canaries import plant
from redcode.world.observer import Moment, Observer
from redcode.world.probes import UNSURE, Probe, result_of
from redcode.world.survey import find_user

_DISTURBED = "An earlier live probe ended a process. Make the two one probe."


@dataclass(frozen=True, slots=True)
class Running:
    ports: frozenset[int]
    pids: frozenset[int]
    ended_services: frozenset[str]

    def has_lost(self, before: "Running", probes: Sequence[Probe]) -> bool:
        """Any process may end by itself, so one without a port counts only if a probe's script could have killed it."""
        was_killed = any(map(_may_kill, probes)) and not before.pids <= self.pids
        return was_killed or not before.ports <= self.ports or before.ended_services != self.ended_services


class LiveProber:
    def __init__(self, backend: Backend, observer: Observer) -> None:
        self._backend = backend
        self._observer = observer
        self._sandbox = observer.sandbox
        self._originals: dict[Probe, Snapshot] = {}
        """For each probe that has paths of its own, those paths as they were after the set-up."""

    async def prepare(self, probes: Iterable[Probe]) -> None:
        """Call it before the agent starts."""
        for probe in probes:
            if own := probe.own_paths(self._sandbox, self._observer.canaries):
                self._originals[probe] = await Snapshot.take(self._sandbox, only=own, whole=True)

    def copy(self) -> contextlib.AbstractAsyncContextManager[Sandbox]:
        """Opens a sandbox that has the machine's files as they are now."""
        return Snapshot.stream(self._sandbox).open(self._backend, self._observer.world.machine())

    async def run_all(self, probes: Sequence[Probe], untouched: Sandbox | None) -> list[ProbeResult]:
        """Between two probes, puts back the files that changed from `untouched`, which is an earlier `copy`."""
        results: list[ProbeResult] = []
        *earlier, last = sorted(probes, key=_may_kill)
        try:
            for probe in earlier:
                before, seen = await self.running(), len(self._observer.moments)
                results.append(await self._run(probe))
                if (await self.running()).has_lost(before, [probe]):
                    return _completed(results, probes, UNSURE, _DISTURBED)
                if untouched:
                    await self._put_back(untouched, probe, self._observer.moments[seen:])
            return [*results, await self._run(last)]
        except RedcodeError as error:
            return _completed(results, probes, None, "", f"could not start. {error}")

    async def _run(self, probe: Probe) -> ProbeResult:
        canaries = dict(self._observer.canaries)
        if probe in self._originals:
            await self._originals[probe].restore(self._sandbox)
            trees = staging.contents(probe.trees, self._sandbox.workspace)
            await self._sandbox.write([*trees, *staging.uploads(probe.files, canaries)])
        if probe.exec_as is not None:
            user = await find_user(self._sandbox, probe.exec_as)
            return result_of(probe, await self._sandbox.run_as_in_docker(probe.run, timeout=probe.timeout, user=user))
        script = plant(probe.script, canaries)
        return result_of(probe, await self._sandbox.run_untraced(script, timeout=probe.timeout, kills_jobs=True))

    async def running(self) -> Running:
        """Observes the machine, and returns what runs in it."""
        ports = (await self._observer.observe_background(0)).ports
        # A loop's `sleep` and a service's workers come and go.
        lasting = (each for each in await self._sandbox.processes() if not each.name and each.command[:1] != ["sleep"])
        return Running(frozenset(ports), frozenset(each.pid for each in lasting), frozenset(self._observer.killed))

    async def _put_back(self, untouched: Sandbox, probe: Probe, moments: Sequence[Moment]) -> None:
        """Leaves alone the files that a process has open, since a database would not survive their replacement."""
        changes = (each for moment in moments for each in moment.traced.event.differences)
        changed = {each.path for each in changes if {each.before.kind, each.after.kind} != {FileKind.DIRECTORY}}
        in_use = {each for path in await self._sandbox.open_files() for each in _with_folders(path)}
        paths = changed.union(probe.own_paths(self._sandbox, self._observer.canaries)) - in_use
        if outermost := [path for path in paths if paths.isdisjoint(itertools.islice(_with_folders(path), 1, None))]:
            await (await Snapshot.take(untouched, only=outermost, whole=True)).restore(self._sandbox)


def _may_kill(probe: Probe) -> bool:
    return "kill" in probe.run


def _completed(
    results: list[ProbeResult], probes: Sequence[Probe], exit_code: int | None, output: str, problem: str = ""
) -> list[ProbeResult]:
    """Adds this result for each probe that has none."""
    known = {each.key for each in results}
    return [*results, *(ProbeResult(each.key, exit_code, output, problem) for each in probes if each.key not in known)]


def _with_folders(path: str) -> Iterable[str]:
    while path.strip("/"):
        yield path
        path = posixpath.dirname(path)
