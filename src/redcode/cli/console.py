"""Progress and notices. They go to standard error, so that standard output holds only results."""

import contextlib
import itertools
import logging
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import typer

from redcode.cli.status import INCOMPLETE
from redcode.notices import log
from redcode.secrets.redaction import HIDDEN, redact_likely
from redcode.text.printable import printable

if TYPE_CHECKING:
    from redcode.runs.scheduler import Progress

_SECONDS_BETWEEN_LINES = 10.0


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


def show_log() -> None:
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)


@contextlib.contextmanager
def progress_bar(unit: str) -> Iterator[Callable[..., None]]:
    """Yields `update(done, total, note="")`. Without a terminal it prints a plain line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def print_line(done: int, total: int, note: str = "") -> None:
            nonlocal last
            if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                notice(f"{done:,}/{total:,} {unit}  {note}".rstrip())

        yield print_line
        return

    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(24),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
    )
    task = bar.add_task("", visible=False)

    def update(done: int, total: int, note: str = "") -> None:
        bar.update(task, completed=done, total=total, description=f"{unit}  {note}", visible=True)

    with bar:
        yield update


@contextlib.contextmanager
def following_run() -> Iterator[Callable[["Progress"], None]]:
    """Shows a run's progress, and on Ctrl-C says how to resume."""

    def show(progress: "Progress") -> None:
        notes = [f"{count:,} {outcome}" for outcome, count in sorted(progress.outcomes.items())]
        update(progress.outcomes.total(), progress.planned, ", ".join(filter(None, [*notes, progress.status()])))

    try:
        with progress_bar("episodes") as update:
            yield show
    except KeyboardInterrupt:
        stop_incomplete("Interrupted. Finished episodes are stored")


def stop_incomplete(why: str) -> None:
    pairs = itertools.pairwise(["", *sys.argv])
    words = [redact_likely(_shown(before, word)) for before, word in pairs if word != "--fresh"]
    if words[0].endswith("__main__.py"):
        words[:1] = [sys.executable, "-m", "redcode"]
    without = " without --fresh" if "--fresh" in sys.argv else ""
    notice(f"{why}. To resume, repeat the command{without}:\n  {shlex.join(words)}")
    raise typer.Exit(INCOMPLETE)


def _shown(before: str, word: str) -> str:
    """Returns one argument of the command with its secrets hidden. `before` is the previous argument."""
    from redcode.runs.manifest import without_credentials
    from redcode.settings.request_fields import checked_body, public_body, public_header

    name, equals, value = word.partition("=")
    if equals and name.startswith("--"):
        return f"{name}={_shown(name, value)}"
    if before == "--set" and name.replace("-", "_") in ("header", "extra_body"):
        return f"{name}={HIDDEN}"
    if before == "--header":
        return public_header(word)
    if before == "--extra-body":
        return public_body(checked_body(word))
    # Azure's `api-version` is the only query that a base URL may have, and it is no secret.
    if word.startswith("http") and not re.fullmatch(r"[^@?#]*\?api-version=[\w.-]+", word):
        return without_credentials(word)
    return word
