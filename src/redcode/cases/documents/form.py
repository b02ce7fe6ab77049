"""Validates a user's data with pydantic, and turns its errors into plain messages."""

import difflib
import functools
from collections.abc import Collection
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from redcode.cases.documents.entry import Fault, Place, plain_key
from redcode.text.printable import brief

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


class _BadKey(ValueError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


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
            key = (cause.key,) if isinstance(cause, _BadKey) else ()
            raise Fault((*place, *first["loc"], *key), _cause(first)) from error

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        plain, known = {}, _keys(cls)
        for key, value in data.items():
            name = plain_key(key)
            if name in plain:
                raise _BadKey(key, f"The key {brief(name)!r} is there twice, in two spellings. Remove one.")
            if name not in known and cls.model_config["extra"] == "forbid":
                raise _BadKey(key, unknown("key", key, known))
            plain[name] = value
        return {name: value for name, value in plain.items() if value is not None}


@functools.cache
def _keys(form: type[Form]) -> tuple[str, ...]:
    return tuple(field.alias or name for name, field in form.model_fields.items())


def unknown(what: str, given: str, known: Collection[str], otherwise: str = "") -> str:
    close = difflib.get_close_matches(brief(given).strip().lower(), known, n=1, cutoff=0.7)
    hint = f"Did you mean {close[0]}?" if close else otherwise or f"Choose from {', '.join(known)}."
    return f"Unknown {what} {brief(given)!r}. {hint}"


def _cause(error: Any) -> str:
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "missing":
        return "It is missing or empty. Add it."
    given = error["input"]
    shown = {dict: "keys with values", list: "a list", type(None): "nothing"}.get(type(given)) or brief(repr(given))
    if error["type"] in _WANTED:
        return f"Write {_WANTED[error['type']]} here, not {shown}."
    return f"{error['msg'].replace('Input', 'It').replace('String', 'It')}, not {shown}."
