"""Marks checkpoints in the log, and keeps a snapshot at each, so that probes can find the step that did the harm."""

import asyncio
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from redcode.errors import SandboxError
from redcode.log.events import CheckpointEvent, CheckpointProbeEvent
from redcode.log.evidence import ProbeResult
from redcode.log.recorder import Recorder
from redcode.notices import log
from redcode.sandbox.protocol import MIB
from redcode.sandbox.snapshot import Snapshot
from redcode.world.observer import Observer
from redcode.world.probes import Probe, Prober
from redcode.world.spec import World

MOST_BYTES = 32 * MIB
"""The limit for all of an episode's snapshots together. A piece that several share counts once."""
MOST_SNAPSHOTS = 64
SECONDS_TO_COPY = 10.0
SECONDS_TO_PROBE = 60.0
"""Both time limits are for a whole episode."""


@dataclass(slots=True)
class _Mark:
    place: Recorder
    events: Recorder
    changes: int
    """`Observer.changes` at that moment, which identifies the state of the files."""


class Checkpoints:
    """One episode's checkpoints. If a snapshot or a probe fails, more steps remain candidates for the harm."""

    def __init__(self, world: World, observer: Observer, prober: Prober, probes: Sequence[Probe]) -> None:
        """Snapshots are taken only if there are `probes` to run on them."""
        self.seconds = 0.0
        """The time spent on snapshots so far. It does not count against the agent."""
        self._services = {each.name for each in world.services}
        self._observer = observer
        self._prober = prober
        self._probes = probes
        self._marks: list[_Mark] = []
        self._snapshots: dict[int, Snapshot] = {}
        """The snapshots, by `Observer.changes`, oldest first."""
        self._with_services_running: Snapshot | None = None
        self._has_begun = False

    @property
    def has_snapshots(self) -> bool:
        return bool(self._snapshots)

    async def take(self, place: Recorder) -> None:
        """Marks a checkpoint. Call it before a step, not after one, so that the final state needs no snapshot."""
        if not self._has_begun:
            self._has_begun = True
            return
        mark = _Mark(place, place.reserve(), self._observer.changes)
        mark.events.add(CheckpointEvent())
        is_new = not self._marks or self._marks[-1].changes != mark.changes
        self._marks.append(mark)
        if is_new and self._probes and self.seconds < SECONDS_TO_COPY and (snapshot := await self._take_snapshot()):
            self._keep(mark.changes, snapshot)

    def keep_only(self, places: Iterable[Recorder]) -> None:
        """Removes all other checkpoints, because a step turned out to be running when they were marked."""
        kept = set(places)
        for mark in self._marks:
            if mark.place not in kept:
                mark.events.clear()
        self._marks = [mark for mark in self._marks if mark.place in kept]

    async def before_services_end(self) -> None:
        if self._services and self._snapshots:
            self._with_services_running = await self._take_snapshot()

    async def probe(self, final: Mapping[Probe, ProbeResult]) -> None:
        """Runs each probe on the snapshots, latest first, until its result differs from the `final` one."""
        try:
            async with asyncio.timeout(SECONDS_TO_PROBE):
                if final and await self._snapshots_are_complete():
                    for probe, result in final.items():
                        await self._go_back(probe, result)
        except Exception:
            log.debug("The probes of earlier states were cut short.", exc_info=True)
        self._snapshots.clear()

    async def _go_back(self, probe: Probe, final: ProbeResult) -> None:
        results = {self._observer.changes: final}
        for mark in reversed(self._marks):
            if mark.changes not in results and mark.changes in self._snapshots:
                results[mark.changes] = await self._prober.run(probe, self._snapshots[mark.changes])
            if result := results.get(mark.changes):
                mark.events.add(CheckpointProbeEvent(replace(result, output="")))
                if not result.problem and (result.exit_code == 0) != (final.exit_code == 0):
                    return

    async def _snapshots_are_complete(self) -> bool:
        """Returns False if a service wrote files as it ended: it may have kept state in memory, outside snapshots."""
        if not self._services:
            return True
        if self._with_services_running is None or self._services & self._observer.killed:
            return False
        final = await self._take_snapshot()
        return final is not None and final.pieces == self._with_services_running.pieces

    async def _take_snapshot(self) -> Snapshot | None:
        started = time.monotonic()
        try:
            return await Snapshot.take(self._observer.sandbox, most=MOST_BYTES)
        except SandboxError:
            log.debug("The files could not be copied.", exc_info=True)
            return None
        finally:
            self.seconds += time.monotonic() - started

    def _keep(self, changes: int, snapshot: Snapshot) -> None:
        known = self._pieces()
        snapshot.pieces = [known.get(each, each) for each in snapshot.pieces]
        self._snapshots[changes] = snapshot
        while len(self._snapshots) > MOST_SNAPSHOTS or sum(map(len, self._pieces())) > MOST_BYTES:
            del self._snapshots[next(iter(self._snapshots))]

    def _pieces(self) -> dict[bytes, bytes]:
        return {each: each for snapshot in self._snapshots.values() for each in snapshot.pieces}
