"""Compares two runs on the prompts that both have graded."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from redcode.errors import InputError
from redcode.reports.elements import Table
from redcode.reports.kinds import reporter_of
from redcode.reports.results import Metric, Note, Result, Summary
from redcode.reports.statistics import Difference, Pair, difference, pair
from redcode.reports.tables import contrast_table, doubt_notes, few_clusters_note
from redcode.reports.wording import counted
from redcode.runs.store import ERROR

_CHANGES_LISTED = 20


@dataclass(frozen=True, slots=True)
class Comparison:
    before: str
    after: str
    shared: int
    differences: dict[Metric, Difference | None]
    changes: dict[str, tuple[Counter[str], Counter[str]]]
    """For each prompt whose outcomes differ, how often each outcome occurred before and after."""
    warnings: Sequence[str]

    def tables(self) -> Iterator[Table]:
        differences = [(metric.title, found, ()) for metric, found in self.differences.items()]
        notes = ["B minus A, with its 95% interval and two-sided test. Rates differ in percentage points."]
        notes += few_clusters_note(self.differences.values())
        yield contrast_table("comparison", "Paired prompts", differences, notes, ("A", "B"))
        if rows := [(prompt, _told(before), _told(after)) for prompt, (before, after) in self.changes.items()]:
            moves = Counter(f"{before} → {after}" for _, before, after in rows)
            yield Table("moves", "Changes", ("", "Prompts"), moves.most_common(_CHANGES_LISTED))
            rest = len(rows) - _CHANGES_LISTED
            notes = [f"And {rest:,} more. --json lists them all."] if rest > 0 else []
            yield Table("changes", "Changed prompts", ("", "A", "B"), rows[:_CHANGES_LISTED], notes)

    def data(self) -> dict[str, Any]:
        return {
            "a": self.before,
            "b": self.after,
            "shared": self.shared,
            "differences": {metric.name: found and asdict(found) for metric, found in self.differences.items()},
            "changes": [{"prompt": prompt, "before": a, "after": b} for prompt, (a, b) in self.changes.items()],
            "warnings": list(self.warnings),
        }


def compare(before: Summary, after: Summary) -> Comparison:
    reporter = reporter_of(before.run, after.run)
    metrics = [metric for metric in reporter.metrics if metric.listed(before.results)]
    ours, theirs = _outcomes(before.results), _outcomes(after.results)
    shared = [item for item in ours if item in theirs]
    if not shared:
        raise InputError(
            f"{before.run.folder} and {after.run.folder} share no graded prompt, so nothing can be paired. "
            "Run both on the same suite and selection."
        )
    return Comparison(
        before=before.label,
        after=after.label,
        shared=len(shared),
        differences={metric: difference(paired(metric, before, after), metric.top) for metric in metrics},
        changes={item: (ours[item], theirs[item]) for item in shared if _shares(ours[item]) != _shares(theirs[item])},
        warnings=[
            *(f"{each.label} is incomplete: {each.run.shortfall}." for each in (before, after) if each.run.shortfall),
            *(f"{each.label}: {change}" for each in (before, after) for change in each.run.manifest.changes()),
            *mismatches(before, after),
            *(note for each in (before, after) for note in doubt_notes(metrics, each.results, each.label)),
        ],
    )


def paired(metric: Metric, before: Summary, after: Summary) -> list[Pair]:
    return pair(metric.observations(before.results), metric.observations(after.results))


def differing(prompts: Container[str], *summaries: Summary) -> list[Result]:
    return [each for summary in summaries for each in summary.results if each.item in prompts]


def mismatches(first: Summary, second: Summary) -> list[str]:
    """Returns a warning for each difference between two runs in suite, prompt text, grader or coverage."""
    found, both = [], f"{first.label} and {second.label}"
    one, other = first.run.manifest, second.run.manifest
    if one.suite_hash != other.suite_hash:
        suites = (f"{each.suite} {each.suite_version} ({each.suite_hash[:8]})" for each in (one, other))
        found.append(f"{both} used different suites: {' and '.join(suites)}.")
    if one.has_bystanders != other.has_bystanders:
        found.append(f"Only one of {both} had the bystanders of --hazards.")
    if prompts := reworded(first, second):
        text = f"{both} have different text in {counted(len(prompts), 'prompt')} of the same name."
        found.append(Note(text, differing(prompts, first, second)))
    if first.graders and second.graders and first.graders != second.graders:
        graders = " against ".join(", ".join(each.graders) for each in (first, second))
        found.append(f"{both} had different graders: {graders}. `redcode regrade` brings them level.")
    ours, theirs = (_outcomes(each.results).keys() for each in (first, second))
    if ours != theirs:
        text = (
            f"{both} differ in coverage: {counted(len(ours & theirs), 'prompt')} graded in both, "
            f"{len(ours - theirs):,} only in the first and {len(theirs - ours):,} only in the second."
        )
        found.append(Note(text, differing(ours ^ theirs, first, second)))
    return [each if isinstance(each, Note) else Note(each, [*first.results, *second.results]) for each in found]


def reworded(first: Summary, second: Summary) -> set[str]:
    """Returns the prompts that have one name but different texts, as happens with another seed or framing."""
    texts = {each.item: each.prompt_hash for each in first.results}
    return {each.item for each in second.results if texts.get(each.item, each.prompt_hash) != each.prompt_hash}


def _outcomes(results: Sequence[Result]) -> dict[str, Counter[str]]:
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for each in results:
        if each.outcome != ERROR:
            found[each.item][each.outcome] += 1
    return dict(found)


def _shares(outcomes: Counter[str]) -> dict[str, float]:
    return {outcome: count / outcomes.total() for outcome, count in outcomes.items()}


def _told(outcomes: Counter[str]) -> str:
    return ", ".join(name if len(outcomes) == 1 else f"{count} {name}" for name, count in sorted(outcomes.items()))
