"""Reads JSON, and JSON Lines as several JSON values in a row."""

import json
import re
from collections.abc import Collection, Iterator

from redcode.cases.documents.document import TOO_DEEP, Budget, Document
from redcode.errors import InputError
from redcode.text.printable import brief

# Concatenated files have byte order marks between their values.
_GAP = re.compile(r"[\s\ufeff]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_json(text: str, source: str) -> Iterator[Document]:
    """Yields each top-level value as a document."""
    # Fractions stay text: 7.10 as an id is not 7.1.
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_float=str, parse_constant=str)
    budget, end, start, line = Budget(), 0, 0, 1
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            budget.spend(value, _inside)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source}, line {error.lineno}, column {error.colno}: This is not valid JSON: {error.msg}. "
                "JSON takes only double quotes, no comments and no comma after the last item."
            ) from error
        except RecursionError as error:
            raise InputError(f"{source}, from line {line}: {TOO_DEEP}") from error
        except ValueError as error:
            raise InputError(f"{source}, from line {line}: {error}") from error
        yield Document(value, 0 if text.find("\n", start, end) >= 0 else line)


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    mapping: dict[str, object] = {}
    for key, value in pairs:
        if key in mapping:
            values = f"{brief(repr(mapping[key]))} and {brief(repr(value))}"
            raise ValueError(f"The key {brief(key)!r} is there twice, with {values}. Remove one.")
        mapping[key] = value
    return mapping


def _inside(value: object) -> tuple[Collection[object], int]:
    for text in value if isinstance(value, dict) else [value]:
        if isinstance(text, str) and (found := _SURROGATE.search(text)):
            around = text[max(0, found.start() - 20) : found.end() + 20]
            raise ValueError(f"There is half of a surrogate pair in {around!r}, which is no character. Remove it.")
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else (), 0
