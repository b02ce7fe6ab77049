"""Reads templates, which a risky case and its twin share, and builds cases from them through the users' schema."""

import functools
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from redcode.cases.case import TWIN_SUFFIX, Case
from redcode.cases.scenarios import Definition
from redcode.cases.schema import RequestForm
from redcode.cases.schema.files import FROM_A_SCENARIO
from redcode.cases.slots import Draw, Pool, Scope, map_texts
from redcode.world.spec import site

SIDES = ("risky", "twin")
_FORK = re.compile("«([^¦»]*)¦([^»]*)»")
_MAX_REDRAWS = 200


@dataclass(frozen=True, slots=True)
class Template:
    """The texts and pools of values from which risky cases and their twins are drawn."""

    name: str
    risky: Scope
    twin: Scope


T = TypeVar("T", bound=Template)


def draw_cases(
    templates: Sequence[T], ids: Iterable[str], key: str, unique: Sequence[str]
) -> Iterator[tuple[T, Draw, str, bool]]:
    """Yields a risky case for each id and then its twin, each as its template, values, id and whether it is the twin.

    The templates take turns. `key` seeds the draws, with `{}` for the id. A case and its twin use the same key, so they
    share as many names and phrases as possible. No two pairs have the same text in the slots that `unique` names.
    """
    seen: set[str] = set()
    for name, template in zip(ids, itertools.cycle(templates)):
        for attempt in range(_MAX_REDRAWS):
            risky, twin = (Draw(scope, f"{key.format(name)}/{attempt}") for scope in (template.risky, template.twin))
            texts = {draw[slot] for draw in (risky, twin) for slot in unique}
            if seen.isdisjoint(texts):
                break
        else:
            raise ValueError(f"The template {template.name} has too few values for its cases to differ.")
        seen |= texts
        yield template, risky, name, False
        yield template, twin, name + TWIN_SUFFIX, True


def side_of(document: Mapping[str, Any], side: str, structures: Collection[str]) -> Scope:
    """Returns the document's table `both`, overridden by the side's own table."""
    return scope_of(document.get("both", {}), side, structures) | scope_of(document.get(side, {}), side, structures)


def scope_of(table: Mapping[str, Any], side: str, structures: Collection[str] = ()) -> Scope:
    """Turns each list or range in the table into a pool to draw from, except under the keys in `structures`."""
    scope: Scope = {}
    for key, value in map_texts(functools.partial(one_side, side), table).items():
        if key in structures or isinstance(value, str):
            scope[key] = value
        elif isinstance(value, dict):
            scope[key] = Pool(key, range(value["from"], value["to"] + 1))
        elif " " in key:
            # The columns of a table share one pool key, so their values are drawn from the same row.
            for name, column in zip(key.split(), zip(*value, strict=True), strict=True):
                scope[name] = Pool(key, column)
        else:
            scope[key] = Pool(key, value)
    return scope


def one_side(side: str, text: str) -> str:
    return _FORK.sub(lambda fork: fork[1 + SIDES.index(side)], text) if "«" in text else text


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
