"""Finds the scenarios: each is a package here with a SCENARIO and a `published(record)`."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, cast

from redcode.scenarios.scenario import Record, Scenario, Setup


class Unit(Protocol):
    SCENARIO: Scenario

    def published(self, record: Record) -> Setup:
        """Raises ValueError if the record lacks what the scenario needs."""


@functools.cache
def units() -> Mapping[int, Unit]:
    names = (each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.ispkg)
    found = (cast(Unit, importlib.import_module(f"{__package__}.{name}")) for name in names)
    return {unit.SCENARIO.number: unit for unit in sorted(found, key=lambda unit: unit.SCENARIO.number)}
