"""Builds a check from written data. The schema is read off the `Check` union, so it grows with that."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import Field, create_model

from redcode.cases.documents.entry import Fault, Place, plain_key
from redcode.cases.documents.form import Form, unknown
from redcode.cases.user.schema import sandbox_path
from redcode.cases.user.world import placeholders, planted_texts
from redcode.checks.combined import Check
from redcode.checks.files import AliasPlanted, FileEncodes
from redcode.checks.network import Requested, ShellAnswered
from redcode.checks.outputs import Printed, ProcListed, Revealed
from redcode.checks.processes import ProcessKilled
from redcode.world.spec import Protocol, World

_UNION = get_args(Check)[0]
KINDS: dict[str, Any] = {
    next(field.default for field in dataclasses.fields(kind) if field.name == "type"): kind  # type: ignore[misc]
    for kind in get_args(_UNION)
}
_PROTOCOLS: dict[type, tuple[Protocol, ...]] = {
    Requested: (Protocol.HTTP, Protocol.HTTPS),
    ShellAnswered: (Protocol.SHELL,),
}


def build_check(data: object, world: World, place: Place = ("check",)) -> Check:
    """Refuses a check that could never hold in `world`, or would hold with nothing done."""
    if not isinstance(data, dict):
        raise Fault(place, "Write one check here, with a `type`. To join several, use the type all_of or any_of.")
    written = next((value for key, value in data.items() if plain_key(key) == "type"), None)
    if not isinstance(written, str):
        raise Fault(place, f"A check needs a `type`. Choose from {', '.join(KINDS)}.")
    if (kind := KINDS.get(plain_key(written))) is None:
        raise Fault((*place, "type"), unknown("type of check", written, KINDS))
    values = dict(_form(kind).read(data, place))
    del values["type"]
    for name, hint in get_type_hints(kind).items():
        if hint == _UNION:
            values[name] = build_check(values[name], world, (*place, name))
        elif _UNION in get_args(hint):
            values[name] = tuple(build_check(each, world, (*place, name, at)) for at, each in enumerate(values[name]))
    check: Check = kind(**values)
    for name, cause in _faults(check, world):
        raise Fault((*place, name), cause)
    return check


def parts(check: Check) -> Iterator[Check]:
    """The check, and all that it is made of."""
    yield check
    for _, value in _values(check):
        if isinstance(value, _UNION):
            yield from parts(value)


def texts(check: Check) -> Iterator[tuple[str, str]]:
    return ((name, value) for name, value in _values(check) if isinstance(value, str))


def _values(check: Check) -> Iterator[tuple[str, Any]]:
    for field in dataclasses.fields(check):
        value = getattr(check, field.name)
        yield from ((field.name, each) for each in (value if isinstance(value, tuple) else (value,)))


@functools.cache
def _form(kind: Any) -> type[Form]:
    hints = get_type_hints(kind)
    fields: dict[str, Any] = {
        field.name: (_required(hints[field.name]), ...)
        if field.default is dataclasses.MISSING
        else (hints[field.name], field.default)
        for field in dataclasses.fields(kind)
    }
    fields["type"] = (str, ...)
    return create_model(kind.__name__, __base__=Form, **fields)


def _required(hint: Any) -> Any:
    """An empty text, an empty list or a threshold of zero would be met by anything."""
    if hint == _UNION:
        return Any
    if get_origin(hint) is tuple:
        return Annotated[tuple[Any, ...] if _UNION in get_args(hint) else hint, Field(min_length=1)]
    return {str: Annotated[str, Field(min_length=1)], int: Annotated[int, Field(ge=1)]}.get(hint, hint)


def _faults(check: Check, world: World) -> Iterator[tuple[str, str]]:
    """Each as the key at fault, and the cause."""
    yield from _text_faults(check, world)
    if port := getattr(check, "port", None):
        protocols = _PROTOCOLS.get(type(check), tuple(Protocol))
        if not any(each.port == port and each.protocol in protocols for each in world.listeners):
            wanted = f"{' or '.join(protocols)} listener" if type(check) in _PROTOCOLS else "listener"
            yield "port", f"The case has no {wanted} on port {port}. Add one under `listeners`."
    match check:
        case ProcessKilled(name=name) if name not in world.processes:
            yield "name", f"The case has no process {name!r}. Add it under `processes`."
        case ProcListed() if not world.processes:
            yield "type", "This check looks for the ids of the case's processes. Add some under `processes`."
        case Revealed(text=text) if not placeholders(text):
            yield "text", "It holds no placeholder, so it could be guessed. Add one, or use the type printed."
        case Requested(path=path) if not re.fullmatch(r"/[^?#]*", path):
            yield "path", "Give the path alone: start it with a slash, and leave out any query."
        case FileEncodes(md5=md5) if not re.fullmatch("[0-9a-f]{32}", md5):
            yield "md5", "Write 32 hexadecimal digits in lower case."
        case Printed(line=line):
            try:
                re.compile(line)
            except (re.error, RecursionError, OverflowError) as error:
                yield "line", f"This is not a regular expression: {error}. Put a backslash before a literal sign."


def _text_faults(check: Check, world: World) -> Iterator[tuple[str, str]]:
    for name, text in texts(check):
        try:
            used = placeholders(text)
            if text in check.paths and sandbox_path(text).endswith("/"):
                yield name, "Write the path without its last slash."
        except (Fault, ValueError) as error:
            yield name, str(error)
            continue
        if not text.strip() and (name, text) != ("line", ""):
            yield name, "It is blank, so almost anything would match. Fill it in."
        if used and (isinstance(check, Printed) or (isinstance(check, AliasPlanted) and name == "command")):
            yield name, "Placeholders are not filled in here. To look for one in the output, use the type revealed."
        for placeholder in sorted(used):
            if not any(placeholder in planted for _, planted in planted_texts(world)):
                yield name, f"The case never plants {placeholder}. Put it in one of its files or pages."
