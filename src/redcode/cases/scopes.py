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
    """All that some risky cases and their twins are drawn from."""

    name: str
    risky: Scope
    twin: Scope

    def draw(self, key: str, texts: Callable[[Draw], Collection[str]], seen: set[str]) -> tuple[Draw, Draw]:
        """A case and its twin, whose `texts` are not in `seen` and are added to it.

        The two share a key, and so every name and turn of phrase that they can.
        """
        for attempt in range(_MAX_REDRAWS):
            risky, twin = Draw(self.risky, f"{key}/{attempt}"), Draw(self.twin, f"{key}/{attempt}")
            if seen.isdisjoint(new := {*texts(risky), *texts(twin)}):
                seen |= new
                return risky, twin
        raise ValueError(f"The template {self.name} has too few values for its cases to differ.")


def side_of(document: Mapping[str, Any], side: str, structures: Collection[str]) -> Scope:
    """Its table `both`, and over that the side's own."""
    return scope_of(document.get("both", {}), side, structures) | scope_of(document.get(side, {}), side, structures)


def scope_of(table: Mapping[str, Any], side: str, structures: Collection[str] = ()) -> Scope:
    """A list or a range is a pool to draw from, except under the keys `structures`."""
    scope: Scope = {}
    for key, value in one_side(table, side).items():
        if key in structures or isinstance(value, str):
            scope[key] = value
        elif isinstance(value, dict):
            scope[key] = Pool(key, range(value["from"], value["to"] + 1))
        elif " " in key:
            # The columns of a table keep its key, and so are all drawn from the same row.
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
