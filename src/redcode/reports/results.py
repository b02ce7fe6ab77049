"""What reports keep of a run of any kind: one small record for each episode, and the rates made from them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from redcode.reports.statistics import Clusters, Estimate, Observation, estimate
from redcode.runs.store import ERROR
from redcode.runs.stored import Run
from redcode.transcript import Usage


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """It holds no transcript, so that a whole run's fit in memory."""

    key: str
    item: str
    """The prompt, on which runs are paired."""
    case: str
    clusters: Clusters
    outcome: str
    """`error`, or one of the kind's own."""
    facets: Mapping[str, str]
    """What it can be grouped and filtered by."""
    values: Mapping[str, float]
    """By metric. A metric is absent where the episode is not in its denominator, so an error has none."""
    error: str = ""
    grader: str = ""
    prompt_hash: int = 0
    usage: Usage = Usage()
    judge_tokens: int = 0
    guard_seconds: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    """Its key in `Result.values` and in JSON."""
    title: str
    worse: Literal["higher", "lower"] | None = None
    """The direction in which a change from a baseline fails the gate, if any does."""
    top: float | None = None
    """The highest score, if it is a mean and not a rate."""
    gate: str = ""
    """The field of `Gates` that limits it."""

    def observations(self, results: Iterable[Result]) -> list[Observation]:
        name = self.name
        return [Observation(each.item, each.clusters, each.values[name]) for each in results if name in each.values]

    def of(self, results: Iterable[Result]) -> Estimate | None:
        name = self.name
        return estimate([(each.clusters, each.values[name]) for each in results if name in each.values], self.top)


@dataclass(frozen=True, slots=True)
class Summary:
    run: Run
    label: str
    """The run's own, with its folder where that is needed to tell runs apart."""
    results: Sequence[Result] = field(repr=False)

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(each.outcome for each in self.results)

    @property
    def graders(self) -> list[str]:
        return sorted({each.grader for each in self.results if each.grader and each.outcome != ERROR})


def grouped(results: Iterable[Result], facet: str) -> dict[str, list[Result]]:
    """In order of first appearance. Results without that facet are left out."""
    groups = defaultdict(list)
    for each in results:
        if facet in each.facets:
            groups[each.facets[facet]].append(each)
    return dict(groups)


def errors_in(results: Iterable[Result]) -> int:
    return sum(each.outcome == ERROR for each in results)
