"""Reads a run's episodes in blocks for the HTML report, in several processes if the run is large."""

import contextlib
import functools
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from redcode.reports.html.archive import compressed_stories
from redcode.reports.kinds import reporter_of
from redcode.reports.results import Result
from redcode.runs.store import ERROR, read_store
from redcode.runs.stored import Run

_BLOCK = 100
_FEWEST_TO_SHARE = 1000
_MOST_WORKERS = 8


@dataclass(frozen=True, slots=True)
class Block:
    results: Sequence[Result]
    standings: Sequence[str]
    stories: bytes


@contextlib.contextmanager
def blocks(run: Run, include_answers: bool) -> Iterator[Iterator[Block]]:
    """Provides the blocks in the order of the plan."""
    with read_store(run.folder) as store:
        positions = [position for position, _ in store.plan()]
    starts = positions[::_BLOCK]
    spans = list(map(range, starts, [*starts[1:], positions[-1] + 1])) if positions else []
    read = functools.partial(_block, run, include_answers)
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    # A forked worker need not import anything again, but forking is safe only without other threads.
    if len(positions) < _FEWEST_TO_SHARE or workers == 1 or threading.active_count() > 1:
        yield map(read, spans)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _end_with_the_parent)
    try:
        yield pool.map(read, spans)
    finally:
        pool.shutdown(cancel_futures=True)


def _block(run: Run, include_answers: bool, span: range) -> Block:
    reporter, results, stories = reporter_of(run), [], []
    for episode in reporter.episodes(run, span):
        results.append(reporter.result(episode))
        stories.append(reporter.sections(episode, include_answers))
    standings = [ERROR if each.outcome == ERROR else reporter.standing(each) for each in results]
    return Block(results, standings, compressed_stories(stories))


def _end_with_the_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
