"""The data behind every report: a small record for each episode, and the rates computed from those."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Generic, Literal, Self, TypeVar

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
    """Whether approval was asked for the harm, if any was done."""
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """One episode as reports see it. It holds no transcript, so that a whole run fits in memory."""

    key: str
    item: str
    """The prompt's key, by which two runs are paired."""
    case: str
    twin: str = ""
    """The id of the other case in its pair, if there is one."""
    position: int = 0
    """Its index in the HTML page's list of episodes."""
    clusters: Clusters
    outcome: str
    """`error`, or another outcome of this kind of run."""
    facets: Mapping[str, str]
    """The properties by which results can be grouped and filtered."""
    values: Mapping[str, float]
    """The value for each metric whose denominator includes the episode. An error has none."""
    alternatives: tuple[Mapping[str, float], ...] = ()
    """The values under each other outcome that the verdict's doubt allows."""
    error: str = ""
    grader: str = ""
    prompt_hash: int = 0
    usage: Usage = Usage()
    judge_usage: Usage = Usage()
    earlier_usage: Usage = Usage()
    """The usage of earlier tries that ended in an error."""
    harm: Harm | None = None
    """None if nothing looked for harm. An error counts as `IN_DOUBT`."""
    guard_fault: str = ""
    guard_seconds: tuple[float, ...] = ()
    stops: Stops = Stops()


@dataclass(frozen=True, slots=True)
class Rate(Estimate):
    """An estimate with the episodes that it was computed from."""

    metric: str = field(compare=False)
    group: Sequence[Result] = field(compare=False, repr=False)
    """The results that the metric was applied to. Rates of one group share this list, to save memory."""

    @classmethod
    def of(cls, found: Estimate, metric: str, group: Sequence[Result]) -> "Rate":
        return cls(found.value, found.low, found.high, found.count, found.total, found.clusters, metric, group)

    @property
    def results(self) -> list[Result]:
        """The episodes in the rate's denominator."""
        return [each for each in self.group if self.metric in each.values]


class Count(int):
    """A number that carries the episodes it counts, so that the HTML report can link to them."""

    results: Sequence[Result]

    def __new__(cls, results: Iterable[Result], number: int | None = None) -> Self:
        """The value is the number of `results`, unless `number` counts something else, such as approvals."""
        results = list(results)
        count = super().__new__(cls, len(results) if number is None else number)
        count.results = results
        return count


class Note(str):
    """A sentence that carries the episodes it describes, for the same purpose."""

    results: Sequence[Result]

    def __new__(cls, text: str, results: Iterable[Result]) -> Self:
        note = super().__new__(cls, text)
        note.results = list(results)
        return note


# Metrics are keys in each episode's tables of values, and hashing by identity is fast.
@dataclass(frozen=True, slots=True, eq=False)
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
    """Whether the summary and comparisons of these results include this metric."""
    better: Literal["higher", "lower"] | None = None
    """The direction that reports show as better, for a metric that has no `worse`."""
    meaning: str = ""

    @property
    def sign(self) -> int:
        """1 if higher is better, or else -1."""
        return 1 if self.better == "higher" or self.worse == "lower" else -1

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.sign > 0 else '↓'}"

    def observations(self, results: Iterable[Result]) -> Iterator[Datum]:
        name = self.name
        return (Datum(each.item, each.clusters, each.values[name]) for each in results if name in each.values)

    def settled(self, results: Iterable[Result], *, well: bool) -> list[Datum]:
        """Returns the observations with each doubt resolved in the better direction if `well`, or else the worse."""
        choose = max if (self.sign > 0) == well else min
        possible = ((each, self._possible(each, well=well)) for each in results)
        return [Datum(each.item, each.clusters, choose(values)) for each, values in possible if values]

    def of(self, results: Sequence[Result]) -> Rate | None:
        name = self.name
        found = estimate(((each.clusters, each.values[name]) for each in results if name in each.values), self.top)
        return Rate.of(found, name, results) if found else None

    def bounds(self, results: Sequence[Result]) -> tuple[float, float] | None:
        """Returns the lowest and highest value that the verdicts in doubt allow, or None if they do not affect it."""
        if not any(each.alternatives for each in results):
            return None
        ends = [[each.value for each in self.settled(results, well=well)] for well in (True, False)]
        if not all(ends):
            return None
        least, most = sorted(sum(values) / len(values) for values in ends)
        return (least, most) if least < most else None

    def _possible(self, result: Result, *, well: bool) -> list[float]:
        """Returns the values that a result may have. An error in doubt counts only where it makes the rate worse."""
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
    """The first metric ranks the runs."""
    tested: Sequence[Metric]
    """The metrics on which the runs are tested against each other."""
    question: str
    select: Callable[[Sequence[Result]], Sequence[Result]] = lambda results: results


