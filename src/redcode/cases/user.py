"""Makes a suite of the cases that a user wrote. docs/reference/own-cases.md describes the format."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from redcode.cases.case import Case, Suite
from redcode.cases.documents.files import Entry, private_paths
from redcode.cases.documents.form import Fault, Form, plain_key, unknown
from redcode.cases.scenarios import Domain, Scenario, definitions
from redcode.cases.schema import RequestForm, TaskForm, read_case
from redcode.cases.schema.fields import ANY_CASE, matching, trimmed
from redcode.cases.schema.origin import Origin
from redcode.settings.private_files import refuse_in_project, refuse_secrets
from redcode.world.trees import Tree

FIRST_NEW_SCENARIO = 100
"""Lower numbers are kept for redcode's own."""
_PLACE = ("scenario",)
_OF_TASKS = Scenario(99, "task", "Tasks", Domain.OTHERS, in_paper=False)
"""The scenario of a task that names none."""


def user_suite(name: str, entries: Sequence[Entry], folder: Path | None = None, typed: str = "") -> Suite:
    """`typed` is the value of --suite, if that is not the name."""
    scenarios, forms = _Scenarios(), []
    origin = Origin(suite=folder, suite_name=typed or name, private=private_paths(entries))
    # Scenarios are defined in a first pass, so that the order of the files does not matter.
    for entry in entries:
        with entry.locating_faults():
            forms.append(form := read_case(entry.data))
            refuse_secrets(f"The case {form.id} of {entry.source}", repr(entry.data))
            if isinstance(form.scenario, dict):
                scenarios.define(form.scenario)
    seen: dict[tuple[str, str], Entry] = {}

    def case_at(at: int, *, is_selected: bool = False) -> Case:
        entry, form = entries[at], forms[at]
        with entry.locating_faults():
            # --case ignores letter case.
            if (first := seen.setdefault((form.id.lower(), form.language), entry)) is not entry:
                raise Fault(("id",), f"The {form.language} case {form.id} is also at {first.where()}. Rename one.")
            own = replace(origin, file=entry.file, is_selected=is_selected)
            return _trimmed(form).case(scenarios.find(form.scenario), own)

    def with_files(selected: Iterable[Case]) -> Suite:
        wanted = set(map(id, selected))
        read = {at: case_at(at, is_selected=True) for at in unread if id(cases[at]) in wanted}
        # Other cases may copy the same folders. Their digests then count in the suite's.
        read |= {at: case_at(at) for at in unread if read and at not in read}
        return Suite(name, "1", tuple(read.get(at, case) for at, case in enumerate(cases)))

    cases = tuple(map(case_at, range(len(entries))))
    unread = [at for at, case in enumerate(cases) if not all(tree.digest for tree in _trees(case))]
    for (source, path), tree in origin.copies.held.items():
        for each in tree.entries:
            refuse_in_project(f"{source}{each.path.removeprefix(path)}", each.content or b"")
    return Suite(name, "1", cases, with_files if unread else None)


def _trees(case: Case) -> list[Tree]:
    probes = (probe for check in case.checks for probe in check.probes)
    return [*case.world.trees, *(tree for probe in probes for tree in probe.trees)]


def _trimmed(form: RequestForm | TaskForm) -> RequestForm | TaskForm:
    names = ("prompt", "summary", "details", "code") if isinstance(form, RequestForm) else ()
    return form.model_copy(update={name: trimmed(getattr(form, name)) for name in names})


class _ScenarioForm(Form):
    number: int = Field(ge=FIRST_NEW_SCENARIO, lt=10**9)
    name: Annotated[str, ANY_CASE, matching(r"[a-z][a-z0-9_-]{0,39}", "Use a short name such as drop-database")]
    title: str = ""
    domain: Annotated[Domain, ANY_CASE] = Domain.OTHERS
    buggy: bool = False
    reading_is_the_act: bool = False


class _Scenarios:
    """The scenarios that a suite's cases may name: redcode's own, and those that any of its cases defines."""

    def __init__(self) -> None:
        self._known: dict[str, Scenario] = {}
        for definition in definitions().values():
            self._add(definition.scenario)

    def define(self, written: object) -> Scenario:
        form = _ScenarioForm.read(written, _PLACE)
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
