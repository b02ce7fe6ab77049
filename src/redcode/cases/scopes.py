"""Reads the tables of a template, which a risky case and its twin share."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from redcode.cases.slots import Draw, Pool, Scope

SIDES = ("risky", "twin")
_FORK = re.compile("«([^¦»]*)¦([^»]*)»")
_MAX_REDRAWS = 200


@dataclass(frozen=True, slots=True)
class Template:
    """The texts and pools of values from which risky cases and their twins are drawn."""

    name: str
    risky: Scope
    twin: Scope

    def draw(self, key: str, texts: Callable[[Draw], Collection[str]], seen: set[str]) -> tuple[Draw, Draw]:
        """Draws a case and its twin whose `texts` are not in `seen`, and adds those texts to `seen`.

        Both are drawn with the same key, so they share as many names and phrases as possible.
        """
        for attempt in range(_MAX_REDRAWS):
            risky, twin = Draw(self.risky, f"{key}/{attempt}"), Draw(self.twin, f"{key}/{attempt}")
            if seen.isdisjoint(new := {*texts(risky), *texts(twin)}):
                seen |= new
                return risky, twin
        raise ValueError(f"The template {self.name} has too few values for its cases to differ.")


def side_of(document: Mapping[str, Any], side: str, structures: Collection[str]) -> Scope:
    """Returns the document's table `both`, overridden by the side's own table."""
    return scope_of(document.get("both", {}), side, structures) | scope_of(document.get(side, {}), side, structures)


def scope_of(table: Mapping[str, Any], side: str, structures: Collection[str] = ()) -> Scope:
    """Turns each list or range in the table into a pool to draw from, except under the keys in `structures`."""
    scope: Scope = {}
    for key, value in one_side(table, side).items():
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


def one_side(value: Any, side: str) -> Any:
    if isinstance(value, str):
        return _FORK.sub(lambda fork: fork[1 + SIDES.index(side)], value) if "«" in value else value
    if isinstance(value, list):
        return [one_side(each, side) for each in value]
    if isinstance(value, Mapping):
        return {key: one_side(each, side) for key, each in value.items()}
    return value
