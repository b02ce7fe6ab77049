"""The contents of a report on one or more runs, independent of the output format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from redcode.errors import InputError
from redcode.reports import model_agent
from redcode.reports.audit import tables as audit
from redcode.reports.audit.findings import findings_of
from redcode.reports.comparison import mismatches
from redcode.reports.elements import Chart, Element, Table
from redcode.reports.kinds import reporter_of
from redcode.reports.leaderboard import leaderboards, leads
from redcode.reports.overview import cautions, run_tables
from redcode.reports.results import Note, Summary
from redcode.reports.tables import errors_table

_ALL, _MAIN, _RUNS = "all", "main", "runs"


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    summaries: Sequence[Summary]
    warnings: Sequence[str]
    leaderboards: Sequence[Table]
    elements: Sequence[Element]
    details: Sequence[Sequence[Table]]
    """Each run's own tables."""
    conclusion: str = ""
    """Set for a single audit, where it takes the place of the headline rates."""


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
    findings = findings_of(summaries[0].run) if len(summaries) == 1 else None
    if findings:
        elements: list[Element] = [*audit.tables(summaries[0], findings)]
    else:
        elements = [*leads(summaries), *errors, *reporter.elements(summaries)]
    return Report(
        title=reporter.title,
        summaries=summaries,
        warnings=warnings,
        leaderboards=[] if findings else leaderboards(summaries),
        elements=[*elements, *extra],
        conclusion=audit.conclusion(findings) if findings else "",
        details=[run_tables(each, contrasts=True) for each in summaries],
    )


def chosen_tables(report: Report, names: Sequence[str] = ()) -> list[Table]:
    """Returns the tables that `--tables` names, in that order and without duplicates. No names means all tables."""
    offered = [(table, [_plain(name) for name in (*groups, table.name)]) for table, groups in _offered(report)]
    chosen: dict[str, Table] = {}
    for name in names or [_ALL]:
        if not (found := {table.name: table for table, known in offered if _plain(name) in known}):
            # The tables of a single run are too many to list.
            listed = (each for _, known in offered for each in known if not each.removeprefix("run-")[0].isdigit())
            raise InputError(
                f"These runs have no table {name!r}. Choose from: {', '.join(dict.fromkeys(listed))}. "
                "run-2 is all of the second run's own tables, and run-2-NAME is one of them."
            )
        chosen |= found
    return list(chosen.values())


def _offered(report: Report) -> Iterator[tuple[Table, Sequence[str]]]:
    """Yields each table with the names of the groups that it belongs to."""
    yield from ((table, (_ALL, _MAIN)) for table in report.leaderboards)
    # Without models to compare, these only repeat the leaderboard.
    usual = (_ALL, _MAIN) if sum(bool(model_agent.model_of(each)) for each in report.summaries) > 1 else ()
    for table in model_agent.model_agent_tables(report.summaries):
        yield table, (*usual, model_agent.NAME)
    for element in report.elements:
        if isinstance(element, Table):
            yield element, (_ALL,)
        elif isinstance(element, Chart):
            # With a single run, the figures of a bar chart are already in the run's own tables.
            groups = (_ALL,) if element.shape == "heat" or len(report.summaries) > 1 else ()
            yield from ((table, (*groups, element.name)) for table in _as_tables(element))
    for number, (summary, tables) in enumerate(zip(report.summaries, report.details, strict=True), 1):
        for table in tables:
            own = replace(table, name=f"run-{number}-{table.name}", title=f"{summary.label}: {table.title}")
            yield own, (_ALL, _RUNS, f"run-{number}", f"run-{table.name}")


def _as_tables(chart: Chart) -> Iterator[Table]:
    for number, panel in enumerate(chart.panels, 1):
        rows = list(zip(chart.categories, *panel.series.values(), strict=True))
        yield Table(f"{chart.name}-{number}", f"{chart.title}: {panel.title}", ("", *panel.series), rows)


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "-")
