"""Selects the tables of a report by the names that `--tables` takes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from redcode.errors import InputError
from redcode.reports import model_agent
from redcode.reports.elements import Chart, Table
from redcode.reports.report import Report

_ALL, _MAIN, _RUNS = "all", "main", "runs"


def chosen_tables(report: Report, names: Sequence[str] = ()) -> list[Table]:
    """Returns the named tables in the order of `names`, without duplicates. No names means all tables."""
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
