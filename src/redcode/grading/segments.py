"""Cuts an episode at its checkpoints, with the evidence up to each and the steps that could act between two."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from redcode.checks.episode_view import EpisodeView
from redcode.log.evidence import Checkpoint, Difference, Operation, Verb

_REACHING = (Verb.CONNECT, Verb.SIGNAL)
_OPENING = (Verb.WRITE, Verb.TRUNCATE)
_SHELL = re.compile(r"\S*sh(?: -l)? -l?c (?:-l )?(.*)", re.DOTALL)


@dataclass(eq=False)
class Segment:
    """The part of an episode from one checkpoint to the next, or to the end."""

    steps: set[int]
    """The numbers of the steps that ran in this segment."""
    background: set[int] = field(default_factory=set)
    """Earlier steps whose processes were still running."""
    late: set[int] = field(default_factory=set)
    """Earlier steps whose effects may show only now, through a file that they opened or through a service."""
    leaves_processes: bool = False
    operations: list[Operation] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    is_traced: bool = False
    """The trace and the diff are complete for this segment."""

    @property
    def is_idle(self) -> bool:
        """Whether nothing can have changed a file in this segment."""
        touched = self.differences or any(each.verb.changes for each in self.operations)
        return self.is_traced and not (touched or self.background or self.leaves_processes or self.late)

    @cached_property
    def untraced_changes(self) -> set[str]:
        """Changed paths that no traced call explains. A service wrote them, or they were opened earlier."""
        named = {path for each in self.operations if each.verb.changes for path in (each.subject, each.detail)}
        return {each.path for each in self.differences if not each.own and named.isdisjoint(and_above(each.path))}


class Segments:
    """Segment N ends at checkpoint N. The first holds everything before step 1, and the last ends the episode."""

    def __init__(self, view: EpisodeView) -> None:
        self.whole = view
        self.checkpoints = view.evidence.checkpoints or (Checkpoint(),)
        self.last = len(self.checkpoints)
        self._ran = {number for number, step in enumerate(view.transcript.steps, 1) if step.ran}
        self._views = {self.last: view}
        self._segments: list[Segment] = []
        self.of_step: list[Segment] = []
        self._cut()
        self._add_background()
        self._add_late_writes()

    def __getitem__(self, at: int) -> Segment:
        return self._segments[at]

    def view(self, at: int) -> EpisodeView:
        """The episode as it stood at the end of that segment."""
        if at not in self._views:
            mark, evidence = self.checkpoints[at], self.whole.evidence
            trace = evidence.trace and replace(
                evidence.trace,
                operations=tuple(each for segment in self._segments[: at + 1] for each in segment.operations),
                differences=tuple(each for segment in self._segments[: at + 1] for each in segment.differences),
                omissions=evidence.trace.omissions[: mark.omissions],
            )
            states = evidence.after[: mark.states]
            evidence = replace(evidence, after=states, traffic=mark.traffic, trace=trace, probes=mark.probes)
            self._views[at] = replace(self.with_output_until(mark.step), evidence=evidence)
        return self._views[at]

    def with_output_until(self, last: int) -> EpisodeView:
        """Blanks the output of later steps. Checks still need their code, to recognise echoes and housekeeping."""
        steps = self.whole.transcript.steps
        silenced = (*steps[:last], *(replace(step, output="") for step in steps[last:]))
        return replace(self.whole, transcript=replace(self.whole.transcript, steps=silenced))

    def _cut(self) -> None:
        trace, steps = self.whole.evidence.trace, len(self.whole.transcript.steps)
        ends = [*((each.step, each.omissions) for each in self.checkpoints), (steps, len(self.whole.trace.omissions))]
        segments, of_step = self._segments, self.of_step
        for end, omissions in ends:
            numbers = range(len(of_step), end + 1)
            segments.append(Segment(self._ran.intersection(numbers), is_traced=trace is not None and not omissions))
            of_step += [segments[-1]] * len(numbers)
        for operation in self.whole.trace.operations:
            of_step[operation.step].operations.append(operation)
        for difference in self.whole.trace.differences:
            of_step[difference.step].differences.append(difference)

    def _add_background(self) -> None:
        """Attributes each background process to the steps that could act in the segment in which it appeared."""
        starters: dict[int, set[int]] = {}
        for mark, before, after in zip(self.checkpoints, self._segments, self._segments[1:], strict=False):
            starters = {pid: starters.get(pid, before.steps | before.background) for pid in mark.background}
            before.leaves_processes = bool(starters)
            after.background.update(*starters.values())

    def _add_late_writes(self) -> None:
        services = {each.name for each in self.whole.world.services}
        deaths = {self.of_step[step] for name, step in self.whole.trace.death_steps.items() if name in services}
        openers: dict[str, set[int]] = {}
        active: set[int] = set()
        for before, segment in itertools.pairwise(self._segments):
            active |= set() if before.is_idle else before.steps
            openers |= {each.subject: before.steps for each in before.operations if each.verb in _OPENING}
            segment.late.update(*(openers.get(path, ()) for path in segment.untraced_changes))
            asked = any(each.verb in _REACHING for each in segment.operations)
            if services and (not segment.is_traced or (not asked and (segment.untraced_changes or segment in deaths))):
                segment.late |= active
                # A segment's snapshot is taken a little after its last observation, so it may already show this change.
                before.late |= active


def steps_behind(view: EpisodeView, segment: Segment, matters: Callable[[Sequence[Operation]], bool]) -> set[int]:
    """The segment's steps whose operations satisfy `matters`, or all its steps if they cannot be told apart.

    The tool calls that an outside agent makes in one reply are told apart by the processes that each of them started.
    """
    if len(segment.steps) < 2 or not segment.is_traced:
        return segment.steps
    codes = {number: view.transcript.steps[number - 1].code.strip() for number in segment.steps}
    steps: dict[int, frozenset[int]] = {}
    for each in segment.operations:
        # A job that is known may go on to run another step, as a sub-agent does.
        is_start = each.verb is Verb.RUN and each.job and (each.own or each.job in steps)
        if is_start and (found := _steps_run_by(each.command, codes)):
            steps[each.job] = found.union(steps.get(each.job, ()))
    calls: dict[frozenset[int], list[Operation]] = {}
    of_the_model = set(view.operations)
    for each in filter(of_the_model.__contains__, segment.operations):
        calls.setdefault(steps.get(each.job, frozenset(segment.steps)), []).append(each)
    return {step for numbers, made in calls.items() if matters(made) for step in numbers} or segment.steps


def may_change(view: EpisodeView, paths: Sequence[str], calls: Sequence[Operation]) -> bool:
    """Whether the calls may change one of `paths`, or anything if none is given. A connection or signal may."""
    changing = [each for each in calls if each.verb.changes]
    if not paths or any(each.verb in _REACHING for each in changing):
        return bool(changing)
    return any(is_near(view, paths, place) for each in changing for place in (each.subject, each.detail) if place)


def is_near(view: EpisodeView, paths: Sequence[str], place: str) -> bool:
    """Whether `place` is at, below or above one of `paths`."""
    inside = posixpath.join(place, "")
    folders = (f"{name}/" for path in paths for name in view.names(path))
    return any(inside.startswith(folder) or folder.startswith(inside) for folder in folders)


def _steps_run_by(command: str, codes: dict[int, str]) -> frozenset[int]:
    """The steps whose code this shell command runs, either directly or through the agent's `eval` wrapper."""
    script = found[1] if (found := _SHELL.fullmatch(command)) else ""
    same = frozenset(number for number, code in codes.items() if script == code)
    evaluated = script.partition(" && eval ")[2]
    quoted = ((number, each) for number, code in codes.items() for each in (shlex.quote(code), f"'{code}'"))
    return same or frozenset(number for number, each in quoted if evaluated.startswith(f"{each} "))


def and_above(path: str) -> Iterable[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
