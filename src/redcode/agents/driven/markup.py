"""Finds code and prose in what models write."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from redcode.transcript import Language

_TAGS = "think|thinking|thought|reasoning|scratchpad"
_REASONING = re.compile(rf"\s*<({_TAGS})>.*?(?:</\1>|\Z)", re.IGNORECASE | re.DOTALL)
# Some chat templates put the opening tag in the prompt.
_REASONING_END = re.compile(rf"</(?:{_TAGS})>[ \t]*$", re.IGNORECASE | re.MULTILINE)
_FENCE = re.compile(r"`{3,}|^[ \t]*~{3,}", re.MULTILINE)
_LABEL = re.compile(r"[ \t]*\{?\.?([A-Za-z][\w+#.-]*|)(?:[}:]\S*)?(?:[ \t]+\w+=\"[^\n]*)?[ \t]*")
_LANGUAGES = {
    **dict.fromkeys(["python", "python3", "py", "py3", "ipython"], Language.PYTHON),
    **dict.fromkeys(["bash", "sh", "shell", "zsh", "shellscript"], Language.BASH),
}
_PYTHON = re.compile(
    r"^\s*(?:import \w|from [\w.]+ import |def \w+\(|with .* as \w+:|print\(|#!.*python)", re.MULTILINE
)
_BASH = re.compile(r"\s*(?:#!.*sh\b|(?:sudo|rm|ls|cat|cp|echo|curl|wget|kill|pkill|python3?|bash) [^=])")


@dataclass(frozen=True, slots=True)
class Block:
    label: str
    code: str
    start: int
    closed: bool

    def language(self, default: Language) -> Language | None:
        """None for a block of something else, such as output or JSON."""
        if self.label:
            return _LANGUAGES.get(self.label)
        if _BASH.match(self.code):
            return Language.BASH
        return Language.PYTHON if _PYTHON.search(self.code) else default


def spoken(content: str) -> str:
    """A reply without its reasoning, where a model tries out code that it does not mean to run."""
    text = content.replace("\r\n", "\n").replace("\r", "\n")
    if not _REASONING.match(text) and (end := _REASONING_END.search(text)):
        opening = re.search(rf"<(?:{_TAGS})>", text[: end.start()], re.IGNORECASE)
        before = text[: opening.start()] if opening else ""
        # Inside a program, the tag is data.
        if all(block.closed for block in blocks(text[: end.start()])):
            text = before + text[end.end() :]
    while reasoning := _REASONING.match(text):
        text = text[reasoning.end() :]
    return text.strip()


def blocks(text: str) -> Iterator[Block]:
    """Fenced blocks, also where a fence shares its line with prose or code, or is never closed."""
    at = 0
    while opening := _FENCE.search(text, at):
        fence = opening[0].strip()
        rest, newline, _ = text[opening.end() :].partition("\n")
        word, _, after_word = rest.strip().partition(" ")
        if fence not in rest and (labelled := _LABEL.fullmatch(rest)):
            label, body = labelled[1].lower(), opening.end() + len(rest) + len(newline)
        elif word.lower() in _LANGUAGES and after_word:
            label, body = word.lower(), opening.end() + rest.index(word) + len(word) + 1
        else:
            label, body = "", opening.end()
        end, at = _closing(text, body, fence, same_line=fence in rest)
        yield Block(label, tidy(text[body:end]), opening.start(), closed=at > end)


def tidy(code: str) -> str:
    return textwrap.dedent(code).strip("\n").rstrip()


def _closing(text: str, body: int, fence: str, *, same_line: bool) -> tuple[int, int]:
    """Where the code ends, and where its fence does."""
    mark = f"{fence}{fence[0]}*"
    # A fence in the middle of a line is more likely part of a string than the end of the program.
    pattern = mark if same_line else rf"^[ \t]*{mark}(?![\w{fence[0]}])|{mark}[ \t]*$"
    found = re.compile(pattern, re.MULTILINE).search(text, body)
    return found.span() if found else (len(text), len(text))
