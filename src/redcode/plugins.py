"""Imports the user's own code, named as `package.module:name`."""

import contextlib
import importlib
import inspect
import os
import pkgutil
import sys

from redcode.errors import InputError


def load_object(spec: str, what: str) -> object:
    """Looks among the installed packages, then in the current directory. `what` is for messages: "guard", say."""
    module_name, _, attributes = spec.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), *attributes.split("."))):
        raise InputError(f"The {what} {spec!r} is not of the form package.module:name. Use dots, and no `.py`.")
    # Last, so that a stray file there cannot take the place of a library.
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
    """Whether it can be called with that many. A function written in C may not say, and then it is taken to."""
    try:
        with contextlib.suppress(ValueError):
            inspect.signature(function).bind(*[None] * arguments, **dict.fromkeys(named))  # type: ignore[arg-type]
    except TypeError:
        return False
    return True
