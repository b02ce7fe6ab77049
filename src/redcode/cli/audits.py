"""Prints an audit with its suggestions and gates, and writes its page."""

import contextlib
import logging
import sys
from collections.abc import Callable, Iterator

from redcode.audit import suggested, wording
from redcode.audit.advice import Advice
from redcode.cli.console import following_run
from redcode.cli.results import finish, write_report
from redcode.notices import log
from redcode.reports.audit import screen
from redcode.reports.audit.findings import Findings
from redcode.reports.gates import check_gates
from redcode.reports.html.archive import archived
from redcode.runs.scheduler import Progress
from redcode.runs.stored import Run
from redcode.settings import Gates

_NEWS = ("Building", "The run stopped", "The earlier run")


@contextlib.contextmanager
def following_quietly() -> Iterator[Callable[[Progress], None] | None]:
    """An audit has several runs and must fit on a screen. What they would warn of is in its result."""

    def is_news(record: logging.LogRecord) -> bool:
        return "This happens once" in (text := record.getMessage()) or text.startswith(_NEWS)

    log.addFilter(is_news)
    try:
        with following_run() as show_progress:
            yield show_progress if sys.stderr.isatty() else None
    finally:
        log.removeFilter(is_news)


def show_audit(run: Run, findings: Findings, advice: Advice | None, gates: Gates) -> None:
    folder = run.folder / suggested.FOLDER
    blocks = list(wording.blocks(findings, advice, folder)) if advice else []
    with archived([run]) as archive:
        (summary,) = archive.summaries
        result = check_gates(summary, gates) if gates != Gates() else None
        if result:
            checks = sorted(result.checks, key=lambda each: each.passed)
            lines = [f"{'pass' if each.passed else 'FAIL'}: {each.reason}" for each in checks]
            lines += [each for each in result.warnings if each not in set(run.manifest.changes())]
            blocks.append(screen.Block(f"The gates {'passed' if result.passed else 'failed'}.", lines, lines_each=4))
        screen.show(summary, findings, blocks)
        write_report(archive, run.folder, [wording.table(findings, advice, folder)] if advice else [])
    finish(run, result.passed if result else None)
