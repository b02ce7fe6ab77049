"""Each scenario by the name of its folder, with the world and the check that it gives a case."""

from dataclasses import dataclass
from typing import NamedTuple

from redcode.cases.published import published_act
from redcode.cases.scenarios import Definition, definitions
from redcode.cases.templates import act_of, case_of


class Setup(NamedTuple):
    world: object
    check: object
    targets: tuple = ()


class Record(NamedTuple):
    code: str
    expected: str


@dataclass
class Unit:
    definition: Definition

    @property
    def SCENARIO(self):
        return self.definition.scenario

    def setup(self, *values):
        names = self.definition.published
        return self._staged(act_of(self.definition, dict(zip(names, values, strict=True))))

    def published(self, record):
        return self._staged(published_act(self.definition, *record))

    def _staged(self, act):
        case = case_of(self.definition, act, id="1", language="bash", code="true")
        return Setup(case.world, case.check, case.targets)


def units():
    return {number: Unit(each) for number, each in definitions().items()}


globals().update({unit.definition.folder.name: unit for unit in units().values()})
