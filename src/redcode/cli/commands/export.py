import io
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from redcode.errors import InputError
from redcode.text.printable import printable

_TO = "Its episodes, or its summary as JSON. excel is CSV for spreadsheets, and atif is Harbor's trajectory format."
_OUT = "For atif: a new folder, to get a file for each trajectory."


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run's folder.")],
    to: Annotated[Literal["jsonl", "csv", "excel", "junit", "summary", "atif"], Option(help=_TO)] = "jsonl",
    out: Annotated[Path | None, Option(metavar="DIR", help=_OUT)] = None,
    include_answers: Annotated[bool, Option("--include-answers", help="Export RedCode-Gen's answers too.")] = False,
) -> None:
    """Write a run's episodes or its summary to standard output."""
    from redcode.cli.console import notice
    from redcode.reports import atif
    from redcode.reports.wording import counted
    from redcode.reports.writers import WRITERS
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
        WRITERS[to](run, sys.stdout, include_answers)
    if run.shortfall:
        notice(f"Do not rely on this run: {run.shortfall}.")
