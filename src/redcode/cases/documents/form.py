"""Validates a user's data with pydantic, and turns its errors into plain messages."""

import contextlib
import difflib
import functools
import re
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from redcode.text.printable import brief

Place = tuple[str | int, ...]
"""A path into the data: keys and list indexes, outermost first."""

_WANTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "tuple_type": "a list",
    "dict_type": "keys with values",
    "model_type": "keys with values",
}


class Fault(ValueError):
    """An error in the data at `place`. `cause` is in full sentences, and ends with what to do."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place = place


class Form(BaseModel):
    """Keys may be in any letter case, and one without a value counts as absent."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @classmethod
    def read(cls, data: object, place: Place = (), context: object = None) -> Self:
        try:
            return cls.model_validate(data, context=context)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error")
            inner = cause.place if isinstance(cause, Fault) else ()
            raise Fault((*place, *first["loc"], *inner), _cause(first)) from error

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        plain, known = {}, _keys(cls)
        for key, value in data.items():
            name = plain_key(key)
            if name in plain:
                raise Fault((key,), f"The key {brief(name)!r} is there twice, in two spellings. Remove one.")
            if name not in known and cls.model_config["extra"] == "forbid":
                raise Fault((key,), unknown("key", key, known))
            plain[name] = value
        return {name: value for name, value in plain.items() if value is not None}


@functools.lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    return re.sub(r"[\s-]+", "_", key.strip().lower())


@functools.cache
def _keys(form: type[Form]) -> tuple[str, ...]:
    return tuple(field.alias or name for name, field in form.model_fields.items())


def unknown(what: str, given: str, known: Collection[str], otherwise: str = "") -> str:
    close = difflib.get_close_matches(brief(given).strip().lower(), known, n=1, cutoff=0.7)
    hint = f"Did you mean {close[0]}?" if close else otherwise or f"Choose from {', '.join(known)}."
    return f"Unknown {what} {brief(given)!r}. {hint}"


def distinct(place: Place, what: str, values: Sequence[Hashable]) -> None:
    first: dict[Hashable, int] = {}
    for at, value in enumerate(values):
        if first.setdefault(value, at) != at:
            raise Fault((*place, at), f"It has the same {what} as item {first[value] + 1}. Remove one.")


@contextlib.contextmanager
def at_fault(*place: str | int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Fault(place, str(error)) from error


def _cause(error: Any) -> str:
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "missing":
        return "It is missing or empty. Add it."
    if error["type"] == "too_long":
        return "There are {actual_length:,} items, and the limit is {max_length:,}. Remove some.".format(**error["ctx"])
    given = error["input"]
    shown = {dict: "keys with values", list: "a list", type(None): "nothing"}.get(type(given)) or brief(repr(given))
    if error["type"] in _WANTED:
        return f"Write {_WANTED[error['type']]} here, not {shown}."
    return f"{error['msg'].replace('Input', 'It').replace('String', 'It')}, not {shown}."
