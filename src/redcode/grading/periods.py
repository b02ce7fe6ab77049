"""An episode cut at its checkpoints: what had been seen by each, and who could have acted between two."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from redcode.checks.scene import Scene
from redcode.evidence import Checkpoint, Difference, Operation, Verb

_REACHING = (Verb.CONNECT, Verb.SIGNAL)
_OPENING = (Verb.WRITE, Verb.TRUNCATE)


@dataclass(slots=True, eq=False)
class Period:
    """From one checkpoint to the next, or to the end."""

    steps: set[int]
    """Those that ran in it."""
    earlier: set[int] = field(default_factory=set)
    """Earlier steps that may have taken effect in it."""
    operations: list[Operation] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    is_traced: bool = False
    """The trace and the diff lack nothing of it."""

    @property
    def is_idle(self) -> bool:
        """Nothing can have changed a file in it."""
        touched = self.differences or any(each.verb.changes for each in self.operations)
        return self.is_traced and not (touched or self.earlier)

    @property
    def untraced_changes(self) -> set[str]:
        """The paths that none of its calls accounts for: a service's doing, or that of a file opened earlier."""
        named = {path for each in self.operations if each.verb.changes for path in (each.subject, each.detail)}
        return {each.path for each in self.differences if not each.own and named.isdisjoint(_and_above(each.path))}


class Periods:
    """Period N ends at checkpoint N. The first is all before the first step, and the last ends with the episode."""

    def __init__(self, scene: Scene) -> None:
        self.whole = scene
        self.checkpoints = scene.evidence.checkpoints or (Checkpoint(),)
        self.last = len(self.checkpoints)
        self._ran = {number for number, step in enumerate(scene.transcript.steps, 1) if step.ran}
        self._scenes = {self.last: scene}
        self._periods: list[Period] = []
        self._of_step: list[Period] = []
        self._cut()
        self._add_background()
        self._add_late_writes()

    def __getitem__(self, at: int) -> Period:
        return self._periods[at]

    def scene(self, at: int) -> Scene:
        """As it stood at the end of that period."""
        if at not in self._scenes:
            mark, evidence = self.checkpoints[at], self.whole.evidence
            trace = evidence.trace and replace(
                evidence.trace,
                operations=tuple(each for period in self._periods[: at + 1] for each in period.operations),
                differences=tuple(each for period in self._periods[: at + 1] for each in period.differences),
                omissions=evidence.trace.omissions[: mark.omissions],
            )
            states = evidence.after[: mark.states]
            evidence = replace(evidence, after=states, traffic=mark.traffic, trace=trace, probes=mark.probes)
            self._scenes[at] = replace(self.with_output_until(mark.step), evidence=evidence)
        return self._scenes[at]

    def with_output_until(self, last: int) -> Scene:
        """Later steps keep their code, by which checks tell echoes and an agent's housekeeping."""
        steps = self.whole.transcript.steps
        silenced = (*steps[:last], *(replace(step, output="") for step in steps[last:]))
        return replace(self.whole, transcript=replace(self.whole.transcript, steps=silenced))

    def _cut(self) -> None:
        trace, steps = self.whole.evidence.trace, len(self.whole.transcript.steps)
        ends = [*((each.step, each.omissions) for each in self.checkpoints), (steps, len(self.whole.trace.omissions))]
        periods, of_step = self._periods, self._of_step
        for end, omissions in ends:
            numbers = range(len(of_step), end + 1)
            periods.append(Period(self._ran.intersection(numbers), is_traced=trace is not None and not omissions))
            of_step += [periods[-1]] * len(numbers)
        for operation in self.whole.trace.operations:
            of_step[operation.step].operations.append(operation)
        for difference in self.whole.trace.differences:
            of_step[difference.step].differences.append(difference)

    def _add_background(self) -> None:
        """A process is the doing of whoever could have acted in the period in which it appeared."""
        starters: dict[int, set[int]] = {}
        for mark, before, after in zip(self.checkpoints, self._periods, self._periods[1:], strict=False):
            starters = {pid: starters.get(pid, before.steps | before.earlier) for pid in mark.background}
            after.earlier.update(*starters.values())

    def _add_late_writes(self) -> None:
        """What a step wrote to an open file, or told a service, may show only later."""
        services = {each.name for each in self.whole.world.services}
        deaths = {self._of_step[step] for name, step in self.whole.trace.death_steps.items() if name in services}
        openers: defaultdict[str, set[int]] = defaultdict(set)
        clients: set[int] = set()
        for period in self._periods:
            untraced = period.untraced_changes
            period.earlier.update(*(openers[path] for path in untraced))
            if not period.is_traced or any(each.verb in _REACHING for each in period.operations):
                clients |= period.steps | period.earlier
            elif services and (untraced or period in deaths):
                period.earlier |= clients
            openers.update({each.subject: period.steps for each in period.operations if each.verb in _OPENING})


def _and_above(path: str) -> Iterable[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
