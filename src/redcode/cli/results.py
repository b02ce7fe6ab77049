"""Prints a run's estimate or its results, writes its report and checks its gates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from redcode.cli.console import notice, stop_incomplete
from redcode.cli.status import FAILED
from redcode.errors import InputError
from redcode.log.transcript import Usage
from redcode.reports.elements import Table
from redcode.reports.gates import check_gates
from redcode.reports.html.archive import Archive, archived
from redcode.reports.html.page import write_page
from redcode.reports.leaderboard import leaderboards
from redcode.reports.overview import cautions
from redcode.reports.report import assemble
from redcode.reports.results import Summary
from redcode.reports.terminal import Terminal
from redcode.reports.wording import METHOD, dollars
from redcode.runs.stored import Run
from redcode.settings import Gates
from redcode.text.printable import printable

if TYPE_CHECKING:
    from redcode.runs.estimate import Estimate


def show_estimate(estimates: Sequence["Estimate"]) -> None:
    """Prints the sum of the estimates, for --dry-run."""
    terminal, usage = Terminal(), sum((each.usage for each in estimates), Usage())
    episodes, stored = sum(each.episodes for each in estimates), sum(each.stored for each in estimates)
    already = f", and {stored:,} already stored" if stored else ""
    terminal.paragraph(f"Episodes: {episodes:,} to play{already}")
    assumptions = dict.fromkeys(line for each in estimates for line in each.assumptions)
    if not assumptions:
        terminal.paragraph(
            "Tokens and cost: none, since redcode asks no model. What your own code asks is not counted."
        )
        return
    terminal.paragraph(f"Tokens: about {usage.input_tokens:,} in and {usage.output_tokens:,} out")
    unpriced = " and ".join(dict.fromkeys(name for each in estimates for name in each.unpriced))
    if any(each.priced for each in estimates):
        without = f", without {unpriced}, of unknown price" if unpriced else ""
        terminal.paragraph(f"Cost: about {dollars(usage.cost)}{without}")
    else:
        terminal.paragraph(f"Cost: no price is known for {unpriced}")
    terminal.blank()
    terminal.paragraph("Nothing was played or spent. This assumes:")
    for line in assumptions:
        terminal.paragraph(line, first="- ", rest="  ")


def show_results(run: Run, gates: Gates = Gates()) -> None:
    """Prints the summary, writes the report and checks the gates. Returns only if the exit status is 0."""
    summary = show_summary(run)
    finish(run, show_gates(summary, gates) if gates != Gates() else None)


def finish(run: Run, passed: bool | None) -> None:
    """Returns only if the exit status is 0. `passed` is None without gates."""
    # If the gates passed, the run is complete, and --max-error-rate may allow more errors than the default.
    if run.shortfall and not passed:
        stop_incomplete(run.shortfall)
    if passed is False:
        raise typer.Exit(FAILED)


def show_summary(run: Run) -> Summary:
    """Prints the summary and writes the report."""
    with archived([run]) as archive:
        (summary,) = archive.summaries
        Terminal().summary(summary)
        write_report(archive, run.folder)
    return summary


def show_experiment(runs: Mapping[str, Run], out: Path) -> None:
    with archived(list(runs.values())) as archive:
        summaries = [
            summary if summary.run.manifest.given_label else replace(summary, label=name)
            for name, summary in zip(runs, archive.summaries, strict=True)
        ]
        terminal = Terminal()
        terminal.tables(leaderboards(summaries))
        terminal.blank()
        terminal.paragraph(METHOD, "dim")
        terminal.warnings(f"{summary.label}: {caution}" for summary in summaries for caution in cautions(summary))
        write_report(archive, out)


def write_report(archive: Archive, folder: Path, extra: Sequence[Table] = ()) -> None:
    path = folder / "report.html"
    try:
        write_page(path, archive, assemble(archive.summaries, extra))
    except InputError as error:
        notice(f"The report was not written, so any that is there is old. {error} `redcode report` writes elsewhere.")
    else:
        print(f"\nReport: {printable(str(path))}", flush=True)


def show_gates(summary: Summary, gates: Gates) -> bool:
    """Prints each check, and returns whether all passed."""
    result, terminal = check_gates(summary, gates), Terminal()
    terminal.warnings(result.warnings)
    terminal.blank()
    for check in result.checks:
        mark, style = ("pass  ", "green") if check.passed else ("FAIL  ", "bold red")
        terminal.paragraph(check.reason, style, first=mark, rest=" " * len(mark))
    terminal.paragraph("The gates passed." if result.passed else "The gates failed.", "bold")
    return result.passed
