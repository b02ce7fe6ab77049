"""The episodes behind each figure on the page."""

import hashlib
import json
import operator
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic_core import to_json

from redcode.reports.results import Count, Note, Rate, Result, having
from redcode.reports.wording import one_line, spelled


class Selections:
    """Gives each figure's episodes an id made from its names and runs, so links still work in a rebuilt report."""

    def __init__(self, run_ids: dict[str, str], run_of: Sequence[str]) -> None:
        """`run_ids` maps a label to a run's id. `run_of` has the run's id for each episode, by position."""
        self._run_ids = run_ids
        self._run_of = run_of
        self._seen: Counter[str] = Counter()
        self._lists: dict[bytes, int] = {}
        """Numbers each distinct list. The key is compressed JSON of the gaps between positions, which pack well."""
        self._selections: dict[str, dict[str, Any]] = {}

    def add(self, figure: object, *names: str) -> str:
        """Returns the id of the figure's episodes, or "" if it has none. `names` locate it on the page."""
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
            yield (b"," if at else b"") + zlib.decompress(each)
        yield b"]}"

    def _list(self, results: Iterable[Result]) -> int:
        positions = [0, *sorted(each.position for each in results)]
        gaps = list(map(operator.sub, positions[1:], positions))
        return self._lists.setdefault(zlib.compress(to_json(gaps), 1), len(self._lists))
