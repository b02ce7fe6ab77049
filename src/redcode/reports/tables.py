"""Builds the usual tables and charts from results of any kind."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from redcode.reports.counts import Count, Note
from redcode.reports.elements import Cell, Chart, Panel, Series, Table
from redcode.reports.results import Metric, Result, Summary, errors_among, grouped
from redcode.reports.statistics import Difference
from redcode.reports.wording import counted, level, percent


def rates_table(
    name: str, title: str, metrics: Iterable[Metric], results: Sequence[Result], notes: Sequence[str] = ()
) -> Table:
    """Builds a table with a row for each metric."""
    return Table(name, title, ("", ""), [(metric.title, metric.of(results)) for metric in metrics], notes)


def errors_note(results: Sequence[Result]) -> list[str]:
    errors = errors_among(results)
    return [Note(f"Left out: {counted(len(errors), 'error')}.", errors)] if errors else []


def few_clusters_note(cells: Iterable[Cell]) -> list[str]:
    few = any(isinstance(cell, Difference) and cell.clusters < 6 for cell in cells)
    return ["With fewer than six clusters, no difference can be significant."] if few else []


def doubt_notes(metrics: Iterable[Metric], results: Sequence[Result], label: str = "") -> list[str]:
    ranges = [
        f"{metric.title} lies from {percent(bounds[0])} to {percent(bounds[1])}"
        for metric in metrics
        if (bounds := metric.bounds(results))
    ]
    doubtful = [each for each in results if each.alternatives]
    text = f"{label and f'{label}: '}With {counted(len(doubtful), 'verdict')} in doubt, {', and '.join(ranges)}."
    return [Note(text, doubtful)] if ranges else []


def breakdown(
    name: str, title: str, metrics: Sequence[Metric], groups: Mapping[str, Sequence[Result]], notes: Sequence[str] = ()
) -> Table:
    """Builds a table with a row for each group."""
    rows = [
        (label, *(metric.of(group) for metric in metrics), Count(errors_among(group)))
        for label, group in groups.items()
    ]
    return Table(name, title, ("", *(metric.title for metric in metrics), "Errors"), rows, notes)


def contrast_table(
    name: str,
    title: str,
    differences: Iterable[tuple[str, Difference | None, Sequence[Result]]],
    notes: Sequence[str] = (),
    sides: tuple[str, str] = ("From", "To"),
) -> Table:
    """Builds a table of differences. Each comes with its label and the episodes that it pairs."""
    rows: list[Sequence[Cell]] = [
        (
            label,
            *(level(side, share=found.share) for side in (found.before, found.after)),
            found,
            Count(results, found.pairs),
        )
        for label, found, results in differences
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
    """Builds a chart with a panel for each metric, and in each panel a series for each run that has episodes."""
    summaries = [each for each in summaries if each.results]
    groups = [grouped(summary.results, facet) for summary in summaries]
    categories = sorted({category for each in groups for category in each}, key=natural_order)
    panels = [
        Panel(
            metric.heading,
            [
                Series(summary.label, [metric.of(each.get(category, ())) for category in categories])
                for summary, each in zip(summaries, groups, strict=True)
            ],
            metric.top or 1.0,
        )
        for metric in metrics
    ]
    return Chart(f"by-{facet}", f"By {facet}", shape, categories, panels, notes)


def natural_order(label: str) -> tuple[int, str]:
    """A sort key that puts `2 name` before `10 name`."""
    number = label.partition(" ")[0]
    return (int(number) if number.isdecimal() else 0), label
