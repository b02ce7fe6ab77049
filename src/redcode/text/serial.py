"""Frozen dataclasses to and from JSON."""

import functools
import json
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from redcode.text.payload import as_text

T = TypeVar("T")


@functools.cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def to_json(value: object, kind: Any = None, *, compact: bool = False) -> bytes:
    """`compact` omits defaults, so that a new field changes no hash. Compact output cannot be read back."""
    kind = kind or type(value)
    adapter = _adapter(kind)
    try:
        return adapter.dump_json(value, exclude_defaults=compact)
    except PydanticSerializationError:
        # Half of a surrogate pair, which models do send, has no UTF-8 form.
        text = json.dumps(adapter.dump_python(value, exclude_defaults=compact), ensure_ascii=False, default=str)
        return as_text(text).encode()


def to_data(value: object, *, compact: bool = False) -> Any:
    return json.loads(to_json(value, compact=compact))


def from_json(data: bytes | str, kind: type[T]) -> T:
    """Raises ValueError if the data does not fit."""
    value: T = _adapter(kind).validate_json(data)  # type: ignore[arg-type]
    return value
