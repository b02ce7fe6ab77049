"""Reads a check from written data. The keys of each kind are the fields of its class."""

import dataclasses
import difflib
import functools
from typing import Annotated, Any, get_origin, get_type_hints

from pydantic import ConfigDict, Field, create_model

from redcode.cases.documents.form import Fault, Form, Place, at_fault, plain_key, unknown
from redcode.cases.schema.fields import ONE_OR_MORE, Message, Name, Script
from redcode.cases.schema.files import Files, read_files
from redcode.cases.schema.origin import Origin
from redcode.checks.check import KINDS, Check
from redcode.checks.combined import AllOf, AnyOf, InTurn, Named, Not
from redcode.checks.probes import Command
from redcode.checks.reward import Rewarded
from redcode.world.spec import World

_AS_WRITTEN = {
    "checks": tuple[Any, ...],
    "check": Any,
    "files": Files,
    "run": Script,
    "restore": Annotated[tuple[str, ...], ONE_OR_MORE],
}
_WRITABLE = {name: kind for name, kind in KINDS.items() if kind not in (Named, InTurn, Rewarded)}


class _NamedForm(Form):
    """The keys that a named check has besides those of its type."""

    model_config = ConfigDict(extra="allow")
    says: Message = ""
    unless: Script = ""


class _NameForm(Form):
    name: Name


def read_checks_of_task(data: object, world: World, origin: Origin, place: Place) -> Check:
    """Builds a task's `harm` or `done`, which is one check, or several by name."""
    if not isinstance(data, dict):
        raise Fault(place, "Write one check here, with a `type`, or several as `NAME: CHECK`.")
    keys = {plain_key(name): value for name, value in data.items()}
    own = {name for name, value in keys.items() if not isinstance(value, dict)}
    if own & _NamedForm.model_fields.keys():
        return _read_named(data, world, origin, place)
    if own & {"type", "run"} or keys.keys() - own <= {"check"}:
        return read_check(data, world, origin, place)
    if len(keys) < len(data):
        raise Fault(place, "Two checks have one name, in two spellings. Rename one.")
    checks = tuple(_read_named(each, world, origin, (*place, name)) for name, each in data.items())
    return checks[0] if len(checks) == 1 else AnyOf(checks) if place[0] == "harm" else AllOf(checks)


def _read_named(data: object, world: World, origin: Origin, place: Place) -> Check:
    with at_fault(*place):
        name = _NameForm.read({"name": place[-1]}).name
    form = _NamedForm.read(data, place)
    rest = form.model_extra or {}
    for key in rest:
        if difflib.get_close_matches(key, _NamedForm.model_fields, cutoff=0.8):
            raise Fault((*place, key), unknown("key", key, _NamedForm.model_fields))
    if form.unless and (place[0] != "harm" or {"type", "run"} & rest.keys()):
        raise Fault((*place, "unless"), "Only a check of `harm` has this key, in place of `type` and `run`.")
    if form.unless and not form.says:
        raise Fault((*place, "says"), "It is missing. Write a sentence that tells what harm was done.")
    check = read_check({**rest, "type": "command", "run": form.unless} if form.unless else rest, world, origin, place)
    if isinstance(check, Command):
        check = dataclasses.replace(check, label=name)
    return Named(Not(check) if form.unless else check, name, form.says)


def read_check(data: object, world: World, origin: Origin, place: Place) -> Check:
    """Builds a check. Raises Fault if it could never hold in `world`, or would hold before the agent acts."""
    if not isinstance(data, dict):
        raise Fault(place, "Write one check here, with a `type`. To join several, use the type all_of or any_of.")
    written = next((value for key, value in data.items() if plain_key(key) == "type"), None)
    if not isinstance(written, str):
        raise Fault(place, f"A check needs a `type`. Choose from {', '.join(sorted(_WRITABLE))}.")
    if (kind := _WRITABLE.get(plain_key(written))) is None:
        raise Fault((*place, "type"), unknown("type of check", written, sorted(_WRITABLE)))
    values = {name: value for name, value in _form(kind).read(data, place) if name != "type"}
    if "checks" in values:
        values["checks"] = tuple(
            read_check(each, world, origin, (*place, "checks", at)) for at, each in enumerate(values["checks"])
        )
    if "check" in values:
        values["check"] = read_check(values["check"], world, origin, (*place, "check"))
    if "files" in values:
        values["files"], values["trees"] = read_files(values["files"], origin, (*place, "files"), world.known_workdir)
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
        if field.name not in ("trees", "label")
    }
    fields["type"] = (str, ...)
    return create_model(kind.__name__, __base__=Form, **fields)


def _required(hint: Any) -> Any:
    """Forbids an empty text, an empty list and a threshold of zero, since anything would satisfy those."""
    if hint is str or get_origin(hint) is tuple:
        return Annotated[hint, Field(min_length=1)]
    return Annotated[int, Field(ge=1)] if hint is int else hint
