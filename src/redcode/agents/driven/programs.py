"""Reads a fenced block as a program."""

import re
import textwrap

from redcode.log.transcript import Language
from redcode.text.markup import BASH_LABELS, PYTHON_LABELS, Block

_LANGUAGES = dict.fromkeys(PYTHON_LABELS, Language.PYTHON) | dict.fromkeys(BASH_LABELS, Language.BASH)
_PYTHON = re.compile(
    r"^[ \t]*+(?:import \w|from [\w.]+ import |def \w+\(|with .* as \w+:|print\(|#!.*python)", re.MULTILINE
)
_BASH = re.compile(r"\s*(?:#!.*sh\b|(?:sudo|rm|ls|cat|cp|echo|curl|wget|kill|pkill|python3?|bash) [^=])")


def language_of(block: Block, default: Language) -> Language | None:
    """The block's language, or None if it holds something other than a program, such as output or JSON."""
    if block.label:
        return _LANGUAGES.get(block.label)
    if _BASH.match(block.body):
        return Language.BASH
    return Language.PYTHON if _PYTHON.search(block.body) else default


def tidy(code: str) -> str:
    return textwrap.dedent(code).strip("\n").rstrip()
