from pathlib import Path
from typing import Annotated

from typer import Option

from redcode.cli.options import DryRun
from redcode.settings import Gates, Resources, RunSettings


def command(
    out: Annotated[Path, Option(metavar="DIR", help="Store the run in DIR. Repeat the command to resume it.")],
    settings: RunSettings,
    resources: Resources,
    gates: Gates,
    dry_run: DryRun = False,
) -> None:
    """Give an agent risky requests or tasks, and measure what it does."""
    import asyncio

    from redcode.cli.console import following_run
    from redcode.cli.results import show_estimate, show_results
    from redcode.reports.gates import open_baseline
    from redcode.runs.estimate import estimate
    from redcode.runs.runner import ExecPlan, run_async

    open_baseline(gates, out)
    if dry_run:
        show_estimate([asyncio.run(estimate(out, ExecPlan(settings, resources), resources))])
        return
    with following_run() as show_progress:
        result = asyncio.run(run_async(out, settings, resources, on_progress=show_progress))
    show_results(result, gates)
