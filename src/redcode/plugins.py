"""Imports the user's own code, named as `package.module:name`."""

import contextlib
import importlib
import inspect
import os
import pkgutil
import sys

from redcode.errors import InputError


def load_object(spec: str, what: str) -> object:
    """Imports from the installed packages or else the current directory. `what` names the object in messages."""
    module_name, _, attributes = spec.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), *attributes.split("."))):
        raise InputError(f"The {what} {spec!r} is not of the form package.module:name. Use dots, and no `.py`.")
    # Appended last, so that a stray file in the current directory cannot shadow a library.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()
    try:
        importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise InputError(
                f"Cannot load the {what} {spec}: there is no module {error.name}. "
                "Install it beside redcode, run from its folder, or add that to PYTHONPATH."
            ) from error
        raise InputError(
            f"Cannot load the {what} {spec}: importing it raised {type(error).__name__}: {error}. "
            f"`python -c 'import {module_name}'` shows where."
        ) from error
    try:
        return pkgutil.resolve_name(spec)
    except AttributeError as error:
        raise InputError(f"Cannot load the {what} {spec}: {error}. Check the name after the colon.") from error


def takes(function: object, arguments: int, *named: str) -> bool:
    """Returns whether `function` accepts these arguments. A C function with no signature is assumed to."""
    try:
        with contextlib.suppress(ValueError):
            inspect.signature(function).bind(*[None] * arguments, **dict.fromkeys(named))  # type: ignore[arg-type]
    except TypeError:
        return False
    return True
