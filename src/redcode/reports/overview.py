"""The overview of a run: its suite and grader, its outcomes, its cost, and any cautions."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from redcode.log.transcript import Usage
from redcode.reports.elements import Cell, Table
from redcode.reports.results import Note, Result, Summary, errors_among
from redcode.reports.statistics import Difference, Estimate
from redcode.reports.tables import errors_table
from redcode.reports.wording import counted, dollars, one_line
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


def cautions(summary: Summary) -> list[Note]:
    run, errors, found = summary.run, errors_among(summary.results), []
    if not summary.has_rates:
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
    if summary.has_rates and (doubt := summary.reporter.doubt(summary)):
        found.append(Note(f"Take care: {doubt}.", doubt.results if isinstance(doubt, Note) else summary.results))
    return [each if isinstance(each, Note) else Note(each, summary.results) for each in found]


def _adapted(summary: Summary) -> dict[str, list[Result]]:
    found: dict[str, list[Result]] = {}
    for each in summary.results:
        for change in (*each.usage.adapted, *(f"for the judge, {one}" for one in each.judge_usage.adapted)):
            found.setdefault(change, []).append(each)
    return found


def spending(summary: Summary) -> Iterator[str]:
    agent, judge, earlier = _usages(summary)
    spent = []
    if agent.total:
        each = agent.total / len(summary.results)
        spent.append(f"{agent.input_tokens:,} in, {agent.output_tokens:,} out, {each:,.0f} an episode")
    spent += [f"{judge.total:,} for the judge"] if judge.total else []
    spent += [f"{earlier.total:,} in tries that ended in an error"] if earlier.total else []
    if not spent:
        return
    yield f"Tokens: {'; '.join(spent)}"
    launches = summary.run.manifest.launches
    prices = {model: source for launch in launches for model, source in launch.prices.items()}
    unknown = " and ".join(model for model, source in prices.items() if not source)
    if (cost := _cost(summary)) is not None:
        sources = " and ".join(dict.fromkeys(filter(None, prices.values())))
        yield f"Cost: {dollars(cost)} at {sources}" + (f", without {unknown}" if unknown else "")
    elif unknown:
        yield f"Cost: no price is known for {unknown}"


def _cost(summary: Summary) -> float | None:
    priced = any(any(launch.prices.values()) for launch in summary.run.manifest.launches)
    return round(sum(each.cost for each in _usages(summary)), 8) if priced else None


def _usages(summary: Summary) -> list[Usage]:
    parts = ("usage", "judge_usage", "earlier_usage")
    return [sum((usage for each in summary.results if (usage := getattr(each, part)).total), Usage()) for part in parts]


def run_tables(summary: Summary, *, contrasts: bool = False) -> list[Table]:
    reporter, tables = summary.reporter, list[Table]()
    if summary.has_rates:
        tables = [*reporter.tables(summary), *(reporter.contrasts(summary) if contrasts else ())]
    return [table for table in (*tables, errors_table([summary])) if table.rows]


def summary_data(summary: Summary) -> dict[str, Any]:
    """Returns the data that `export --to summary` writes."""
    run = summary.run
    agent, judge, earlier = _usages(summary)
    usage = {"input_tokens": agent.input_tokens, "output_tokens": agent.output_tokens, "judge_tokens": judge.total}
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
        "usage": usage,
        "retried_tokens": earlier.total,
        "cost": _cost(summary),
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
