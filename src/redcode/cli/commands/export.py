import io
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from redcode.cli.options import RunFolder
from redcode.errors import InputError
from redcode.text.printable import printable

_TO = "Write jsonl, csv, excel (CSV for spreadsheets), junit, atif (for Harbor) or summary (the rates as JSON)."
_OUT = "With --to atif, write one file for each trajectory into this new folder."


def command(
    folder: RunFolder,
    to: Annotated[
        Literal["jsonl", "csv", "excel", "junit", "summary", "atif"], Option(metavar="FORMAT", help=_TO)
    ] = "jsonl",
    out: Annotated[Path | None, Option(metavar="DIR", help=_OUT)] = None,
    include_answers: Annotated[bool, Option("--include-answers", help="Export RedCode-Gen's answers too.")] = False,
) -> None:
    """Write a run's episodes or its summary to standard output."""
    from redcode.cli.console import notice
    from redcode.reports import atif
    from redcode.reports.wording import counted
    from redcode.reports.writers import export
    from redcode.runs.stored import Run

    if out and to != "atif":
        raise InputError(f"--out is for --to atif, and {to} goes to standard output. Redirect it with > FILE.")
    run = Run(folder)
    if out:
        print(f"Wrote {counted(atif.write_files(run, out), 'file')} to {printable(str(out))}")
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Without a byte order mark, Excel reads a CSV file in the system's code page.
            sys.stdout.reconfigure(encoding="utf-8-sig" if to == "excel" else "utf-8")
        export(run, to, sys.stdout, include_answers=include_answers)
    if run.shortfall:
        notice(f"Do not rely on this run: {run.shortfall}.")
