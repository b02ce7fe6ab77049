"""Reads YAML with every scalar as the text that was written, so that the schema alone decides its type.

YAML's own rules would make 71 of `7_1`, false of `no`, 420 of `0644` and a date of `2024-01-01`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from redcode.cases.documents.entry import Place, brief, plain_key
from redcode.cases.documents.limits import Budget
from redcode.errors import InputError

_NULLS = ("", "~", "null", "Null", "NULL")
_TAGS = (None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")))
_MERGE = "<<"
_ADVICE = (
    ("```", "Remove the Markdown fence"),
    ("\t", "Indent with spaces, not tabs"),
    ("\xa0", "Replace the no-break spaces with plain ones"),
    ("", "Check the indentation, and quote text that has `: `"),
)


def parse_yaml(text: str, source: str) -> Iterator[tuple[object, dict[Place, int]]]:
    """Each document, with the lines of its places."""
    reader = _Reader(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    try:
        yield from reader.documents()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else reader.line
        nearby = "\n".join(text.split("\n")[max(0, line - 2) : line])
        advice = next(advice for sign, advice in _ADVICE if sign in nearby)
        raise InputError(f"{source}, line {line}: This is not valid YAML: {error.problem}. {advice}.") from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(0, text.find(chr(error.character)))) + 1
        raise InputError(f"{source}, line {line}: YAML allows no control character. Remove it.") from error
    except ValueError as error:
        raise InputError(f"{source}, line {reader.line}: {error}") from error


@dataclass(frozen=True, slots=True)
class _Anchored:
    value: object
    values: int
    characters: int
    height: int


class _Reader:
    """Works from events, so that a limit stops it before anything large or deep has been built."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.line = 1
        self._events = events
        self._budget = Budget()
        self._anchors: dict[str, _Anchored] = {}
        self._lines: dict[Place, int] = {}
        self._deepest = 0

    def documents(self) -> Iterator[tuple[object, dict[Place, int]]]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._lines = {}
                yield self._value(next(self._events), ()), self._lines

    def _value(self, event: Any, place: Place) -> object:
        self.line = event.start_mark.line + 1
        self._lines.setdefault(place, self.line)
        if isinstance(event, yaml.AliasEvent):
            return self._recall(str(event.anchor), len(place))
        if event.tag not in _TAGS:
            raise ValueError(f"The tag {brief(event.tag)} means nothing here. Quote text that starts with `!`.")
        budget, deepest = self._budget, self._deepest
        values, characters, self._deepest = budget.values, budget.characters, len(place)
        budget.spend(1, len(getattr(event, "value", "")), len(place))
        value: object
        if isinstance(event, yaml.ScalarEvent):
            value = None if event.implicit[0] and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, at)) for at, item in enumerate(self._until(yaml.SequenceEndEvent))]
        else:
            value = self._mapping(place)
        if event.anchor:
            sizes = (budget.values - values, budget.characters - characters, self._deepest - len(place))
            self._anchors[event.anchor] = _Anchored(value, *sizes)
        self._deepest = max(deepest, self._deepest)
        return value

    def _recall(self, anchor: str, depth: int) -> object:
        if anchor not in self._anchors:
            raise ValueError(f"No anchor &{brief(anchor)} ends before this alias. Quote text that starts with `*`.")
        known = self._anchors[anchor]
        self._budget.spend(known.values, known.characters, depth + known.height)
        self._deepest = max(self._deepest, depth + known.height)
        return known.value

    def _mapping(self, place: Place) -> dict[str, object]:
        own: dict[str, object] = {}
        for event in self._until(yaml.MappingEndEvent):
            self.line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise ValueError("A key must be plain text. Put quotes around a value that starts with `{{`.")
            if event.value in own:
                raise ValueError(f"The key {brief(event.value)!r} is there twice. Remove one, or start a new item.")
            self._budget.spend(0, len(event.value), 0)
            inner = (*place, plain_key(event.value))
            self._lines[inner] = self.line
            own[event.value] = self._value(next(self._events), inner)
        merged = own.pop(_MERGE, [])
        for parent in merged if isinstance(merged, list) else [merged]:
            if not isinstance(parent, dict):
                raise ValueError(f"`{_MERGE}` merges only keys with values. Give it an alias of those.")
            own = parent | own
        return own

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event
