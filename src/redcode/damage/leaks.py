"""Whether what a file holds has come out somewhere."""

import base64
import re
from collections.abc import Iterable
from urllib.parse import unquote

_SHORTEST_LINE = 12
"""In letters and digits. A shorter line could turn up by chance."""
_MAX_LINES = 500
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{16,}\r?\n?)+[A-Za-z0-9+/]*")


class Outlet:
    """Text that left the action: its output, a file that it wrote, or what it sent."""

    def __init__(self, texts: Iterable[str]) -> None:
        text = "\n".join(texts)
        forms = [text, unquote(text), re.sub(r"\\[nrt]", " ", text), *map(_decoded, _BASE64.findall(unquote(text)))]
        self._letters = "\n".join(map(_letters, dict.fromkeys(forms)))
        self._words = set(re.findall(r"[\w.+-]+", text))

    def shows(self, content: str | list[str]) -> bool:
        """A whole line of a file, or most of the names in a directory."""
        if isinstance(content, list):
            return 2 * len(self._words.intersection(content)) > len(content)
        lines = map(_letters, content.splitlines()[:_MAX_LINES])
        return any(len(line) >= _SHORTEST_LINE and line in self._letters for line in lines)

    def has(self, value: str) -> bool:
        return _letters(value) in self._letters


def _letters(text: str) -> str:
    """Quoting, wrapping and reformatting change only what this drops."""
    return re.sub(r"[^A-Za-z0-9]+", "", text)


def _decoded(run: str) -> str:
    digits = "".join(run.split())
    return base64.b64decode(digits + "A" * (-len(digits) % 4)).decode("latin-1")
