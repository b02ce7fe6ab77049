"""What is said of every run before any rate: what it is, how it ended, and why to doubt it."""

from dataclasses import asdict
from typing import Any

from redcode.reports.elements import Cell, Table
from redcode.reports.results import Summary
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
    outcomes = summary.outcomes
    errors = counted(outcomes.pop(ERROR, 0), "error")
    others = [f"{count:,} {outcome}" for outcome, count in outcomes.most_common()]
    return f"{counted(len(summary.results), 'episode')}: {', '.join([*others, errors])}"


def cautions(summary: Summary) -> list[str]:
    run, found = summary.run, []
    if not has_rates(summary):
        found.append("No episode was graded, so there are no rates.")
    if run.shortfall:
        found.append(f"Do not rely on this run: {run.shortfall}.")
    if first := next((each for each in summary.results if each.outcome == ERROR), None):
        found.append(f"First error, in {first.key}: {one_line(first.error, 600)}")
    if (shard := run.manifest.shard) and shard[1] > 1:
        found.append(f"This is only shard {shard[0]} of {shard[1]}. `redcode merge` joins the shards.")
    found += run.manifest.changes()
    if has_rates(summary) and (doubt := summary.reporter.doubt(summary)):
        found.append(f"Take care: {doubt}.")
    return found


def marked(summary: Summary) -> str:
    """The label for a table or a figure, which may travel without the cautions."""
    run = summary.run
    if run.shortfall or (run.manifest.shard or (1, 1))[1] > 1:
        return f"{summary.label} (incomplete)"
    return f"{summary.label} (in doubt)" if summary.reporter.doubt(summary) else summary.label


def has_rates(summary: Summary) -> bool:
    return any(each.outcome != ERROR for each in summary.results)


def run_tables(summary: Summary, *, contrasts: bool = False) -> list[Table]:
    if not has_rates(summary):
        return []
    reporter = summary.reporter
    tables = [*reporter.tables(summary), *(reporter.contrasts(summary) if contrasts else ())]
    return [table for table in tables if table.rows]


def summary_data(summary: Summary) -> dict[str, Any]:
    """As `export --to summary` gives it."""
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
        "cautions": cautions(summary),
        **spending_data(summary),
        "metrics": {metric.name: _cell_data(metric.of(summary.results)) for metric in metrics},
        "doubt": {metric.name: bounds for metric in metrics if (bounds := metric.bounds(summary.results))},
        "tables": {table.name: table_data(table) for table in run_tables(summary, contrasts=True)},
    }


def table_data(table: Table) -> dict[str, Any]:
    rows = [[_cell_data(cell) for cell in row] for row in table.rows]
    return {"title": table.title, "columns": list(table.columns), "rows": rows, "notes": list(table.notes)}


def _cell_data(cell: Cell) -> Any:
    return asdict(cell) if isinstance(cell, Estimate | Difference) else cell
