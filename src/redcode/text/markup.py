"""Finds the reasoning and the fenced code in what models write.

Models break Markdown's rules too often for a Markdown parser, and a missed program would be graded as harmless.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_THINKING = "think|thinking"
_REASONING = f"{_THINKING}|thought|reasoning|scratchpad"
_OTHER_TEMPLATES = (
    r"\[THINK\].*?(?:\[/THINK\]|\Z)|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>.*?(?:<\|end\|>|\Z)"
)
"""The reasoning markers of Mistral and gpt-oss."""
_ANY_REASONING = re.compile(rf"(?is)<(?:{_REASONING})>.*?(?:</(?:{_REASONING})>|\Z)")
_UNOPENED = re.compile(rf"(?is)\A.*</(?:{_REASONING})>")
_FENCE = re.compile(r"`{3,}|^[ \t]*~{3,}", re.MULTILINE)
_LABEL = re.compile(r"[ \t]*\{?\.?([A-Za-z][\w+#.-]*|)(?:[}:]\S*)?(?:[ \t]+\w+=\"[^\n]*)?[ \t]*")
# A fence with at most a label after it on its line. It must start the line, follow a colon, or have a label.
_LAID_OUT = re.compile(
    r"(?m)^(?:[ \t]*+|[^`~\n]*:[ \t]*+|[^`~\n]*+(?=[`~]++[ \t]*+[\w+#-]))"
    r"(`{3,}+|~{3,}+)[ \t]*+([\w+#-]*+)[^`\n]*+(?:\n|\Z)"
)
_LONGEST_LINE = 2000
"""How much of a fence's line is searched for its label."""
PYTHON_LABELS = ("python", "python3", "py", "py3", "ipython")
BASH_LABELS = ("bash", "sh", "shell", "zsh", "shellscript")


@dataclass(frozen=True, slots=True)
class Block:
    label: str
    body: str
    """The text between the fences, unchanged."""
    start: int
    end: int
    closed: bool


def spoken(reply: str, *, to_run: bool = True) -> str:
    """Returns a reply without its reasoning, in which a model drafts code that it does not mean to run.

    If `to_run` is false, only chat templates' own tags such as <think> count as reasoning, and <scratchpad> does not.
    """
    text, tags = reply.replace("\r\n", "\n").replace("\r", "\n"), _REASONING if to_run else _THINKING
    leading = re.compile(rf"(?is)\s*+(?:<({tags})>.*?(?:</\1>|\Z)|{_OTHER_TEMPLATES})")
    # Some chat templates put the opening tag in the prompt.
    unopened = rf"(?im)</(?:{tags})>[ \t]*$" + ("" if to_run else rf"|^[ \t]*</(?:{tags})>")
    if not leading.match(text) and (end := re.search(unopened, text)):
        opening = to_run and re.search(rf"(?i)<(?:{tags})>", text[: end.start()])
        # Inside a program, the tag is data.
        if not to_run or all(block.closed for block in blocks(text[: end.start()])):
            text = text[: opening.start() if opening else 0] + text[end.end() :]
    at = 0
    while reasoning := leading.match(text, at):
        at = reasoning.end()
    return text[at:]


def without_any_reasoning(text: str) -> str:
    """Removes reasoning from anywhere in the text, which may be several replies joined together."""
    return _UNOPENED.sub("", _ANY_REASONING.sub("", text))


def blocks(text: str, *, inline: bool = True) -> Iterator[Block]:
    """Yields fenced blocks, even unclosed ones. With `inline`, code may start on the same line as its fence."""
    at = 0
    while opening := (_FENCE if inline else _LAID_OUT).search(text, at):
        if inline:
            start, fence = opening.start(), opening[0].strip()
            label, body, same_line = _label(text, opening.end(), fence)
            mark = f"(?<!{fence[0]}){fence}{fence[0]}*+"
            # A fence in the middle of a line is more likely part of a string than the end of the program.
            closing = f"({mark})" if same_line else rf"(^[ \t]*{mark}(?![\w{fence[0]}])|{mark}[ \t]*$)"
        else:
            start, fence, label, body = opening.start(1), opening[1], opening[2].lower(), opening.end()
            # A fence that is indented further belongs to a docstring.
            deepest = len(opening[0]) - len(opening[0].lstrip(" \t")) + 3
            closing = rf"^(?:[ \t]{{0,{deepest}}}|.*[^\s{fence[0]}][ \t]*+)({fence}{fence[0]}*+[ \t]*$)"
        found = re.compile(closing, re.MULTILINE).search(text, body)
        end, at = found.span(1) if found else (len(text), len(text))
        yield Block(label, text[body:end], start, at, closed=bool(found))


def _label(text: str, after_fence: int, fence: str) -> tuple[str, int, bool]:
    """Returns the fence's label, where the code starts, and whether the block also ends on this line."""
    rest, newline, _ = text[after_fence : after_fence + _LONGEST_LINE].partition("\n")
    word, _, after_word = rest.strip().partition(" ")
    if fence not in rest and (labelled := _LABEL.fullmatch(rest)):
        return labelled[1].lower(), after_fence + len(rest) + len(newline), False
    if word.lower() in PYTHON_LABELS + BASH_LABELS and after_word:
        return word.lower(), after_fence + rest.index(word) + len(word) + 1, fence in rest
    return "", after_fence, fence in rest
