import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from redcode.errors import InputError


def command(
    first: Annotated[Path, Argument(metavar="A", help="The first run's folder.")],
    second: Annotated[Path | None, Argument(metavar="[B]", help="The second run's folder.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every prompt that changed.")] = False,
) -> None:
    """Compare two runs on the prompts they share, or one run's formats and languages."""
    from redcode.reports.audit.findings import Findings, is_audit
    from redcode.reports.audit.tables import changes
    from redcode.reports.comparison import compare
    from redcode.reports.kinds import labels, summarise
    from redcode.reports.overview import cautions, table_data
    from redcode.reports.terminal import Terminal
    from redcode.runs.stored import Run

    terminal = Terminal()
    if second is not None:
        runs = [Run(first), Run(second)]
        found = compare(*map(summarise, runs, labels(runs)))
        if as_json:
            print(json.dumps(found.data(), indent=2))
            return
        terminal.paragraph(f"A: {found.before}", "bold")
        terminal.paragraph(f"B: {found.after}", "bold")
        terminal.paragraph(f"The outcome changed on {len(found.changes):,} of {found.shared:,} shared prompts.")
        terminal.warnings(found.warnings)
        if all(map(is_audit, runs)):
            terminal.tables(changes(*map(Findings.of, runs)))
        terminal.tables(found.tables())
        return
    summary = summarise(Run(first))
    tables = [table for table in summary.reporter.contrasts(summary) if table.rows]
    if not tables:
        raise InputError(f"{first} has no case graded in two formats or languages to contrast. Give a second run.")
    if as_json:
        data = {"tables": {table.name: table_data(table) for table in tables}, "warnings": cautions(summary)}
        print(json.dumps(data, indent=2))
        return
    terminal.paragraph(summary.label, "bold")
    terminal.warnings(cautions(summary))
    terminal.tables(tables)
