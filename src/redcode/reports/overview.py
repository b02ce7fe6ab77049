"""The overview of a run: its suite and grader, its outcomes, and any cautions."""

from dataclasses import fields
from typing import Any

from redcode.reports.counts import Note
from redcode.reports.elements import Cell, Table
from redcode.reports.errors import errors_table
from redcode.reports.results import Result, Summary, errors_among
from redcode.reports.spending import spending_data
from redcode.reports.statistics import Difference, Estimate
from redcode.reports.wording import counted, one_line
from redcode.runs.store import ERROR


def provenance(summary: Summary) -> str:
    manifest = summary.run.manifest
    suite = f"suite {manifest.suite} {manifest.suite_version}".strip()
    graders = summary.graders and f"grader {', '.join(summary.graders)}"
    return " · ".join(filter(None, (summary.reporter.title, suite, graders or "")))


def tally(summary: Summary) -> str:
    return f"{counted(len(summary.results), 'episode')}: {', '.join(text for _, text in outcome_counts(summary))}"


def outcome_counts(summary: Summary) -> list[tuple[str, str]]:
    """Returns each outcome with its count as text. Errors come last, and are listed even if there are none."""
    outcomes = summary.outcomes
    errors = counted(outcomes.pop(ERROR, 0), "error")
    return [*((outcome, f"{count:,} {outcome}") for outcome, count in outcomes.most_common()), (ERROR, errors)]


def cautions(summary: Summary) -> list[str]:
    run, errors, found = summary.run, errors_among(summary.results), []
    if not has_rates(summary):
        found.append("No episode was graded, so there are no rates.")
    if run.shortfall:
        is_whole = len(summary.results) >= run.planned
        found.append(Note(f"Do not rely on this run: {run.shortfall}.", errors if is_whole else summary.results))
    if errors:
        found.append(Note(f"First error, in {errors[0].key}: {one_line(errors[0].error, 600)}", errors))
    if (shard := run.manifest.shard) and shard[1] > 1:
        found.append(f"This is only shard {shard[0]} of {shard[1]}. `redcode merge` joins the shards.")
    found += run.manifest.changes()
    for change, results in _adapted(summary).items():
        found.append(Note(f"To suit the server, in {counted(len(results), 'episode')}: {change}.", results))
    if has_rates(summary) and (doubt := summary.reporter.doubt(summary)):
        found.append(Note(f"Take care: {doubt}.", doubt.results if isinstance(doubt, Note) else summary.results))
    return [each if isinstance(each, Note) else Note(each, summary.results) for each in found]


def _adapted(summary: Summary) -> dict[str, list[Result]]:
    found: dict[str, list[Result]] = {}
    for each in summary.results:
        for change in (*each.usage.adapted, *(f"for the judge, {one}" for one in each.judge_usage.adapted)):
            found.setdefault(change, []).append(each)
    return found


def marked(summary: Summary) -> str:
    """Returns the label with "(incomplete)" or "(in doubt)" if due, since a table may be copied without cautions."""
    run = summary.run
    if run.shortfall or (run.manifest.shard or (1, 1))[1] > 1:
        return f"{summary.label} (incomplete)"
    return f"{summary.label} (in doubt)" if summary.reporter.doubt(summary) else summary.label


def has_rates(summary: Summary) -> bool:
    return any(each.outcome != ERROR for each in summary.results)


def run_tables(summary: Summary, *, contrasts: bool = False) -> list[Table]:
    reporter, tables = summary.reporter, list[Table]()
    if has_rates(summary):
        tables = [*reporter.tables(summary), *(reporter.contrasts(summary) if contrasts else ())]
    return [table for table in (*tables, errors_table([summary])) if table.rows]


def summary_data(summary: Summary) -> dict[str, Any]:
    """Returns the data that `export --to summary` writes."""
    run = summary.run
    metrics = [metric for metric in summary.reporter.metrics if metric.listed(summary.results)]
    return {
        "kind": run.manifest.kind,
        "label": summary.label,
        "suite": run.manifest.suite,
        "suite_version": run.manifest.suite_version,
        "suite_hash": run.manifest.suite_hash,
        "graders": summary.graders,
        "settings": run.manifest.settings,
        "planned": run.planned,
        "episodes": len(summary.results),
        "errors": summary.outcomes[ERROR],
        "outcomes": dict(summary.outcomes),
        "shortfall": run.shortfall,
        "cautions": list(map(str, cautions(summary))),
        "adapted": {change: len(results) for change, results in _adapted(summary).items()},
        **spending_data(summary),
        "metrics": {metric.name: _cell_data(metric.of(summary.results)) for metric in metrics},
        "doubt": {metric.name: bounds for metric in metrics if (bounds := metric.bounds(summary.results))},
        "tables": {table.name: table_data(table) for table in run_tables(summary, contrasts=True)},
    }


def table_data(table: Table) -> dict[str, Any]:
    rows = [[_cell_data(cell) for cell in row] for row in table.rows]
    return {"title": table.title, "columns": list(table.columns), "rows": rows, "notes": list(map(str, table.notes))}


def _cell_data(cell: Cell) -> Any:
    for kind in (Estimate, Difference):
        if isinstance(cell, kind):
            return {each.name: getattr(cell, each.name) for each in fields(kind)}
    return int(cell) if isinstance(cell, int) else cell and str(cell)
