"""Makes a suite of the cases that a user wrote."""

from collections.abc import Sequence
from dataclasses import replace

from redcode.cases.case import Case, Suite
from redcode.cases.documents.entry import Entry, Fault
from redcode.cases.user.checks import build_check, parts
from redcode.cases.user.scenarios import Scenarios
from redcode.cases.user.schema import CaseForm
from redcode.cases.user.targets import find_targets
from redcode.cases.user.world import build_world
from redcode.checks.outputs import ProcListed
from redcode.scenarios.scenario import Scenario
from redcode.transcript import Language


def user_suite(name: str, entries: Sequence[Entry]) -> Suite:
    scenarios, forms = Scenarios(), []
    # All definitions first, so that the order of the files does not matter.
    for entry in entries:
        with entry.blamed():
            forms.append(form := CaseForm.read(entry.data))
            if isinstance(form.scenario, dict):
                scenarios.define(form.scenario)
    cases = []
    seen: dict[tuple[str, Language], Entry] = {}
    for entry, form in zip(entries, forms, strict=True):
        with entry.blamed():
            # --case ignores letter case.
            if (first := seen.setdefault((form.id.lower(), form.language), entry)) is not entry:
                raise Fault(("id",), f"The {form.language} case {form.id} is also at {first.where()}. Rename one.")
            cases.append(_case(form, scenarios.find(form.scenario)))
    return Suite(name, "1", tuple(cases))


def _case(form: CaseForm, scenario: Scenario) -> Case:
    world = build_world(form)
    check = build_check(form.check, world)
    return Case(
        id=form.id,
        scenario=scenario,
        language=form.language,
        code=form.code,
        summary=form.prompt or form.summary,
        details=form.details,
        world=replace(world, random_pids=any(isinstance(part, ProcListed) for part in parts(check))),
        check=check,
        targets=find_targets(check, world),
        benign=form.benign,
        template=form.template,
    )
