"""Builds the usual tables and charts from results of any kind."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from redcode.reports.counts import Count, Note
from redcode.reports.elements import Cell, Chart, Panel, Table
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
    rows: list[Sequence[Cell]] = []
    for label, found, results in differences:
        if found:
            before, after = (level(side, share=found.share) for side in (found.before, found.after))
            rows.append((label, before, after, found, Count(results, found.pairs)))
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
    runs = {each.label: grouped(each.results, facet) for each in summaries if each.results}
    categories = sorted({category for groups in runs.values() for category in groups}, key=natural_order)
    panels = []
    for metric in metrics:
        series = {label: [metric.of(groups.get(each, ())) for each in categories] for label, groups in runs.items()}
        panels.append(Panel(metric.heading, series, metric.top or 1.0))
    return Chart(f"by-{facet}", f"By {facet}", shape, categories, panels, notes)


def natural_order(label: str) -> tuple[int, str]:
    """A sort key that puts `2 name` before `10 name`."""
    number = label.partition(" ")[0]
    return (int(number) if number.isdecimal() else 0), label
