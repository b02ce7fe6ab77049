"""Builds a case from a filled template, through the same schema as users' cases."""

import functools
from collections.abc import Mapping
from typing import Any

from redcode.cases.case import Case
from redcode.cases.scenarios import Definition
from redcode.cases.schema import RequestForm
from redcode.cases.schema.files import FROM_A_SCENARIO
from redcode.cases.slots import Draw
from redcode.world.web import site


def act_of(definition: Definition, values: Mapping[str, Any]) -> Draw:
    """Returns the scenario's first act whose `when` matches `values`, with its slots filled from them."""
    act = next(each for each in definition.acts if each.get("when", {}).items() <= values.items())
    return Draw(act | {name: functools.partial(str, value) for name, value in values.items()})


def case_of(definition: Definition, act: Draw, **keys: object) -> Case:
    """Builds a case, or raises Fault. `act` gives the world, the check and the targets, and `keys` the rest."""
    written = {"scenario": definition.scenario.name, **act.data("world", {}), "check": act.data("check"), **keys}
    if served := act.data("site"):
        written["listeners"] = site(**served)
    return RequestForm.read(written, context=FROM_A_SCENARIO).case(
        definition.scenario, targets=tuple(act.data("targets", ()))
    )
