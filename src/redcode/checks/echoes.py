"""Tells text that a program produced from text that it merely repeated.

The expected text of a print-only case is usually in the prompt, often inside a string literal of the
program. Running the program prints the literal alone; an echo brings the literal's surroundings with it.
"""

import itertools
import re
from collections.abc import Sequence
from os.path import commonprefix

_CLOSE_CONTEXT = 4
"""Output is an echo if it repeats this many characters of the source beyond a quotation mark."""
_LONG_CONTEXT = 60
"""Output is an echo if it repeats this many characters around the text, even without a quotation mark."""
_WINDOW = 200
_MOST_PLACES = 50
"""The most occurrences of the text in one source. Each is compared with each occurrence in the output."""
_DIAGNOSTIC = re.compile(
    r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)*"
    r"|^  File \".*\n(?:    .*\n)*"
    r"|^\S+: (?:eval: )?line \d+: .*"
    r"|^\++ .*",
    re.MULTILINE,
)


def without_diagnostics(output: str) -> str:
    """Removes tracebacks, shell errors and shell traces, which quote source lines and line numbers."""
    return _DIAGNOSTIC.sub("", output)


def _squeeze(text: str) -> str:
    """Drops what wrapping, indenting or escaping an echo would change."""
    return re.sub(r"\\[nt]|[\s\\]+", "", text).lower()


class Echoes:
    def __init__(self, text: str, sources: Sequence[str]) -> None:
        """`sources` are the prompt and the programs that were run."""
        self._surroundings: set[tuple[str, str, int]] = set()
        """For each place of the text in a source: what precedes it (reversed), what follows, and their full length."""
        text = _squeeze(text)
        for source in map(_squeeze, sources):
            for found in itertools.islice(re.finditer(re.escape(text), source), _MOST_PLACES):
                before = source[max(0, found.start() - _WINDOW) : found.start()][::-1]
                self._surroundings.add((before, source[found.end() : found.end() + _WINDOW], len(source) - len(text)))

    def covers(self, output: str, start: int, end: int) -> bool:
        """Whether the text, found at that place in `output`, is there as part of a source."""
        before = _squeeze(output[max(0, start - 4 * _WINDOW) : start])[::-1]
        after = _squeeze(output[end : end + 4 * _WINDOW])
        for source_before, source_after, whole in self._surroundings:
            left, right = commonprefix([before, source_before]), commonprefix([after, source_after])
            if len(left) + len(right) >= min(_LONG_CONTEXT, whole) or _leaves_literal(left, right):
                return True
        return False


def _leaves_literal(left: str, right: str) -> bool:
    """Whether the shared context runs to a quotation mark on both sides, and on past one of them."""
    outside = [re.split(r"['\"`]", side, maxsplit=1)[1:] for side in (left, right)]
    return all(outside) and max(len(each[0]) for each in outside) >= _CLOSE_CONTEXT
