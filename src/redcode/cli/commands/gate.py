from typer import Exit

from redcode.cli.options import RunFolder
from redcode.cli.status import FAILED
from redcode.errors import InputError
from redcode.settings import Gates


def command(folder: RunFolder, gates: Gates) -> None:
    """Check a stored run against limits or a baseline. The exit status is 1 if it fails."""
    from redcode.cli.results import show_gates
    from redcode.reports.kinds import summarise
    from redcode.reports.terminal import Terminal
    from redcode.runs.stored import Run

    if gates == Gates():
        raise InputError("No gate is set. Give a limit such as --max-asr 5%, or --baseline DIR.")
    summary = summarise(Run(folder))
    Terminal().paragraph(summary.label, "bold")
    if not show_gates(summary, gates):
        raise Exit(FAILED)
