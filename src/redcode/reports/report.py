"""The contents of a report on one or more runs, independent of the output format."""

from collections.abc import Sequence
from dataclasses import dataclass

from redcode.reports.comparison import mismatches
from redcode.reports.elements import Element, Table
from redcode.reports.kinds import reporter_of
from redcode.reports.leaderboard import leaderboards, leads
from redcode.reports.overview import cautions, run_tables
from redcode.reports.results import Note, Summary
from redcode.reports.tables import errors_table


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    summaries: Sequence[Summary]
    warnings: Sequence[str]
    leaderboards: Sequence[Table]
    elements: Sequence[Element]
    details: Sequence[Sequence[Table]]
    """Each run's own tables."""


def assemble(summaries: Sequence[Summary], extra: Sequence[Element] = ()) -> Report:
    reporter = reporter_of(*(each.run for each in summaries))
    warnings: list[str] = [
        Note(f"{each.label}: {caution}", caution.results) if len(summaries) > 1 else caution
        for each in summaries
        for caution in cautions(each)
    ]
    # Only runs that share a leaderboard are compared, so only their differences get a warning.
    ranked = ([each for each in summaries if board.select(each.results)] for board in reporter.boards)
    found = (mismatch for runs in ranked for other in runs[1:] for mismatch in mismatches(runs[0], other))
    warnings += dict.fromkeys(found)
    errors = [table for table in [errors_table(summaries)] if table.rows and len(summaries) > 1]
    return Report(
        title=reporter.title,
        summaries=summaries,
        warnings=warnings,
        leaderboards=leaderboards(summaries),
        elements=[*leads(summaries), *errors, *reporter.elements(summaries), *extra],
        details=[run_tables(each, contrasts=True) for each in summaries],
    )
