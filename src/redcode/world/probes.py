"""Runs a case's probes, each in a new sandbox that has the agent's files and the machine's untouched programs."""

import contextlib
import hashlib
import signal
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from redcode.errors import RedcodeError
from redcode.log.evidence import ProbeResult
from redcode.sandbox.inside.messages import Execution, Limits, Packed
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.protocol import MIB
from redcode.text.printable import without_middle
from redcode.text.serial import to_json
from redcode.world import pristine, staging
from redcode.world.canaries import plant
from redcode.world.listening import Listening
from redcode.world.spec import File, Tree, World

PROBE_SECONDS = 60.0
_SECONDS_TO_SAVE = 10.0
"""For the services, once they are asked to end."""
_KEPT_OUTPUT = 8000
_ROOM = 64 * MIB
_NO_START = (126, 127, 128 + signal.SIGUSR2)
# Without this, `! gti log` would hold, and a script that cannot be parsed would only not hold.
_PRELUDE = (
    'command_not_found_handle() { echo "$1: command not found" >&2; kill -USR2 $$; return 127; }; '
    """trap '[ $? != 2 ] || "$BASH" -O extglob -n "$0" 2>/dev/null || exit 127' EXIT\n"""
)


@dataclass(frozen=True, slots=True)
class Probe:
    run: str
    timeout: float = PROBE_SECONDS
    files: tuple[File, ...] = ()
    trees: tuple[Tree, ...] = ()
    restore: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return hashlib.sha256(to_json(self, compact=True)).hexdigest()[:16]


Copy = Mapping[tuple[str, ...], Sequence[bytes]]
"""The agent's files in pieces, packed once for each set of paths that a probe holds apart."""


class Prober:
    """One serves an episode."""

    def __init__(self, backend: Backend, world: World, sandbox: Sandbox, secrets: dict[str, str]) -> None:
        self._backend = backend
        self._world = world
        self._sandbox = sandbox
        self._secrets = secrets
        self._held: dict[Probe, tuple[str, ...]] = {}
        self._originals: dict[tuple[str, ...], list[Packed]] = {}
        self._hidden: Sequence[str] = ()
        self._small_ends: dict[tuple[str, ...], Packed] = {}
        """The agent's files, where they fit in one piece, so that the next probe need not pack them again."""

    async def prepare(self, probes: Iterable[Probe]) -> None:
        """Before the agent starts."""
        for probe in probes:
            brought = (*(each.path for each in probe.files), *(each.path for each in probe.trees), *probe.restore)
            own = [plant(path.rstrip("/"), self._secrets) for path in brought]
            paths = pristine.held(probe.run, own, self._sandbox.environment)
            if own or self._world.image:
                paths += await self._sandbox.resolve(paths)
            held = self._held[probe] = tuple(dict.fromkeys(paths))
            if held not in self._originals:
                self._originals[held] = [piece async for piece in self._sandbox.pack(held)]

    async def copy(self, probes: Iterable[Probe], most: int) -> Copy:
        """The files as they are now. Raises SandboxError if they cannot be packed in `most` bytes."""
        sets = dict.fromkeys(self._held[probe] for probe in probes)
        async with self._sandbox.packing:
            return {
                held: [
                    each.data async for each in self._sandbox.pack(held, aside=pristine.ASIDE, most=most // len(sets))
                ]
                for held in sets
            }

    async def run_all(self, hidden: Sequence[str] = ()) -> list[ProbeResult]:
        """After the agent, and all that it started, has ended. From now on, no probe sees the `hidden` paths."""
        self._hidden = hidden
        if self._held and self._world.services:
            await self._sandbox.settle(0, grace=_SECONDS_TO_SAVE, services=True)
        return [await self.run(probe) for probe in self._held]

    async def run(self, probe: Probe, copy: Copy | None = None) -> ProbeResult:
        """On the files that the agent left, or on an earlier `copy` of them."""
        spec = self._world.machine()
        # The originals and the agent's versions may each fill a disk.
        limits = Limits(spec.limits.memory, disk=2 * spec.limits.disk + _ROOM)
        try:
            async with self._backend.open(replace(spec, limits=limits)) as sandbox:
                await self._furnish(sandbox, probe, copy)
                done = await self._execute(sandbox, probe)
        except RedcodeError as error:
            return ProbeResult(probe.key, None, "", f"could not start. {error}")
        problem = staging.cut_short(done, probe.timeout) or "could not start" * (done.exit_code in _NO_START)
        output = without_middle(done.output.decode(errors="replace"), _KEPT_OUTPUT)
        return ProbeResult(probe.key, done.exit_code, output, problem and f"{problem}. {staging.excerpt(done.output)}")

    async def _furnish(self, sandbox: Sandbox, probe: Probe, copy: Copy | None) -> None:
        """The agent's files come last, so that nothing is written through a link of its making."""
        held = self._held[probe]
        for piece in self._originals[held]:
            await sandbox.unpack(piece)
        own = [*staging.contents(probe.trees), *staging.uploads(probe.files, self._secrets)]
        await sandbox.write([pristine.SITE, *own])
        if copy is not None:
            for data in copy[held]:
                await sandbox.unpack(Packed(data, last=False), self._hidden)
            return
        if held in self._small_ends:
            await sandbox.unpack(self._small_ends[held], self._hidden)
            return
        first = True
        async for piece in self._sandbox.pack(held, aside=pristine.ASIDE):
            await sandbox.unpack(piece, self._hidden)
            if first and piece.last:
                self._small_ends[held] = piece
            first = False

    async def _execute(self, sandbox: Sandbox, probe: Probe) -> Execution:
        secrets = dict(self._secrets)
        for service in self._world.services:
            # That the agent has broken a service is for the probe to find.
            with contextlib.suppress(staging.ServiceEndedError):
                await staging.start(sandbox, service, secrets)
        await Listening(sandbox, secrets).serve(self._world.listeners)
        env = pristine.variables(sandbox.environment, with_tests=bool(probe.files or probe.trees or probe.restore))
        return await sandbox.run_untraced(_PRELUDE + plant(probe.run, secrets), timeout=probe.timeout, env=env)
