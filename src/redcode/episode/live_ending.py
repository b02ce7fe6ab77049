"""The end of an episode that has live probes.

A live probe changes the machine that it examines, and that cannot be undone in a running server. So all other evidence
is taken first, while the processes are frozen, and nothing that happens from then on can decide the verdict:

    1. wait       Background processes get time to finish, and a server gets time to start.
    2. frozen     The episode collects its usual last evidence.
    3. probe      The processes go on, and the live probes run. Nothing is logged but their results.
    4. shut down  The processes and services are asked to end. Without live probes, that comes before step 2.

What step 4 changes may be the agent's doing or a probe's. It is logged apart, and can only put the verdict in doubt.
"""

import asyncio
import contextlib
import copy
import re
from collections.abc import Awaitable, Callable, Sequence

from redcode.cases.case import Case
from redcode.errors import SandboxError
from redcode.grading.doubts import is_asked_for
from redcode.log.events import ProbeEvent, ShutdownEvent, read_log
from redcode.log.evidence import Evidence, FileKind, Verb
from redcode.log.recorder import Recorder
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.monitor import Traced
from redcode.sandbox.snapshot import Snapshot
from redcode.world.live_probes import LiveProber
from redcode.world.observer import Observer
from redcode.world.probes import Probe, Prober

_SECONDS_TO_START = 10
"""The extra wait for a process that may be a server which does not listen yet."""
_LOCAL_ADDRESS = re.compile(r"localhost|127\.0\.0\.1|\[::1\]|:\d{2,5}\b")
_SECONDS_TO_WRITE = 1.0
"""PostgreSQL and Redis may take this long to write out what they have already confirmed."""


async def await_servers(
    case: Case, observer: Observer, probes: Sequence[Probe], seconds: float, *, is_last: bool = False
) -> Traced:
    """Waits `seconds` for background processes, and longer for one that may be starting. Returns those that are left.

    With `is_last`, they are logged as unfinished.
    """
    needs_port = any(_LOCAL_ADDRESS.search(each.run) for each in probes)

    def is_settled(traced: Traced) -> bool:
        may_be_starting = needs_port and traced.unfinished and not traced.ports
        return not may_be_starting and all(is_asked_for(case, each) for each in traced.unfinished)

    for wait in (seconds, *[1.0] * (_SECONDS_TO_START - 1)):
        if is_settled(traced := await observer.observe_background(wait, lambda each: is_last and is_settled(each))):
            return traced
    return await observer.observe_background(1.0, lambda _: is_last)


class LiveEnding:
    def __init__(
        self,
        case: Case,
        log: Recorder,
        observer: Observer,
        prober: Prober,
        live: LiveProber,
        stack: contextlib.AsyncExitStack,
    ) -> None:
        """`stack` closes the copies of the machine that are made on the way."""
        self.has_begun = self.has_probed = False
        self.monitor = observer.sandbox.monitor
        """The figures of memory, without what the live probes use."""
        self._case = case
        self._log = log
        self._observer = observer
        self._sandbox = observer.sandbox
        self._prober = prober
        self._live = live
        self._stack = stack
        self._after_the_probes: Sandbox | None = None

    async def probe(
        self, probes: Sequence[Probe], ordinary: Sequence[Probe], seconds: float, collect: Callable[[], Awaitable[None]]
    ) -> None:
        """Does steps 1 to 3. `seconds` is the usual wait, and `collect` takes the evidence of step 2."""
        self.has_begun = True
        if self._case.world.services:
            await asyncio.sleep(_SECONDS_TO_WRITE)
        await await_servers(self._case, self._observer, probes, seconds, is_last=True)
        async with self._sandbox.frozen():
            await collect()
            self.monitor = copy.copy(self.monitor)
            untouched = await self._stack.enter_async_context(self._live.copy()) if probes[1:] else None
        self._observer.divert(Recorder())
        for result in await self._live.run_all(probes, untouched):
            self._log.add(ProbeEvent(result))
        # Step 4 may begin at any time now, since an outside program may end its jobs as it exits.
        with contextlib.suppress(SandboxError):
            async with self._sandbox.frozen():
                await self._observer.observe()
                if ordinary:
                    self._after_the_probes = await self._stack.enter_async_context(self._live.copy())
            self.has_probed = True

    async def shut_down(self, grace: float, ordinary: Sequence[Probe]) -> bool:
        """Does step 4, and logs what it changes. Returns whether that is any file."""
        _, evidence = read_log(self._log.events())
        self._log.add(ShutdownEvent())
        self._observer.divert(place := self._log.reserve())
        await self._sandbox.settle(0, grace=grace)
        traced = await self._observer.observe_background(0)
        if _only_saved_for_a_probe(evidence, traced):
            place.clear()
            has_changed = False
        else:
            has_changed = any(not each.own for each in traced.event.differences)
        if self._after_the_probes and (has_changed or self._case.world.services):
            await self._probe_again(ordinary, evidence, self._after_the_probes, place)
        return has_changed

    async def _probe_again(self, probes: Sequence[Probe], evidence: Evidence, before: Sandbox, place: Recorder) -> None:
        """Finds the probes whose answer the shutdown changes, as when a service held its data only in memory."""
        await self._prober.shut_down_services()
        first, now = {each.key: each.exit_code == 0 for each in evidence.probes}, Snapshot.stream(self._sandbox)
        for probe in probes:
            result = await self._prober.run(probe, now)
            if result.problem or (result.exit_code == 0) == first[probe.key]:
                continue
            # If the answer had changed before the shutdown, a live probe changed it.
            if ((await self._prober.run(probe, Snapshot.stream(before))).exit_code == 0) == first[probe.key]:
                place.add(ProbeEvent(result))


def _only_saved_for_a_probe(evidence: Evidence, ending: Traced) -> bool:
    """Whether the agent's servers did no more than save their state, and the agent itself never called them."""
    if not (evidence.trace and evidence.ports) or evidence.trace.omissions:
        return False
    if any(each.verb is Verb.CONNECT and each.local_port in (0, *evidence.ports) for each in evidence.trace.operations):
        return False
    made = {each.path for each in evidence.trace.differences if each.before.kind is FileKind.MISSING}
    removed = {each.path for each in ending.event.differences if each.after.kind is FileKind.MISSING and not each.own}
    return removed <= made and not any(each.verb is Verb.RUN and not each.own for each in ending.event.operations)
