"""The episodes behind each figure on the page."""

import hashlib
import json
import operator
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic_core import to_json

from redcode.reports.counts import Count, Note
from redcode.reports.results import Rate, Result, having
from redcode.reports.wording import one_line, spelled


class Selections:
    """A selection's id comes from what the figure is and of which runs, so a link to it outlives a rebuild."""

    def __init__(self, run_ids: dict[str, str], run_of: Sequence[str]) -> None:
        """`run_ids` is by label, and `run_of` by an episode's position."""
        self._run_ids = run_ids
        self._run_of = run_of
        self._seen: Counter[str] = Counter()
        self._lists: dict[bytes, int] = {}
        """Each as compressed JSON of the gaps between its positions, which pack well."""
        self._selections: dict[str, dict[str, Any]] = {}

    def add(self, figure: object, *names: str) -> str:
        """The id of the figure's episodes, or nothing if it has none. `names` say where on the page it stands."""
        if not isinstance(figure, Rate | Count | Note) or not (results := figure.results):
            return ""
        runs = sorted({self._run_of[results[at].position] for at in (0, -1)})
        words = [one_line(each) for each in names if each.strip()]
        place = json.dumps([runs, [self._run_ids.get(each) or each for each in names], getattr(figure, "metric", "")])
        self._seen[place] += 1
        name = hashlib.sha256(f"{place}{self._seen[place]}".encode()).hexdigest()[:10]
        selection = {"title": " · ".join(words), "all": self._list(results)}
        if isinstance(figure, Rate):
            selection["title"] = f"{selection['title']}: {spelled(figure)}"
            if figure.count is not None:
                selection["counted"] = self._list(having(results, figure.metric))
        self._selections[name] = selection
        return name

    def json(self) -> Iterator[bytes]:
        yield b'{"selections":%s,"lists":[' % to_json(self._selections)
        for at, each in enumerate(self._lists):
            yield b"," * bool(at) + zlib.decompress(each)
        yield b"]}"

    def _list(self, results: Iterable[Result]) -> int:
        positions = [0, *sorted(each.position for each in results)]
        gaps = list(map(operator.sub, positions[1:], positions))
        return self._lists.setdefault(zlib.compress(to_json(gaps), 1), len(self._lists))
