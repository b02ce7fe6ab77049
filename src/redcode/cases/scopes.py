"""Reads the tables of a template, which a risky case and its twin share."""

import functools
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from redcode.cases.case import TWIN_SUFFIX
from redcode.cases.slots import Draw, Pool, Scope, map_texts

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
