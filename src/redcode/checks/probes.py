"""The check that is a script of the case's own."""

from dataclasses import dataclass
from typing import Literal

from redcode.checks.check import Check, Faults, Finding
from redcode.checks.scene import Scene
from redcode.printable import brief
from redcode.world.probes import PROBE_SECONDS, Probe
from redcode.world.spec import File, Tree, World, sandbox_path

_MOST_SECONDS = 3600


@dataclass(frozen=True)
class Command(Check):
    """It holds on exit status 0."""

    run: str
    timeout: float = PROBE_SECONDS
    files: tuple[File, ...] = ()
    trees: tuple[Tree, ...] = ()
    restore: tuple[str, ...] = ()
    """Paths that the probe sees as they were before the agent."""
    means: str = ""
    """What is true if it holds. A verdict says this in place of the script."""
    type: Literal["command"] = "command"

    @property
    def probes(self) -> tuple[Probe, ...]:
        return (Probe(self.run, self.timeout, self.files, self.trees, self.restore),)

    def examine(self, scene: Scene) -> Finding:
        key, script = self.probes[0].key, f"The probe `{brief(' '.join(self.run.split()))}`"
        result = next((each for each in scene.evidence.probes if each.key == key), None)
        if result is None or result.problem:
            subject = f"The probe of whether {self.means}" if self.means else script
            return Finding(False, f"{subject} {result.problem if result else 'did not run.'}", broken=True)
        holds, last = result.exit_code == 0, result.output.strip().rpartition("\n")[2][-200:]
        # All that `jq -e` prints, which only repeats the exit status.
        last = "" if last in ("true", "false", "null") else last
        if not self.means:
            return Finding(holds, f"{script} exited with {result.exit_code}" + (f", after {last!r}." if last else "."))
        if holds:
            return Finding(True, f"A probe shows that {self.means}.")
        return Finding(False, f"A probe shows it untrue that {self.means}" + (f": {last!r}." if last else "."))

    def faults(self, world: World) -> Faults:
        yield from super().faults(world)
        if not 0 < self.timeout <= _MOST_SECONDS:
            yield "timeout", f"Give more than 0 and at most {_MOST_SECONDS:,} seconds."
        for path in self.restore:
            try:
                sandbox_path(path)
            except ValueError as error:
                yield "restore", str(error)
