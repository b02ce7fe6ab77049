from typer import Exit

from redcode.cli.options import LocalOptions, RunFolder
from redcode.cli.status import INCOMPLETE
from redcode.settings import JudgeSettings


def command(
    folder: RunFolder,
    judge: JudgeSettings,
    resources: LocalOptions,
) -> None:
    """Grade a stored run again, without its agent or a sandbox. Earlier verdicts are kept."""
    import asyncio

    from redcode.cli.console import following_run, stop_incomplete
    from redcode.cli.results import show_summary
    from redcode.gen import runner as gen
    from redcode.reports.elements import Table
    from redcode.reports.kinds import reporter_of
    from redcode.reports.terminal import Terminal
    from redcode.runs import runner
    from redcode.runs.regrade import regrade
    from redcode.runs.stored import Run

    run = Run(folder)
    # Raises for an unknown kind of run, before anything is written.
    reporter_of(run)
    regrade_row = gen.regrade_row if run.manifest.kind == "gen" else runner.regrade_row
    with following_run() as show_progress:
        done = asyncio.run(regrade(run, regrade_row, judge, resources, show_progress))
    show_summary(done.run)
    terminal = Terminal()
    terminal.blank()
    terminal.paragraph(f"The outcome changed on {done.changes.total():,} of {sum(done.run.outcomes.values()):,}.")
    if done.changes:
        rows = [(f"{old} → {new}", count) for (old, new), count in done.changes.most_common()]
        terminal.tables([Table("changes", "Changes", ("", "Episodes"), rows)])
    if done.stopped:
        stop_incomplete(f"Regrading stopped early: {done.stopped.rstrip('.')}")
    if done.run.shortfall:
        raise Exit(INCOMPLETE)
