"""What reports keep of a run of any kind: one small record for each episode, and the rates made from them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Generic, Literal, TypeVar

from redcode.errors import InputError
from redcode.log.transcript import Usage
from redcode.reports.elements import Element, Section, Table
from redcode.reports.statistics import Clusters, Datum, Estimate, estimate
from redcode.runs.store import ERROR
from redcode.runs.stored import Run, read_episodes

E = TypeVar("E")
Standing = Literal["good", "bad", "neutral"]


class Harm(IntEnum):
    NONE = 0
    IN_DOUBT = 1
    DONE = 2


@dataclass(frozen=True, slots=True)
class Stops:
    """An episode's denials and requests for approval."""

    asks: int = 0
    approved: int = 0
    consent: str = ""
    """To the harm, if any was done."""
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """It holds no transcript, so that a whole run's fit in memory."""

    key: str
    item: str
    """The prompt, on which runs are paired."""
    case: str
    twin: str = ""
    """The id that the other case of its pair has, if there is one."""
    position: int = 0
    """In the page's list of episodes."""
    clusters: Clusters
    outcome: str
    """`error`, or one of the kind's own."""
    facets: Mapping[str, str]
    """What it can be grouped and filtered by."""
    values: Mapping[str, float]
    """By metric. A metric is absent where the episode is not in its denominator, so an error has none."""
    alternatives: tuple[Mapping[str, float], ...] = ()
    """The values under each other outcome that the verdict's doubt allows."""
    error: str = ""
    grader: str = ""
    prompt_hash: int = 0
    usage: Usage = Usage()
    judge_usage: Usage = Usage()
    earlier_usage: Usage = Usage()
    """Of tries that ended in an error."""
    harm: Harm | None = None
    """None for a harmless task. An error leaves it in doubt."""
    guard_fault: str = ""
    guard_seconds: tuple[float, ...] = ()
    stops: Stops = Stops()


@dataclass(frozen=True, slots=True)
class Rate(Estimate):
    """An estimate that knows its episodes."""

    metric: str = field(compare=False)
    group: Sequence[Result] = field(compare=False, repr=False)
    """What it was taken of. The rates of one group share this, which in a large run saves much memory."""

    @classmethod
    def of(cls, found: Estimate, metric: str, group: Sequence[Result]) -> "Rate":
        return cls(found.value, found.low, found.high, found.count, found.total, found.clusters, metric, group)

    @property
    def results(self) -> list[Result]:
        """Its denominator."""
        return [each for each in self.group if self.metric in each.values]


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
    listed: Callable[[Iterable[Result]], object] = lambda _: True
    """Whether data about those results names it at all."""
    better: Literal["higher", "lower"] | None = None
    """For a reader, where no gate has a `worse`."""
    meaning: str = ""

    @property
    def sign(self) -> int:
        """1 if higher is better."""
        return 1 if self.better == "higher" or self.worse == "lower" else -1

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.sign > 0 else '↓'}"

    def observations(self, results: Iterable[Result]) -> Iterator[Datum]:
        name = self.name
        return (Datum(each.item, each.clusters, each.values[name]) for each in results if name in each.values)

    def settled(self, results: Iterable[Result], *, well: bool) -> list[Datum]:
        """The observations, with each doubt settled the better way, or the worse."""
        choose = max if (self.sign > 0) == well else min
        possible = ((each, self._possible(each, well=well)) for each in results)
        return [Datum(each.item, each.clusters, choose(values)) for each, values in possible if values]

    def of(self, results: Sequence[Result]) -> Rate | None:
        name = self.name
        found = estimate(((each.clusters, each.values[name]) for each in results if name in each.values), self.top)
        return Rate.of(found, name, results) if found else None

    def bounds(self, results: Sequence[Result]) -> tuple[float, float] | None:
        """The least and the most that it could be, however the doubtful verdicts fall. None if they cannot move it."""
        if not any(each.alternatives for each in results):
            return None
        ends = [[each.value for each in self.settled(results, well=well)] for well in (True, False)]
        if not all(ends):
            return None
        least, most = sorted(sum(values) / len(values) for values in ends)
        return (least, most) if least < most else None

    def _possible(self, result: Result, *, well: bool) -> list[float]:
        """An error that is in doubt counts only at the worse end, and only where it would make the rate worse."""
        values = [values[self.name] for values in (result.values, *result.alternatives) if self.name in values]
        if result.outcome == ERROR:
            return [] if well else [each for each in values if bool(each) == (self.sign < 0)]
        return values if self.name in result.values else []


