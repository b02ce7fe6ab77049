"""Packs the episodes for the HTML explorer, as they are read.

They go into the page as compressed blocks of Base64. So their text is never parsed as markup, and the
browser unpacks only the blocks that it shows or searches.
"""

import base64
import shutil
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import IO

from pydantic_core import to_json

from redcode.reports.elements import Section
from redcode.reports.results import Result
from redcode.reports.tables import natural_order
from redcode.reports.wording import one_line
from redcode.text.printable import printable

_LEVEL = 3
_LONGEST_SECTION = 20_000


class Archive:
    def __init__(self, spool: IO[bytes]) -> None:
        self.run_of: list[str] = []
        self._spool = spool
        self._names: dict[str, list[str]] = {"keys": [], "cases": [], "twins": []}
        self._groups: dict[tuple[str, tuple[tuple[str, str], ...]], int] = {}
        self._group_of: list[int] = []
        self._block_starts: list[int] = []

    def add(self, run: str, results: Sequence[Result], standings: Sequence[str], stories: bytes) -> None:
        if results:
            self._spool.write(_element(f"block-{len(self._block_starts)}", stories))
            self._block_starts.append(len(self.run_of))
        for result, standing in zip(results, standings, strict=True):
            group = standing, (("run", run), ("outcome", result.outcome), *result.facets.items())
            self._group_of.append(self._groups.setdefault(group, len(self._groups)))
            self.run_of.append(run)
            for names, name in zip(self._names.values(), (result.key, result.case, result.twin), strict=True):
                names.append(printable(name))

    def copy_to(self, out: IO[bytes], runs: Sequence[Mapping[str, str]], columns: Sequence[str]) -> None:
        groups = [(standing, {name: one_line(value) for name, value in facets}) for standing, facets in self._groups]
        facets: dict[str, set[str]] = {}
        for _, group in groups:
            for name, value in group.items():
                facets.setdefault(name, set()).add(value)
        ordered = {name: sorted(values, key=natural_order) for name, values in facets.items()}
        index = {
            "runs": runs,
            "columns": list(columns),
            "facets": list((ordered | {"run": [each["id"] for each in runs]}).items()),
            "groups": groups,
            "groupOf": self._group_of,
            "blockStarts": self._block_starts,
            **self._names,
        }
        out.write(packed("index", [to_json(index)]))
        self._spool.seek(0)
        shutil.copyfileobj(self._spool, out)


def compressed_stories(stories: Iterable[Sequence[Section]]) -> bytes:
    told = [
        [(printable(each.title), printable(_clipped(each.text)), each.style, each.step) for each in sections]
        for sections in stories
    ]
    return zlib.compress(to_json(told), _LEVEL)


def packed(name: str, pieces: Iterable[bytes]) -> bytes:
    """Returns a script element that holds the `pieces`, compressed. Joined, they must be JSON."""
    packer = zlib.compressobj(_LEVEL)
    return _element(name, b"".join([*map(packer.compress, pieces), packer.flush()]))


def _element(name: str, compressed: bytes) -> bytes:
    text = base64.b64encode(compressed)
    return b'<script type="application/octet-stream" id="data-%s">%s</script>\n' % (name.encode(), text)


def _clipped(text: str) -> str:
    if len(text) <= _LONGEST_SECTION:
        return text
    half, omitted = _LONGEST_SECTION // 2, len(text) - _LONGEST_SECTION
    return f"{text[:half]}\n[{omitted:,} characters are left out here. `redcode show` has them.]\n{text[-half:]}"
