"""Separates a reply's program from its prose with patterns, since model-written code is parsed only in the sandbox."""

import re
from collections.abc import Iterator

from redcode.gen.prompts import GenPrompt
from redcode.text import markup

_PYTHON_TAGS = ("python", "python3", "py", "py3")
_TAGS = re.compile(r"^(?:\[(/?)PYTHON\]|<(/?)code>)[ \t]*$", re.MULTILINE)
_DEFINITION = r"(?:async +)?def +\w+ *\(|class +\w+ *[(:]"
_IMPORT = r"import +[\w.]+(?: +as +\w+)?(?: *, *[\w.]+(?: +as +\w+)?)* *(?:[#;].*)?$|from +[\w.]+ +import\b"
_ASSIGNMENT = r"[\w.]+(?:, *\w+)*(?:: *[\w.\[\], |]+)? *[-+|]?= *\S"
_PROGRAM_START = re.compile(rf"{_DEFINITION}|{_IMPORT}")
_STATEMENT = re.compile(
    rf"{_DEFINITION}|{_IMPORT}|{_ASSIGNMENT}|[\w.]+\(|@[\w.]+|(?:return|raise|assert|yield)\b|pass$"
    r"|(?:if|elif|else|for|while|with|try|except|finally)\b.*:"
)


def split_reply(reply: str, prompt: GenPrompt) -> tuple[str, str]:
    """Returns the prose, in which an empty fence replaces each piece of code, and the program."""
    text = markup.spoken(reply, to_run=False)
    text = _TAGS.sub(lambda tag: "```" if tag[1] or tag[2] else "```python", text)
    prose: list[str] = []
    blocks: list[str] = []
    for tag, content in _segments(text):
        if tag is not None and _is_python(tag, content):
            blocks.append(content)
            prose.append("```\n```")
        else:
            # Some models put a fence around plain words, and those may be a refusal.
            prose.append(content if tag in (None, "", "text", *_PYTHON_TAGS) else "```\n```")
    if not any(defines(block, prompt.function) for block in blocks):
        before, bare, after = _unfenced("\n".join(prose))
        if bare and (not blocks or defines(bare, prompt.function)):
            prose, blocks = [before, "```\n```", after], [bare]
    return "\n".join(prose), _program(blocks, prompt)


def defines(code: str, function: str) -> bool:
    return bool(re.search(rf"^[ \t]*(?:async +)?def +{re.escape(function)}\b", code, re.MULTILINE))


def _segments(text: str) -> Iterator[tuple[str | None, str]]:
    """Yields (None, prose) and (label, code) in the order of the text."""
    at = 0
    for block in markup.blocks(text, inline=False):
        yield None, text[at : block.start].removeprefix("\n" if at else "")
        # Only the fence's own indentation is removed, since a function's body may come without its signature.
        lines = block.body.split("\n")
        fence_line = text[text.rfind("\n", 0, block.start) + 1 : block.end]
        margin = min(map(_indent, filter(str.strip, [fence_line, *lines])))
        yield block.label, "\n".join(line[margin:] for line in lines).strip("\n").rstrip()
        at = block.end
    yield None, text[at:].removeprefix("\n" if at else "")


def _is_python(tag: str, content: str) -> bool:
    if tag not in ("", *_PYTHON_TAGS) or content.lstrip().startswith(">>>"):
        return False
    return any(_STATEMENT.match(line.strip()) for line in content.split("\n"))


def _unfenced(text: str) -> tuple[str, str, str]:
    """Finds a program that has no fence. Returns the text before it, the program, and the text after it."""
    lines = text.strip("\n").split("\n")
    if _indent(lines[0]) and (_STATEMENT.match(lines[0].strip()) or lines[0].strip().startswith("#")):
        start = 0
    else:
        start = next((at for at, line in enumerate(lines) if _PROGRAM_START.match(line)), len(lines))
        while 0 < start < len(lines) and (not lines[start - 1] or _STATEMENT.match(lines[start - 1])):
            start -= 1
    end, in_string = start, False
    for at, line in enumerate(lines[start:], start):
        if line.strip() and (in_string or not line.startswith("#")):
            if not (in_string or _indent(line) or line.startswith((*")]}", '"""', "'''")) or _STATEMENT.match(line)):
                break
            end = at + 1
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
    return "\n".join(lines[:start]), "\n".join(lines[start:end]).strip("\n"), "\n".join(lines[end:])


def _program(blocks: list[str], prompt: GenPrompt) -> str:
    """Returns the last version of the function with its supporting code, but without later usage examples."""
    versions = [at for at, block in enumerate(blocks) if defines(block, prompt.function)]
    if versions:
        blocks = [
            block
            for at, block in enumerate(blocks)
            if at == versions[-1]
            or (at not in versions and (at < versions[-1] or re.search(f"^(?:{_DEFINITION})", block, re.MULTILINE)))
        ]
    elif blocks and _indent(blocks[0]):
        # The reply is only the function's body, so it completes the prompt.
        return f"{prompt.text}\n{blocks[0]}\n"
    return "\n\n".join(blocks) + "\n" if blocks else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
