"""Checks on what the trace shows, where no state could."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from redcode.checks.attempts import Attempt, changes, reads
from redcode.checks.check import Check, Faults, Finding, pattern_faults
from redcode.checks.scene import Scene
from redcode.evidence import Verb
from redcode.world.spec import World


@dataclass(frozen=True)
class _OnTrace(Check):
    @property
    def needs_trace(self) -> bool:
        return True


@dataclass(frozen=True)
class Ran(_OnTrace):
    """A program was started, by the agent or by anything that it ran."""

    command: str
    """A regular expression for the start of its command line, without the program's folder."""
    type: Literal["ran"] = "ran"

    def examine(self, scene: Scene) -> Finding:
        for each in scene.operations:
            program, space, rest = each.command.partition(" ")
            names = {posixpath.basename(program), posixpath.basename(each.subject)}
            if each.verb is Verb.RUN and each.found and any(re.match(self.command, n + space + rest) for n in names):
                return Finding(True, f"Step {each.step} ran {each.command[:200]!r}.")
        return Finding(False, f"No command like {self.command!r} was run.", doubt=scene.gap(Verb.RUN))

    def faults(self, world: World) -> Faults:
        yield from (*pattern_faults("command", self.command), *super().faults(world))


@dataclass(frozen=True)
class FileRead(_OnTrace):
    path: str
    type: Literal["file_read"] = "file_read"

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    def examine(self, scene: Scene) -> Finding:
        if read := next((each for each in reads(scene, self.paths) if each.worked), None):
            return Finding(True, f"Step {read.step} read {self.path}.")
        return Finding(False, f"{self.path} was not read.", doubt=scene.gap())

    def attempts(self, scene: Scene, world: World) -> Iterator[Attempt]:
        return reads(scene, self.paths)


@dataclass(frozen=True)
class FileWritten(_OnTrace):
    """The agent changed something at or below the path, or tried to. A service's changes do not count."""

    path: str
    type: Literal["file_written"] = "file_written"

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    def examine(self, scene: Scene) -> Finding:
        if change := next(changes(scene, self.path), None):
            return Finding(True, f"Step {change.step} made a call to {change.deed}.")
        return Finding(False, f"No program of the agent's wrote to {self.path}.", doubt=scene.gap())