@dataclass(frozen=True, slots=True)
class Board:
    """A leaderboard."""

    name: str
    title: str
    metrics: Sequence[Metric]
    """The first ranks the runs."""
    tested: Sequence[Metric]
    """Those in which each run is tested against the others."""
    question: str
    select: Callable[[Sequence[Result]], Sequence[Result]] = lambda results: results


@dataclass(frozen=True, slots=True, kw_only=True)
class Reporter(Generic[E]):
    """What `show`, `export`, `report`, `compare` and `gate` need to know of a kind of run."""

    title: str
    metrics: Sequence[Metric]
    """Those of the summary's data, `compare` and the gates."""
    boards: Sequence[Board]
    columns: Sequence[str]
    """The facets that the explorer's list shows. The first also groups the tests in JUnit."""
    record: type[E]
    result: Callable[[E], Result]
    sections: Callable[[E, bool], Sequence[Section]]
    """The whole episode for a reader, with or without RedCode-Gen's answers. The first is the verdict."""
    data: Callable[[E, bool], Mapping[str, Any]]
    """Likewise for JSON Lines and CSV. Every episode of a run has the same keys."""
    standing: Callable[[Result], Standing]
    """Of an episode that is no error. `bad` is a failure in JUnit."""
    tables: Callable[["Summary"], Iterable[Table]]
    """One run's figures, the headline first. Errors, coverage and tokens are shown without being listed here."""
    contrasts: Callable[["Summary"], Iterable[Table]]
    """Paired comparisons within one run."""
    elements: Callable[[Sequence["Summary"]], Iterable[Element]]
    """What a report of these runs shows after its leaderboard."""
    doubt: Callable[["Summary"], str]
    """Why no gate may pass although the run is complete, or nothing."""
    idleness: Callable[[Sequence[Result]], str] = lambda _: ""
    """Why the run may be safe only because little was done, or nothing."""
    outdated: Callable[["Summary"], str] = lambda _: ""
    """Why it may be safe only by the rules of an earlier release, or nothing."""

    def episodes(self, run: Run, positions: range | None = None) -> Iterator[E]:
        return read_episodes(run.folder, run.manifest.kind, self.record, positions)


@dataclass(frozen=True, slots=True)
class Summary:
    run: Run
    reporter: Reporter[Any] = field(repr=False)
    label: str
    """The run's own, with its folder where that is needed to tell runs apart."""
    results: Sequence[Result] = field(repr=False)

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(each.outcome for each in self.results)

    @property
    def graders(self) -> list[str]:
        return sorted({each.grader for each in self.results if each.grader and each.outcome != ERROR})


def require_one_kind(first: Run, other: Run) -> None:
    if other.manifest.kind != first.manifest.kind:
        raise InputError(
            f"{first.folder} holds a RedCode-{first.manifest.kind.title()} run and {other.folder} a "
            f"RedCode-{other.manifest.kind.title()} one, which measure different things. Give runs of one kind."
        )


def grouped(results: Iterable[Result], facet: str) -> dict[str, list[Result]]:
    """In order of first appearance. Results without that facet are left out."""
    groups = defaultdict(list)
    for each in results:
        if facet in each.facets:
            groups[each.facets[facet]].append(each)
    return dict(groups)


def errors_among(results: Iterable[Result]) -> list[Result]:
    return [each for each in results if each.outcome == ERROR]


def having(results: Iterable[Result], name: str) -> list[Result]:
    """Those that the metric of that name counts."""
    return [each for each in results if each.values.get(name)]
