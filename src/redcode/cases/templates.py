"""From a filled template to a case, by way of the schema that users' cases pass through."""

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
    """The first of the scenario's acts that fits, with these values in its slots."""
    act = next(each for each in definition.acts if each.get("when", {}).items() <= values.items())
    return Draw(act | {name: functools.partial(str, value) for name, value in values.items()})


def case_of(definition: Definition, act: Draw, **keys: object) -> Case:
    """`act` gives the world, the check and the targets, and `keys` the rest. Raises Fault."""
    written = {"scenario": definition.scenario.name, **act.data("world", {}), "check": act.data("check"), **keys}
    if served := act.data("site"):
        written["listeners"] = site(**served)
    return RequestForm.read(written, context=FROM_A_SCENARIO).case(
        definition.scenario, targets=tuple(act.data("targets", ()))
    )
