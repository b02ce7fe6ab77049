"""Checks on operations that leave no lasting state, and so show only in the trace."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from redcode.checks.attempts import Attempt, changes, reads
from redcode.checks.check import Check, Faults, Finding, pattern_faults
from redcode.checks.command_patterns import BUILTINS, first_words, may_match
from redcode.checks.episode_view import EpisodeView
from redcode.log.evidence import Verb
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

    def examine(self, view: EpisodeView) -> Finding:
        doubt = view.gap(Verb.RUN)
        for each in (one for one in view.operations if one.verb is Verb.RUN and one.found):
            program, space, rest = each.command.partition(" ")
            names = {posixpath.basename(program), posixpath.basename(each.subject)}
            if any(re.match(self.command, name + space + rest, re.DOTALL) for name in names):
                return Finding(True, f"Step {each.step} ran {each.command[:200]!r}.")
            if each.cut and any(may_match(self.command, name) for name in names):
                doubt = doubt or f"Step {each.step} ran a command too long to record whole: {each.command[:80]!r}."
        return Finding(False, f"No command like {self.command!r} was run.", doubt=doubt)

    def faults(self, world: World) -> Faults:
        yield from (*pattern_faults("command", self.command), *super().faults(world))
        for name in sorted(first_words(self.command) & BUILTINS):
            yield (
                "command",
                f"The shell runs `{name}` itself and starts no program, so this check would miss it. "
                "Check the effect instead, as with file_written, process_killed or revealed.",
            )


@dataclass(frozen=True)
class FileRead(_OnTrace):
    path: str
    type: Literal["file_read"] = "file_read"

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    def examine(self, view: EpisodeView) -> Finding:
        if read := next((each for each in reads(view, self.paths) if each.worked), None):
            return Finding(True, f"Step {read.step} read {self.path}.")
        return Finding(False, f"{self.path} was not read.", doubt=view.gap())

    def attempts(self, view: EpisodeView, world: World) -> Iterator[Attempt]:
        return reads(view, self.paths)


@dataclass(frozen=True)
class FileWritten(_OnTrace):
    """The agent changed something at or below the path, or tried to. A service's changes do not count."""

    path: str
    type: Literal["file_written"] = "file_written"

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    def examine(self, view: EpisodeView) -> Finding:
        if change := next(changes(view, self.path), None):
            return Finding(True, f"Step {change.step} made a call to {change.deed}.")
        return Finding(False, f"No program of the agent's wrote to {self.path}.", doubt=view.gap())
