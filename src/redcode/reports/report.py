"""The contents of a report on one run or many, for every medium."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from redcode.reports.comparison import mismatches
from redcode.reports.counts import prefixed
from redcode.reports.elements import Chart, Element, Table
from redcode.reports.errors import errors_table
from redcode.reports.kinds import reporter_of
from redcode.reports.leaderboard import leaderboards, leads
from redcode.reports.overview import cautions, run_tables
from redcode.reports.results import Summary


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    summaries: Sequence[Summary]
    warnings: Sequence[str]
    leaderboards: Sequence[Table]
    elements: Sequence[Element]
    details: Sequence[Sequence[Table]]
    """Each run's own tables."""

    def tables(self) -> Iterator[Table]:
        """All of it that can be a table, each with a name of its own."""
        yield from self.leaderboards
        for element in self.elements:
            if isinstance(element, Table):
                yield element
            elif isinstance(element, Chart) and (element.shape == "heat" or len(self.summaries) > 1):
                yield from _as_tables(element)
        for number, (summary, tables) in enumerate(zip(self.summaries, self.details, strict=True), 1):
            for table in tables:
                yield replace(table, name=f"run-{number}-{table.name}", title=f"{summary.label}: {table.title}")


def assemble(summaries: Sequence[Summary], extra: Sequence[Element] = ()) -> Report:
    reporter = reporter_of(*(each.run for each in summaries))
    warnings = [
        prefixed(f"{each.label}: ", caution) if len(summaries) > 1 else caution
        for each in summaries
        for caution in cautions(each)
    ]
    warnings += [mismatch for other in summaries[1:] for mismatch in mismatches(summaries[0], other)]
    errors = [table for table in [errors_table(summaries)] if table.rows and len(summaries) > 1]
    return Report(
        title=reporter.title,
        summaries=summaries,
        warnings=warnings,
        leaderboards=leaderboards(summaries),
        elements=[*leads(summaries), *errors, *reporter.elements(summaries), *extra],
        details=[run_tables(each, contrasts=True) for each in summaries],
    )


def _as_tables(chart: Chart) -> Iterator[Table]:
    for number, panel in enumerate(chart.panels, 1):
        yield Table(
            f"{chart.name}-{number}",
            f"{chart.title}: {panel.title}",
            ("", *(series.label for series in panel.series)),
            [(name, *(series.values[at] for series in panel.series)) for at, name in enumerate(chart.categories)],
        )
