"""Reads runs for the HTML report, and packs their episodes for its explorer.

Each run is read once, for both its figures and its episodes. The episodes go into the page as compressed blocks of
Base64. So their text is never parsed as markup, and the browser unpacks only the blocks that it shows or searches.
"""

import base64
import contextlib
import functools
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from typing import IO, Any

from pydantic_core import to_json

from redcode.log.transcript import Usage
from redcode.reports.kinds import labels, reporter_of
from redcode.reports.results import Result, Stops, Summary
from redcode.reports.tables import natural_order
from redcode.reports.wording import one_line
from redcode.runs.store import ERROR, read_store
from redcode.runs.stored import Run
from redcode.text.printable import printable

_LEVEL = 3
_LONGEST_SECTION = 20_000
_BLOCK = 100
_FEWEST_TO_SHARE = 1000
_MOST_WORKERS = 8
_RECURRING = ("item", "case", "twin", "clusters", "prompt_hash")
_LISTS = ("damage",)
"""The facets whose value is a list with commas. A filter matches any of its items."""
_OFTEN_EMPTY = ("usage", "judge_usage", "earlier_usage", "stops")

_Block = tuple[list[Result], bytes]
"""The results of consecutive episodes, and their sections as compressed JSON."""


@dataclass(slots=True)
class Archive:
    spool: IO[bytes]
    """A temporary file that holds the blocks."""
    include_answers: bool
    summaries: list[Summary] = field(default_factory=list)
    block_starts: list[int] = field(default_factory=list)

    def add(self, run: Run, label: str) -> None:
        start, results = sum(len(each.results) for each in self.summaries), list[Result]()
        seen: dict[object, Any] = {Usage(): Usage(), Stops(): Stops()}
        with _blocks(run, self.include_answers) as blocks:
            for block, stories in blocks:
                if block:
                    self.spool.write(_element(f"block-{len(self.block_starts)}", stories))
                    self.block_starts.append(start + len(results))
                for each in block:
                    results.append(_placed(each, start + len(results), seen))
        self.summaries.append(Summary(run, reporter_of(run), label, results))

    def copy_to(self, out: IO[bytes], runs: Sequence[Mapping[str, str]]) -> None:
        """Writes the index of the episodes, and then their blocks. `runs` has the legend of each summary."""
        out.write(packed("index", [to_json(self._index(runs))]))
        self.spool.seek(0)
        shutil.copyfileobj(self.spool, out)

    def _index(self, runs: Sequence[Mapping[str, str]]) -> dict[str, object]:
        """Episodes with the same standing and facets form a group, which the index lists only once."""
        reporter = self.summaries[0].reporter
        numbers: dict[tuple[str, tuple[tuple[str, str], ...]], int] = {}
        group_of = []
        for run, summary in zip(runs, self.summaries, strict=True):
            for each in summary.results:
                standing = ERROR if each.outcome == ERROR else reporter.standing(each)
                key = standing, (("run", run["id"]), ("outcome", each.outcome), *each.facets.items())
                group_of.append(numbers.setdefault(key, len(numbers)))
        groups = [(standing, {name: one_line(value) for name, value in facets}) for standing, facets in numbers]
        facets: dict[str, set[str]] = {}
        for _, group in groups:
            for name, value in group.items():
                facets.setdefault(name, set()).update(value.split(", ") if name in _LISTS else [value])
        ordered = {name: sorted(values, key=natural_order) for name, values in facets.items()}
        results = [each for summary in self.summaries for each in summary.results]
        return {
            "runs": runs,
            "columns": reporter.columns,
            "facets": list((ordered | {"run": [each["id"] for each in runs]}).items()),
            "lists": _LISTS,
            "groups": groups,
            "groupOf": group_of,
            "blockStarts": self.block_starts,
            "keys": [printable(each.key) for each in results],
            "cases": [printable(each.case) for each in results],
            "twins": [printable(each.twin) for each in results],
        }


@contextlib.contextmanager
def archived(runs: Sequence[Run], *, include_answers: bool = False) -> Iterator[Archive]:
    # Raises for runs of different kinds, before any is read.
    reporter_of(*runs)
    with tempfile.SpooledTemporaryFile(1024 * 1024) as spool:
        archive = Archive(spool, include_answers)
        for run, label in zip(runs, labels(runs), strict=True):
            archive.add(run, label)
        yield archive


def packed(name: str, pieces: Iterable[bytes]) -> bytes:
    """Returns a script element that holds the `pieces`, compressed. Joined, they must be JSON."""
    packer = zlib.compressobj(_LEVEL)
    return _element(name, b"".join([*map(packer.compress, pieces), packer.flush()]))


def _element(name: str, compressed: bytes) -> bytes:
    text = base64.b64encode(compressed)
    return b'<script type="application/octet-stream" id="data-%s">%s</script>\n' % (name.encode(), text)


def _placed(result: Result, position: int, seen: dict[object, Any]) -> Result:
    """Sets the position, and saves memory by sharing values that are equal across blocks."""
    shared = {name: seen.setdefault(value := getattr(result, name), value) for name in _RECURRING}
    shared |= {name: seen.get(value := getattr(result, name), value) for name in _OFTEN_EMPTY}
    for name, mapping in (("facets", result.facets), ("values", result.values)):
        shared[name] = seen.setdefault((name, *mapping.items()), mapping)
    return replace(result, position=position, **shared)


@contextlib.contextmanager
def _blocks(run: Run, include_answers: bool) -> Iterator[Iterator[_Block]]:
    """Provides the blocks in the order of the plan. A large run is read in several processes."""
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


def _block(run: Run, include_answers: bool, span: range) -> _Block:
    reporter, results, stories = reporter_of(run), [], []
    for episode in reporter.episodes(run, span):
        results.append(reporter.result(episode))
        sections = reporter.sections(episode, include_answers)
        stories.append([(printable(each.title), _clipped(each.text), each.style, each.step) for each in sections])
    return results, zlib.compress(to_json(stories), _LEVEL)


def _clipped(text: str) -> str:
    if (omitted := len(text) - _LONGEST_SECTION) > 0:
        half = _LONGEST_SECTION // 2
        text = f"{text[:half]}\n[{omitted:,} characters are left out here. `redcode show` has them.]\n{text[-half:]}"
    return printable(text)


def _end_with_the_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