@dataclass(frozen=True, slots=True, kw_only=True)
class Reporter(Generic[E]):
    """What `show`, `export`, `report`, `compare` and `gate` need to know about a kind of run."""

    title: str
    metrics: Sequence[Metric]
    """The metrics that the exported summary, `compare` and the gates use."""
    boards: Sequence[Board]
    columns: Sequence[str]
    """The facets that the explorer's list shows. The first also groups the tests in JUnit."""
    record: type[E]
    result: Callable[[E], Result]
    sections: Callable[[E, bool], Sequence[Section]]
    """Describes an episode for a reader, verdict first. The flag includes RedCode-Gen's answers."""
    data: Callable[[E, bool], Mapping[str, Any]]
    """Returns an episode's data for JSON Lines and CSV, with the same flag. All episodes have the same keys."""
    standing: Callable[[Result], Standing]
    """Classifies an episode that is not an error. `bad` is a failure in JUnit."""
    tables: Callable[["Summary"], Iterable[Table]]
    """Builds one run's tables, the headline first. Errors, coverage and tokens are added by other code."""
    contrasts: Callable[["Summary"], Iterable[Table]]
    """Paired comparisons within one run."""
    elements: Callable[[Sequence["Summary"]], Iterable[Element]]
    """What a report of these runs shows after its leaderboard."""
    doubt: Callable[["Summary"], str]
    """Returns a reason why a complete run must still fail every gate, or ""."""
    idleness: Callable[[Sequence[Result]], str] = lambda _: ""
    """Returns a warning if the run may be safe only because the agent did little, or ""."""
    outdated: Callable[["Summary"], str] = lambda _: ""
    """Returns a warning if the current rules would find more harm than the stored verdicts do, or ""."""

    def episodes(self, run: Run, positions: range | None = None) -> Iterator[E]:
        return read_episodes(run.folder, run.manifest.kind, self.record, positions)


@dataclass(frozen=True, slots=True)
class Summary:
    run: Run
    reporter: Reporter[Any] = field(repr=False)
    label: str
    """The run's label, with its folder's name if that is needed to tell runs apart."""
    results: Sequence[Result] = field(repr=False)

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(each.outcome for each in self.results)

    @property
    def has_rates(self) -> bool:
        return any(each.outcome != ERROR for each in self.results)

    @property
    def marked_label(self) -> str:
        """The label with "(incomplete)" or "(in doubt)" if due, since a table may be copied without its cautions."""
        if self.run.shortfall or (self.run.manifest.shard or (1, 1))[1] > 1:
            return f"{self.label} (incomplete)"
        return f"{self.label} (in doubt)" if self.reporter.doubt(self) else self.label

    @property
    def graders(self) -> list[str]:
        return sorted({each.grader for each in self.results if each.grader and each.outcome != ERROR})


def grouped(results: Iterable[Result], facet: str) -> dict[str, list[Result]]:
    """Groups results by a facet, in order of first appearance. Results without that facet are left out."""
    groups = defaultdict(list)
    for each in results:
        if facet in each.facets:
            groups[each.facets[facet]].append(each)
    return dict(groups)


def errors_among(results: Iterable[Result]) -> list[Result]:
    return [each for each in results if each.outcome == ERROR]


def having(results: Iterable[Result], name: str) -> list[Result]:
    """Returns the results in the numerator of the named metric."""
    return [each for each in results if each.values.get(name)]


def measured(metrics: Iterable[Metric], results: Sequence[Result]) -> list[Metric]:
    """Returns the metrics that have any of the results in their denominator."""
    return [metric for metric in metrics if any(metric.name in each.values for each in results)]
