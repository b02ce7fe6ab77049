"""Edits JSON as text, so that a user's comments and layout stay as they are."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:[^"\\]|\\.)*+"|[][{}:,]|[^][{}:,\s"/]+)', re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Value:
    start: int
    end: int
    members: dict[str | int, "_Value"]


def with_value(text: str, path: Sequence[str | int], value: object, *, after: str | None = None) -> str:
    """Sets the value at `path` in valid JSON, which may have comments. The index -1 adds an item to a list.

    A new member goes last, or behind the member `after`. With "" for that, it goes first.
    """
    text = text if text.strip() else "{}\n"
    tokens = (each for each in _TOKEN.finditer(text) if each[1])
    node, rest = _read(next(tokens), tokens), list(path)
    while rest and rest[0] in node.members:
        node = node.members[rest.pop(0)]
    after = after if len(rest) == 1 else None
    is_container = bool(rest) and text[node.start] == ("[" if rest[0] == -1 else "{")
    for key in reversed(rest[is_container:]):
        value = [value] if key == -1 else {key: value}
    step = found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else "  "
    margin = _margin(text, node.start)
    if not is_container:
        return text[: node.start] + _written(value, step, margin) + text[node.end :]
    inner = "".join([_margin(text, each.start) for each in node.members.values()][:1])
    inner = inner if len(inner) > len(margin) else margin + step
    member = f"\n{inner}{'' if rest[0] == -1 else f'{json.dumps(rest[0])}: '}{_written(value, step, inner)}"
    if not node.members:
        return f"{text[: node.end - 1].rstrip()}{member}\n{margin}{text[node.end - 1 :]}"
    if after == "":
        return f"{text[: node.start + 1]}{member},{text[node.start + 1 :]}"
    end = node.members.get(after or "", list(node.members.values())[-1]).end
    return f"{text[:end]},{member}{text[end:]}"


def _read(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Value:
    members: dict[str | int, _Value] = {}
    last = first
    while first[1] in "[{" and (last := next(tokens))[1] not in "]}":
        if last[1] != "," and first[1] == "[":
            members[len(members)] = _read(last, tokens)
        elif last[1] != ",":
            next(tokens)
            members[json.loads(last[1])] = _read(next(tokens), tokens)
    return _Value(first.start(), last.end(), members)


def _margin(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _written(value: object, step: str, margin: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{margin}")
