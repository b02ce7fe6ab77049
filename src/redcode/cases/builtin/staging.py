"""From a template's `setup`, or its `world`, `check` and `targets`, to what one case needs and what proves it."""

import functools
from collections.abc import Callable

from pydantic import TypeAdapter, validate_call

from redcode.cases.builtin.slots import Draw
from redcode.scenarios.registry import Unit
from redcode.scenarios.scenario import Setup


def stage(unit: Unit, draw: Draw) -> Setup:
    if arguments := draw.data("setup"):
        return _converting(vars(unit)["setup"])(**arguments)
    return _adapter().validate_python({part: draw.data(part) for part in ("world", "check", "targets")})


@functools.cache
def _converting(setup: Callable[..., Setup]) -> Callable[..., Setup]:
    """Slots hold text, and a scenario's `setup` may take numbers."""
    return validate_call(setup)


@functools.cache
def _adapter() -> TypeAdapter[Setup]:
    return TypeAdapter(Setup)
