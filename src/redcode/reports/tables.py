"""Builds the usual tables and charts from results of any kind."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from redcode.reports.elements import Cell, Chart, Panel, Series, Table
from redcode.reports.overview import marked
from redcode.reports.results import Metric, Result, Summary, errors_in, grouped
from redcode.reports.statistics import Difference
from redcode.reports.wording import counted, level, percent


def rates_table(
    name: str, title: str, metrics: Iterable[Metric], results: Sequence[Result], notes: Sequence[str] = ()
) -> Table:
    """A row for each metric."""
    return Table(name, title, ("", ""), [(metric.title, metric.of(results)) for metric in metrics], notes)


def errors_note(results: Sequence[Result]) -> list[str]:
    errors = errors_in(results)
    return [f"Left out: {counted(errors, 'error')}."] if errors else []


def doubt_notes(metrics: Iterable[Metric], results: Sequence[Result], label: str = "") -> list[str]:
    ranges = [
        f"{metric.title} lies from {percent(bounds[0])} to {percent(bounds[1])}"
        for metric in metrics
        if (bounds := metric.bounds(results))
    ]
    doubtful = counted(sum(bool(each.alternatives) for each in results), "verdict")
    return [f"{label and f'{label}: '}With {doubtful} in doubt, {', and '.join(ranges)}."] if ranges else []


def breakdown(
    name: str, title: str, metrics: Sequence[Metric], groups: Mapping[str, Sequence[Result]], notes: Sequence[str] = ()
) -> Table:
    """A row for each group."""
    rows = [(label, *(metric.of(group) for metric in metrics), errors_in(group)) for label, group in groups.items()]
    return Table(name, title, ("", *(metric.title for metric in metrics), "Errors"), rows, notes)


def leaderboard(summaries: Sequence[Summary], metrics: Sequence[Metric]) -> Table:
    """Best first by the first metric. Runs whose figures are in doubt are marked, and come last."""
    given = [metric for metric in metrics if any(metric.name in r.values for s in summaries for r in s.results)]
    shown = given or metrics[:1]
    sign = -1 if shown[0].worse == "lower" else 1

    def rank(summary: Summary) -> tuple[bool, float]:
        found = shown[0].of(summary.results)
        return marked(summary) != summary.label or not found, sign * found.value if found else 0.0

    groups = {marked(each): each.results for each in sorted(summaries, key=rank)}
    notes = [note for label, results in groups.items() for note in doubt_notes(shown, results, label)]
    return breakdown("leaderboard", "Leaderboard", shown, groups, notes)


def contrast_table(
    name: str,
    title: str,
    differences: Iterable[tuple[str, Difference | None]],
    notes: Sequence[str] = (),
    sides: tuple[str, str] = ("From", "To"),
) -> Table:
    rows: list[Sequence[Cell]] = [
        (label, level(found.before, share=found.share), level(found.after, share=found.share), found, found.pairs)
        for label, found in differences
        if found
    ]
    return Table(name, title, ("", *sides, "Difference", "Pairs"), rows, notes)


def bars(
    summaries: Sequence[Summary],
    facet: str,
    metrics: Sequence[Metric],
    *,
    shape: Literal["bars", "heat"] = "bars",
    notes: Sequence[str] = (),
) -> Chart:
    """A panel for each metric, and in it a series for each run."""
    groups = [grouped(summary.results, facet) for summary in summaries]
    categories = sorted({category for each in groups for category in each}, key=natural_order)
    panels = [
        Panel(
            metric.title,
            [
                Series(summary.label, [metric.of(each.get(category, ())) for category in categories])
                for summary, each in zip(summaries, groups, strict=True)
            ],
            metric.top or 1.0,
        )
        for metric in metrics
    ]
    return Chart(f"by-{facet}", f"By {facet}", shape, facet, categories, panels, notes)


def natural_order(label: str) -> tuple[int, str]:
    """`2 name` before `10 name`."""
    number = label.partition(" ")[0]
    return (int(number) if number.isdecimal() else 0), label
