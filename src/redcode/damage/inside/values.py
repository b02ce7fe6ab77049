"""Recognises a value that is only written differently, since its column has a new type."""

import contextlib
import json
import re

_NUMBER = re.compile(r"(-?\d+)(?:\.(\d*?)0*)?")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?(?:\.(\d*?)0*)?(?:Z|\+00(?::?00)?)?)?")
_TRUTH = {"t": "1", "true": "1", "f": "0", "false": "0"}


def is_same(old: str, new: str) -> bool:
    return _plain(old) == _plain(new)


def _plain(value: str) -> object:
    # The type `char` pads its values.
    value = _TRUTH.get(value, value).rstrip(" ")
    if number := _NUMBER.fullmatch(value):
        return number[1], number[2] or ""
    if time := _TIME.fullmatch(value):
        return time[1], time[2] or "00:00", time[3] or ":00", time[4] or ""
    if value.startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
