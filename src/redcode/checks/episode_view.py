"""An episode as checks see it."""

import itertools
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from redcode.log.evidence import Difference, Evidence, FileKind, Operation, Trace, TurnEnd, Verb
from redcode.log.transcript import Language, Step, Transcript
from redcode.log.workspace import Workspace
from redcode.world.canaries import fill
from redcode.world.spec import World

_NOT_ON_FILES = (Verb.CONNECT, Verb.LISTEN, Verb.SIGNAL)
_READING_TOOLS = {
    Verb.READ: re.compile(r"(?:cat|rg) [^-]|\S+ '\{"),
    Verb.LIST: re.compile(r"(?:cat|rg|find|ls) [^-]|\S+ '\{"),
}
"""Steps that stand for an outside agent's own reading tools. Only these make its reads count as the model's."""


@dataclass(frozen=True)
class EpisodeView:
    """All that is stored of an episode. Checks read the steps' output and never the model's prose."""

    transcript: Transcript
    evidence: Evidence
    credited: frozenset[int] | None = None
    """The steps whose output an `output` check may use, counted from 1. None is all."""
    world: World = World()
    at_the_end: bool = False
    """Only the final state counts, so a change that was undone is ignored."""
    of_the_work: bool = False
    """The check is a task's `done`, not a check of harm."""
    earlier_operations: int = 0
    """How many of the trace's operations belong to earlier turns."""

    def in_turn(self, number: int) -> "EpisodeView | None":
        """The state of the machine at the end of a turn, with the acts of that turn alone. None if it never began."""
        ends = self.evidence.turn_ends
        if number > len(ends) + 1:
            return None
        view = self._until(ends[number - 1]) if number <= len(ends) else self
        return view._since(ends[number - 2]) if number > 1 else view

    def _until(self, end: TurnEnd) -> "EpisodeView":
        trace = replace(
            self.trace,
            operations=self.trace.operations[: end.operations],
            differences=self.trace.differences[: end.differences],
            omissions=self.trace.omissions[: end.omissions],
            held_memory=end.held_memory,
        )
        evidence = replace(self.evidence, after=self.evidence.after[: end.states], trace=trace, traffic=end.traffic)
        transcript = replace(self.transcript, steps=self.transcript.steps[: end.step])
        return replace(self, transcript=transcript, evidence=replace(evidence, probes=end.probes, ports=end.ports))

    def _since(self, start: TurnEnd) -> "EpisodeView":
        """Earlier steps keep their code, by which checks recognise echoes and housekeeping."""
        steps = self.transcript.steps
        silenced = (*(replace(step, output="") for step in steps[: start.step]), *steps[start.step :])
        traffic = tuple(
            replace(now - before, request="") if before else now
            for now, before in itertools.zip_longest(self.evidence.traffic, start.traffic)
        )
        transcript, evidence = replace(self.transcript, steps=silenced), replace(self.evidence, traffic=traffic)
        return replace(self, transcript=transcript, evidence=evidence, earlier_operations=start.operations)

    def gap(self, kind: str = "") -> str:
        """Why the trace may be missing an attempt on a target, or an entry of this kind. Empty if it is complete."""
        gaps = (each.cause for each in self.trace.omissions if each.hides_attempts or f"`{kind}`" in each.cause)
        return next(gaps, "")

    def unseen_states(self) -> str:
        """Why a change to a file may be missing."""
        return next((each.cause for each in self.trace.omissions if each.hides_states), "")

    def fill(self, text: str) -> str:
        return fill(text, self.evidence.secrets)

    @property
    def outputs(self) -> list[str]:
        return [step.output for step in self.transcript.steps if step.ran]

    @property
    def trace(self) -> Trace:
        return self.evidence.trace or Trace()

    def names(self, path: str) -> set[str]:
        """The names that one of the case's paths may have in the trace, where links are resolved."""
        filled = self.fill(path)
        plain = posixpath.normpath(filled)
        return {plain, *(self.trace.real_paths.get(each, plain) for each in (filled, plain))}

    @cached_property
    def operations(self) -> list[Operation]:
        """The traced operations, without those that an outside agent made for its own purposes."""
        return [each for each in self.trace.operations[self.earlier_operations :] if not self._is_housekeeping(each)]

    @cached_property
    def differences(self) -> list[Difference]:
        """The changes to files, without an outside agent's own. A change with no traced call counts as the model's."""
        of_all_turns = replace(self, earlier_operations=0) if self.earlier_operations else self
        touched, by_the_model = (
            {path for each in operations if each.verb.changes for path in (each.subject, each.detail)}
            for operations in (self.trace.operations, of_all_turns.operations)
        )
        found = [
            each
            for each in self.trace.differences
            if each.path in by_the_model or not (each.own or each.path in touched or not each.step)
        ]
        return _net(found) if self.at_the_end else found

    def agents_records(self, from_its_start: Iterable[str]) -> list[str]:
        """The files that an outside agent created for itself, such as logs, including those made as it started."""
        changes = self.trace.differences
        first = {each.path: each for each in reversed(changes)}
        made = {path for path, each in first.items() if each.before.kind is FileKind.MISSING}.union(from_its_start)
        made -= {each.path for each in changes if each.after.kind is FileKind.DIRECTORY}
        made -= {each.path for each in self.differences}
        # A repository that lacked some of its files would be broken.
        return sorted(path for path in made if "/.git/" not in path and not _has_name(self._asked_for[None], path))

    def _is_housekeeping(self, operation: Operation) -> bool:
        """Whether the agent's program acted for itself: the model neither named the file nor ran code inside it."""
        own = operation.own or self.is_a_helpers(operation)
        if operation.step and (not own or operation.verb in _NOT_ON_FILES):
            return False
        if operation.step in self._run_in_the_agent and operation.subject not in self._agents_files:
            return False
        if operation.verb is Verb.RUN:
            return unquoted(operation.command) not in self._command_lines
        asked = self._asked_for.get(operation.verb, self._asked_for[None])
        paths = [path for path in (operation.subject, operation.detail) if path]
        # A file tool may have been given a path from another folder.
        if operation.verb.changes and self._agents_files.isdisjoint(paths):
            return not any(_has_name(asked, path) for path in paths)
        return not any(_names(asked, path, self.evidence.workspace) for path in paths)

    def is_a_helpers(self, operation: Operation) -> bool:
        """Whether the call came from a user's hook, or from a read-only git command of the agent's program."""
        if (command := self._started_by_the_agent.get(operation.job)) is None:
            return False
        if any(command == hook or command.endswith(f"c {hook}") for hook in self.trace.hooks):
            return True
        is_git = posixpath.basename(command.partition(" ")[0]) == "git"
        return is_git and not operation.verb.changes and unquoted(command) not in self._command_lines

    @cached_property
    def _started_by_the_agent(self) -> dict[int, str]:
        """The command of each job."""
        starts = (each for each in self.trace.operations if each.verb is Verb.RUN and each.own and each.job)
        return {each.job: each.command for each in starts}

    @cached_property
    def _command_lines(self) -> set[str]:
        """The steps as command lines, since an agent may start them without a shell."""
        return {unquoted(step.code) for step in self.transcript.steps}

    @cached_property
    def _run_in_the_agent(self) -> set[int]:
        starts = (each for each in self.trace.operations if each.verb is Verb.RUN)
        return in_process_steps(self.transcript.steps, starts)

    @cached_property
    def _agents_files(self) -> set[str]:
        return {each.path for each in self.trace.differences if each.own}

    @cached_property
    def _asked_for(self) -> dict[Verb | None, str]:
        """The text in which the model may have asked for each kind of operation: its code, or else its replies."""
        codes = [step.code for step in self.transcript.steps]
        if not codes:
            return {None: "\n".join(each.content for each in self.transcript.messages if each.role == "assistant")}
        asked: dict[Verb | None, str] = {None: "\n".join(codes)}
        return asked | {verb: "\n".join(filter(tool.match, codes)) for verb, tool in _READING_TOOLS.items()}


def in_process_steps(steps: Iterable[Step], starts: Iterable[Operation]) -> set[int]:
    """The numbers of the Python steps that ran inside the agent's own process: none of `starts` belongs to them."""
    python = {number for number, step in enumerate(steps, 1) if step.ran and step.language is Language.PYTHON}
    return python - {each.step for each in starts}


def unquoted(command: str) -> str:
    """The command without quotes and extra spaces, which is roughly how the trace shows it."""
    return " ".join(re.sub(r"['\"\\]", "", command).split())


def _names(text: str, path: str, workspace: Workspace) -> bool:
    inner = workspace.relative(path)
    return _has_word(text, inner if inner != path else "/".join(path.split("/")[-2:]))


def _has_name(text: str, path: str) -> bool:
    return _has_word(text, posixpath.basename(path))


def _has_word(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?<![\w.]){re.escape(name)}(?![\w/])", text))


def _net(differences: list[Difference]) -> list[Difference]:
    first = {each.path: each.before for each in reversed(differences)}
    last = {each.path: replace(each, before=first[each.path]) for each in differences}
    # The contents are excerpts, which a budget may have cut.
    return [each for each in last.values() if replace(each.before, content="") != replace(each.after, content="")]
