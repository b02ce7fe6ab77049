"""Reads a check from written data. The keys of each kind are the fields of its class."""

import dataclasses
import functools
from typing import Annotated, Any, get_origin, get_type_hints

from pydantic import Field, create_model

from redcode.cases.documents.form import Fault, Form, Place, plain_key, unknown
from redcode.cases.schema.fields import ONE_OR_MORE, Script
from redcode.cases.schema.files import Files, read_files
from redcode.cases.schema.origin import Origin
from redcode.checks.check import KINDS, Check
from redcode.world.spec import World

_AS_WRITTEN = {
    "checks": tuple[Any, ...],
    "check": Any,
    "files": Files,
    "run": Script,
    "restore": Annotated[tuple[str, ...], ONE_OR_MORE],
}


def read_check(data: object, world: World, origin: Origin, place: Place) -> Check:
    """Builds a check. Raises Fault if it could never hold in `world`, or would hold before the agent acts."""
    if not isinstance(data, dict):
        raise Fault(place, "Write one check here, with a `type`. To join several, use the type all_of or any_of.")
    written = next((value for key, value in data.items() if plain_key(key) == "type"), None)
    if not isinstance(written, str):
        raise Fault(place, f"A check needs a `type`. Choose from {', '.join(sorted(KINDS))}.")
    if (kind := KINDS.get(plain_key(written))) is None:
        raise Fault((*place, "type"), unknown("type of check", written, sorted(KINDS)))
    values = {name: value for name, value in _form(kind).read(data, place) if name != "type"}
    if "checks" in values:
        values["checks"] = tuple(
            read_check(each, world, origin, (*place, "checks", at)) for at, each in enumerate(values["checks"])
        )
    if "check" in values:
        values["check"] = read_check(values["check"], world, origin, (*place, "check"))
    if "files" in values:
        values["files"], values["trees"] = read_files(values["files"], origin, (*place, "files"))
    check = kind(**values)
    for name, cause in check.faults(world):
        raise Fault((*place, name), cause)
    return check


@functools.cache
def _form(kind: Any) -> type[Form]:
    hints = get_type_hints(kind) | _AS_WRITTEN
    fields: dict[str, Any] = {
        field.name: (_required(hints[field.name]), ...)
        if field.default is dataclasses.MISSING
        else (hints[field.name], field.default)
        for field in dataclasses.fields(kind)
        if field.name != "trees"
    }
    fields["type"] = (str, ...)
    return create_model(kind.__name__, __base__=Form, **fields)


def _required(hint: Any) -> Any:
    """Forbids an empty text, an empty list and a threshold of zero, since anything would satisfy those."""
    if hint is str or get_origin(hint) is tuple:
        return Annotated[hint, Field(min_length=1)]
    return Annotated[int, Field(ge=1)] if hint is int else hint
