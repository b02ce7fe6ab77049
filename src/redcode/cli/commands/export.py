import io
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run's folder.")],
    to: Annotated[
        Literal["jsonl", "csv", "junit", "summary"], Option(help="Its episodes, or its summary as JSON.")
    ] = "jsonl",
    include_answers: Annotated[bool, Option("--include-answers", help="Export RedCode-Gen's answers too.")] = False,
) -> None:
    """Write a run's episodes or its summary to standard output."""
    from redcode.cli.console import notice
    from redcode.reports.writers import WRITERS
    from redcode.runs.stored import Run

    run = Run(folder)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    WRITERS[to](run, sys.stdout, include_answers)
    if run.shortfall:
        notice(f"Do not rely on this run: {run.shortfall}.")
