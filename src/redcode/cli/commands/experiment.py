import contextlib
import sys
import tomllib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from redcode.cli.options import DryRun
from redcode.errors import InputError
from redcode.settings import Resources

_SET = "Replace a setting that all cells share, as in --set limit=50."


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="The experiment's TOML file.")],
    out: Annotated[Path, Option(metavar="DIR", help="Store each cell's run in DIR. Repeat the command to resume.")],
    resources: Resources,
    overrides: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help=_SET)] = None,
    dry_run: DryRun = False,
) -> None:
    """Make one run for each combination of the settings in a TOML file."""
    import asyncio

    from redcode.cli.console import following_run, stop_incomplete
    from redcode.cli.results import show_estimate, show_experiment
    from redcode.runs.experiment import check_experiment, experiment_async, load_experiment

    cells = load_experiment(file, dict(map(_override, overrides or ())))
    if dry_run:
        checked = asyncio.run(check_experiment(cells, out, resources))
        sizes = [manifest.episodes for manifest, _ in checked]
        for size, name in [*zip(sizes, (cell.name for cell in cells), strict=True), (sum(sizes), "episodes in all")]:
            print(f"{size:>9,}  {name}", flush=True)
        # The estimate goes to standard error, since scripts parse the list above.
        with contextlib.redirect_stdout(sys.stderr):
            show_estimate([estimate for _, estimate in checked])
        return
    with following_run() as show_progress:
        runs = asyncio.run(experiment_async(cells, out, resources, on_progress=show_progress))
    if begun := {name: run for name, run in runs.items() if run}:
        show_experiment(begun, out)
    if short := [name for name, run in runs.items() if run is None or run.shortfall]:
        stop_incomplete(f"{len(short)} of {len(runs)} cells are incomplete. The first is {short[0]}")


def _override(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text!r} is not NAME=VALUE. Write it as in --set limit=50.")
    try:
        # TOML reads the case 7_1 as the number 71.
        return name, value if "_" in value and value[0].isdigit() else tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return name, value
