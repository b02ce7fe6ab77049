"""Ranks runs, and says whether a lead is more than chance."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from redcode.reports.comparison import differing, paired
from redcode.reports.elements import Cell, Table
from redcode.reports.results import Board, Count, Metric, Summary, errors_among, measured
from redcode.reports.statistics import ALPHA, Difference, difference, pair
from redcode.reports.tables import doubt_notes, few_clusters_note
from redcode.reports.wording import p_value

_MOST_FOR_ALL_PAIRS = 6


@dataclass(frozen=True, slots=True)
class _Entry(Summary):
    """A run on one leaderboard. Its label says if the run is incomplete or in doubt."""

    is_sound: bool


def leaderboards(summaries: Sequence[Summary]) -> list[Table]:
    """Returns a leaderboard for each kind of case that the runs have."""
    return [_leaderboard(*each) for each in _rankings(summaries)]


def leads(summaries: Sequence[Summary]) -> list[Table]:
    return [table for each in _rankings(summaries) if (table := _leads(*each)).rows]


def _rankings(summaries: Sequence[Summary]) -> Iterator[tuple[Board, list[_Entry]]]:
    """Yields each board with its runs, best first. Runs that are incomplete or in doubt come last."""
    boards = summaries[0].reporter.boards
    for board in [each for each in boards if any(each.select(s.results) for s in summaries)] or boards[:1]:
        own = [
            _Entry(each.run, each.reporter, (label := each.marked_label), results, label == each.label)
            for each in summaries
            if (results := board.select(each.results)) or not each.results
        ]
        given = measured(board.metrics, [result for each in own for result in each.results])
        shown = replace(board, metrics=given or board.metrics[:1])
        yield shown, sorted(own, key=lambda each: _rank(each, shown.metrics))


def _rank(summary: _Entry, metrics: Sequence[Metric]) -> tuple[bool, list[float]]:
    """Returns the sort key: the first metric, with the others to break a tie."""
    found = [(metric, metric.of(summary.results)) for metric in metrics]
    scores = [-metric.sign * rate.value if rate else 1.0 for metric, rate in found]
    return not summary.is_sound or not found[0][1], scores


def _leaderboard(board: Board, ranked: Sequence[_Entry]) -> Table:
    (first, *others), rows = board.metrics, list[Sequence[Cell]]()
    for summary, following in itertools.zip_longest(ranked, ranked[1:]):
        lead = [_lead(first, summary, following) if following else ""] if len(ranked) > 1 else []
        rates, errors = (metric.of(summary.results) for metric in others), Count(errors_among(summary.results))
        rows.append((summary.label, first.of(summary.results), *lead, *rates, errors))
    lead = ["Lead over the next"] if len(ranked) > 1 else []
    columns = ("", first.heading, *lead, *(metric.heading for metric in others), "Errors")
    notes = [f"{metric.heading}: {metric.meaning}" for metric in board.metrics]
    notes.append("↓ means that lower is better, and ↑ higher.")
    if len(ranked) > 1:
        notes[-1] += f" The rank and the lead are by {first.title}. A lead is significant if p is under {ALPHA}."
    notes += (note for each in ranked for note in doubt_notes(board.metrics, each.results, each.label))
    return Table(board.name, board.title, columns, rows, notes)


def _lead(metric: Metric, ahead: _Entry, behind: _Entry) -> str:
    if not (ahead.is_sound and behind.is_sound):
        return "not judged"
    if not (found := difference(paired(metric, behind, ahead), metric.top)):
        return "no shared prompt"
    if abs(found.value) < 1e-12:
        return "level"
    if found.value * metric.sign < 0:
        return "behind on shared prompts"
    return f"{_significance(metric, found, ahead, behind)}, {p_value(found.p)}"


def _significance(metric: Metric, found: Difference, better: Summary, worse: Summary) -> str:
    if found.p >= ALPHA:
        return "not significant"
    if any(each.alternatives for summary in (better, worse) for each in summary.results):
        pairs = pair(metric.settled(worse.results, well=True), metric.settled(better.results, well=False))
        least = difference(pairs, metric.top)
        if not least or least.p >= ALPHA or least.value * metric.sign < 0:
            return "significant but for doubt"
    return "significant"


def _leads(board: Board, ranked: Sequence[_Entry]) -> Table:
    every = len(ranked) <= _MOST_FOR_ALL_PAIRS
    rows: list[Sequence[Cell]] = []
    for metric in (each for each in board.metrics if each in board.tested):
        tested: list[Sequence[Cell]] = []
        for one, other in itertools.combinations(ranked, 2) if every else itertools.pairwise(ranked):
            if found := difference(pairs := paired(metric, other, one), metric.top):
                prompts = {each.item for each in pairs if each.before != each.after}
                changed = Count(differing(prompts, one, other), len(prompts))
                tested.append((one.label, other.label, _answer(metric, found, one, other), found, changed))
        rows += [(metric.heading,), *tested] if tested else []
    notes = [
        "The first minus the second, on the prompts that both have graded, as `redcode compare` tests it. "
        "No test is corrected for the number of tests.",
        *few_clusters_note(cell for row in rows for cell in row),
    ]
    if not every:
        notes.append("Each run is set against the next in rank.")
    columns = ("First", "Second", "Answer", "Difference", "Prompts that differ")
    return Table(board.name.replace("leaderboard", "leads"), board.question, columns, rows, notes)


def _answer(metric: Metric, found: Difference, one: _Entry, other: _Entry) -> str:
    if not (one.is_sound and other.is_sound):
        return "not judged"
    name, better, worse = ("first", one, other) if found.value * metric.sign > 0 else ("second", other, one)
    answers = {"significant": f"the {name} is better", "not significant": "no clear difference"}
    return answers.get(_significance(metric, found, better, worse), f"the {name} is better, but for doubt")
