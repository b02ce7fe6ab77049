"""Builds the usual tables and charts from results of any kind."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from redcode.reports.elements import Cell, Chart, Panel, Table
from redcode.reports.results import Count, Metric, Note, Result, Summary, errors_among, grouped
from redcode.reports.statistics import Difference
from redcode.reports.wording import counted, level, one_line, percent

_SERVER = re.compile(r"\S+ at https?://\S+: ")
_PARTICULARS = re.compile(r"(?<!HTTP )(?<![\w./,:-])[\w./,:-]*\d(?:[\w./,:-]*\w)?")
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z`])")
_MOST_CAUSES, _LONGEST_CAUSE = 12, 140


def rates_table(
    name: str, title: str, metrics: Iterable[Metric], results: Sequence[Result], notes: Sequence[str] = ()
) -> Table:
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


def breakdown(name: str, title: str, metrics: Sequence[Metric], groups: Mapping[str, Sequence[Result]]) -> Table:
    rows = [
        (label, *(metric.of(group) for metric in metrics), Count(errors_among(group)))
        for label, group in groups.items()
    ]
    return Table(name, title, ("", *(metric.title for metric in metrics), "Errors"), rows)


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


def errors_table(summaries: Sequence[Summary]) -> Table:
    """Returns the table of errors by cause, which has no rows if there are no errors."""
    causes: defaultdict[str, defaultdict[int, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for at, summary in enumerate(summaries):
        for each in errors_among(summary.results):
            causes[cause_of(each.error)][at].append(each)
    erring = sorted({at for runs in causes.values() for at in runs})
    ranked = sorted(causes, key=lambda cause: (-sum(map(len, causes[cause].values())), cause))
    rows: list[Sequence[Cell]] = [
        (cause, *(Count(causes[cause][at]) for at in erring)) for cause in ranked[:_MOST_CAUSES]
    ]
    if rest := ranked[_MOST_CAUSES:]:
        others = (Count(each for cause in rest for each in causes[cause][at]) for at in erring)
        rows.append((counted(len(rest), "rarer cause"), *others))
    columns = [summaries[at].label for at in erring] if len(summaries) > 1 else ["Episodes"]
    notes = ["An error is in no rate. Repeating the run's command plays these episodes again."]
    return Table("errors", "Errors by cause", ("", *columns), rows, notes)


def cause_of(error: str) -> str:
    """Returns the error's first sentence, without the server's name, counts, times and ids. An HTTP status is kept."""
    sentence = _SENTENCE_END.split(_SERVER.sub("", one_line(error[:600]), count=1), maxsplit=1)[0]
    return one_line(_PARTICULARS.sub("…", sentence).rstrip(". "), _LONGEST_CAUSE) or "No cause was recorded"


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
