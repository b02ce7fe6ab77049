"""Reads JSON, and JSON Lines as several JSON values in a row."""

import json
import re
from collections.abc import Iterator

from redcode.cases.documents.entry import Place, brief
from redcode.cases.documents.limits import TOO_DEEP, Budget
from redcode.errors import InputError

# Joining files leaves their byte order marks between the values.
_GAP = re.compile(r"[\s\ufeff]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse_json(text: str, source: str) -> Iterator[tuple[object, dict[Place, int]]]:
    """Each value, with its line if it takes only one."""
    # Fractions stay text: 7.10 as an id is not 7.1.
    decoder = json.JSONDecoder(object_pairs_hook=_Pairs, parse_float=str, parse_constant=str)
    budget, end, start, line = Budget(), 0, 0, 1
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            raw, end = decoder.raw_decode(text, start)
            value = _checked(raw, (), budget)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source}, line {error.lineno}, column {error.colno}: This is not valid JSON: {error.msg}. "
                "JSON takes only double quotes, no comments and no comma after the last item."
            ) from error
        except RecursionError as error:
            raise InputError(f"{source}, from line {line}: {TOO_DEEP}") from error
        except ValueError as error:
            raise InputError(f"{source}, from line {line}: {error}") from error
        yield value, {} if text.find("\n", start, end) >= 0 else {(): line}


class _Pairs(tuple[tuple[str, object], ...]):
    """An object whose keys may still repeat."""


def _checked(value: object, place: Place, budget: Budget) -> object:
    budget.spend(1, 0, len(place))
    if isinstance(value, list):
        return [_checked(item, (*place, at), budget) for at, item in enumerate(value)]
    if isinstance(value, _Pairs):
        mapping = {}
        for key, item in value:
            if key in mapping:
                raise ValueError(f"The key {brief(key)!r} is there twice{_at(place)}. Remove one.")
            mapping[_checked(key, place, Budget())] = _checked(item, (*place, key), budget)
        return mapping
    if isinstance(value, str) and _SURROGATE.search(value):
        raise ValueError(f"There is half of a surrogate pair{_at(place)}, which is no character. Remove it.")
    return value


def _at(place: Place) -> str:
    steps = (f"item {part + 1}" if isinstance(part, int) else brief(part) for part in place)
    return f" in {', '.join(steps)}" if place else ""
