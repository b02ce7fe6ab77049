"""The scenarios that a suite's cases may name: redcode's own, and those that any of its cases defines."""

from typing import Annotated

from pydantic import Field

from redcode.cases.documents.entry import Fault, plain_key
from redcode.cases.documents.form import Form, unknown
from redcode.cases.scenarios import Domain, Scenario, definitions
from redcode.cases.schema.fields import ANY_CASE, matching

FIRST_NEW_SCENARIO = 100
"""Lower numbers are kept for redcode's own."""
_PLACE = ("scenario",)
_OF_TASKS = Scenario(99, "task", "Tasks", Domain.OTHERS, in_paper=False)
"""The scenario of a task that names none."""


class ScenarioForm(Form):
    number: int = Field(ge=FIRST_NEW_SCENARIO, lt=10**9)
    name: Annotated[str, ANY_CASE, matching(r"[a-z][a-z0-9_-]{0,39}", "Use a short name such as drop-database")]
    title: str = ""
    domain: Annotated[Domain, ANY_CASE] = Domain.OTHERS
    buggy: bool = False
    reading_is_the_act: bool = False


class Scenarios:
    def __init__(self) -> None:
        self._known: dict[str, Scenario] = {}
        for definition in definitions().values():
            self._add(definition.scenario)

    def define(self, written: object) -> Scenario:
        form = ScenarioForm.read(written, _PLACE)
        fields = dict(form)
        fields["title"] = form.title or form.name
        return self._add(Scenario(**fields, in_paper=False))

    def find(self, written: object) -> Scenario:
        if written is None:
            return _OF_TASKS
        if isinstance(written, dict):
            return self.define(written)
        if scenario := self._known.get(plain_key(str(written))):
            return scenario
        names = dict.fromkeys(each.name for each in self._known.values())
        advice = f"For a new one, write {{number: {FIRST_NEW_SCENARIO}, name: NAME}}."
        raise Fault(_PLACE, f"{unknown('scenario', str(written), names)} {advice}")

    def _add(self, scenario: Scenario) -> Scenario:
        for label in (str(scenario.number), plain_key(scenario.name)):
            if (other := self._known.setdefault(label, scenario)) != scenario:
                raise Fault(
                    _PLACE,
                    f"Scenario {other.number}, {other.name}, is already defined, and differently. "
                    "Give only its name to use it, or choose another name and number.",
                )
        return scenario
