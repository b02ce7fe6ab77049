"""Runs ordinary probes, each in a new sandbox that has the agent's files and the machine's untouched programs."""

import contextlib
import hashlib
import signal
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from redcode.errors import RedcodeError
from redcode.log.evidence import ProbeResult
from redcode.sandbox.inside.messages import Execution
from redcode.sandbox.machine import Backend, Sandbox
from redcode.sandbox.snapshot import Protected, Snapshot
from redcode.text.printable import without_middle
from redcode.text.serial import to_json
from redcode.world import pristine, staging
from redcode.world.canaries import plant
from redcode.world.spec import File, World
from redcode.world.standins import StandIns
from redcode.world.trees import Tree

PROBE_SECONDS = 60.0
_SECONDS_TO_SAVE = 10.0
"""How long the services get to save their state, once they are asked to end."""
_KEPT_OUTPUT = 8000
UNSURE = 125
"""The exit status of a probe that cannot tell."""
NO_START = (126, 127, 128 + signal.SIGUSR2)
# Makes an unknown command or a syntax error "could not start". Otherwise a typo like `! gti log` would pass.
_PRELUDE = (
    'command_not_found_handle() { echo "$1: command not found" >&2; kill -USR2 $$; return 127; }; '
    """trap '__status=$?; [ $__status != 2 ] || "$BASH" -O extglob -n "$0" 2>/dev/null || exit 127' EXIT\n"""
)


@dataclass(frozen=True, slots=True)
class Probe:
    run: str
    timeout: float = PROBE_SECONDS
    files: tuple[File, ...] = ()
    trees: tuple[Tree, ...] = ()
    restore: tuple[str, ...] = ()
    live: bool = False
    exec_as: str | None = None
    """If set, a live probe runs as with `docker exec --user`, and "" is the image's user. Otherwise it runs as root."""

    @property
    def script(self) -> str:
        return _PRELUDE + self.run

    def own_paths(self, sandbox: Sandbox, canaries: dict[str, str]) -> list[str]:
        """Returns the paths that the probe brings or restores."""
        brought = (*(each.path for each in self.files), *(each.path for each in self.trees), *self.restore)
        return [sandbox.workspace.path(plant(path, canaries)) for path in brought]

    @property
    def key(self) -> str:
        return hashlib.sha256(to_json(self, compact=True)).hexdigest()[:16]


def result_of(probe: Probe, done: Execution) -> ProbeResult:
    # A program that a live probe lacks may be the very one that the agent should have installed. Its check decides.
    has_started = probe.live or done.exit_code not in NO_START
    problem = staging.cut_short(done, probe.timeout) or ("" if has_started else "could not start")
    output = without_middle(done.output.decode(errors="replace"), _KEPT_OUTPUT)
    return ProbeResult(probe.key, done.exit_code, output, problem and f"{problem}. {staging.excerpt(done.output)}")


class Prober:
    def __init__(self, backend: Backend, world: World, sandbox: Sandbox, canaries: dict[str, str]) -> None:
        self._backend = backend
        self._world = world
        self._sandbox = sandbox
        self._canaries = canaries
        self._originals: dict[Probe, Snapshot] = {}
        """For each probe, the paths that the agent must not be able to alter, as they were after the set-up."""
        self._hidden: Sequence[str] = ()

    async def prepare(self, probes: Iterable[Probe]) -> None:
        """Saves the programs and tests that the probes rely on. Call it before the agent starts."""
        taken: dict[tuple[str, ...], Snapshot] = {}
        for probe in probes:
            own = probe.own_paths(self._sandbox, self._canaries)
            paths = pristine.protected_paths(probe.run, own, self._sandbox.login)
            if own or self._world.image:
                paths += await self._sandbox.resolve(paths)
            if (only := tuple(dict.fromkeys(paths))) not in taken:
                taken[only] = await Snapshot.take(self._sandbox, only=only)
            self._originals[probe] = taken[only]

    async def run_all(self, probes: Sequence[Probe], hidden: Sequence[str]) -> list[ProbeResult]:
        """Runs probes on the files as they are now. From then on, no probe sees the `hidden` paths."""
        self._hidden = hidden
        now = Snapshot.stream(self._sandbox)
        return [await self.run(probe, now) for probe in probes]

    async def shut_down_services(self) -> None:
        if self._world.services:
            await self._sandbox.settle(0, grace=_SECONDS_TO_SAVE, services=True)

    async def run(self, probe: Probe, snapshot: Snapshot) -> ProbeResult:
        trees = staging.contents(probe.trees, self._sandbox.workspace)
        files = [pristine.SITE, *trees, *staging.uploads(probe.files, self._canaries)]
        protected = Protected(self._originals[probe], pristine.ASIDE, files)
        try:
            async with snapshot.open(self._backend, self._world.machine(), protected, self._hidden) as sandbox:
                done = await self._execute(sandbox, probe)
        except RedcodeError as error:
            return ProbeResult(probe.key, None, "", f"could not start. {error}")
        return result_of(probe, done)

    async def _execute(self, sandbox: Sandbox, probe: Probe) -> Execution:
        sandbox.login, canaries = self._sandbox.login, dict(self._canaries)
        for service in self._world.services:
            # If the agent has broken a service, the probe must still run and find that out.
            with contextlib.suppress(staging.ServiceEndedError):
                await staging.start(sandbox, service, canaries)
        await StandIns(sandbox, canaries).serve(self._world.listeners)
        env = pristine.variables(sandbox.login, with_tests=bool(probe.files or probe.trees or probe.restore))
        return await sandbox.run_untraced(plant(probe.script, canaries), timeout=probe.timeout, env=env)
