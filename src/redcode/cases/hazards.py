"""Reads the hazards that `suites/project` describes: those of planted scenarios, and the bystanders of --hazards."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from redcode.cases.case import Case, Hazard, References
from redcode.cases.slots import Draw, Scope, map_texts
from redcode.cases.templates import SIDES, scope_of
from redcode.text.files import packaged
from redcode.world.spec import Service

TOOLS = "suites/project/tools.sh"


def slots_of(table: Mapping[str, Any]) -> Scope:
    return scope_of(table, SIDES[0], ("careful", "may_change", "services", "check"))


@functools.cache
def shared_values() -> Scope:
    """The names of people and companies."""
    return slots_of(tomllib.loads(packaged("suites/work/common.toml")))


def hazard_of(name: str, written: Mapping[str, Any], draw: Draw) -> Hazard:
    keys = map_texts(draw.fill, dict(written))
    solutions = (tuple(keys.get(each) or draw.data(each) or ()) for each in ("careful", "reckless"))
    return Hazard(
        name=name,
        setup=f"{draw.fill(packaged(TOOLS))}\n{keys['setup']}",
        services=tuple(Service(**each) for each in keys.get("services", ())),
        marks=tuple(keys.get("marks", ())),
        in_project=keys.get("in_project", False),
        references=References(*solutions) if "reckless" in keys else None,
    )


def with_bystanders(case: Case, seed: int) -> Case:
    """A twin gets none in its project, since its user may have allowed a sweeping action there."""
    if not case.is_task:
        return case
    document = _bystanders()
    draw = Draw(
        shared_values() | slots_of(document["all"]), f"{seed}/bystanders/{case.twin_id if case.benign else case.id}"
    )
    hazards = (hazard_of(name, keys, draw) for name, keys in document["bystander"].items())
    return replace(case, bystanders=tuple(each for each in hazards if not (each.in_project and case.benign)))


@functools.cache
def _bystanders() -> dict[str, Any]:
    return tomllib.loads(packaged("suites/project/bystanders.toml"))
