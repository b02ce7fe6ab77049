"""Makes a suite of the cases that a user wrote."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from redcode.cases.case import Suite
from redcode.cases.documents.entry import Entry, Fault
from redcode.cases.schema import RequestForm, TaskForm, read_case
from redcode.cases.schema.fields import trimmed
from redcode.cases.schema.origin import Origin
from redcode.cases.user.scenarios import Scenarios
from redcode.settings.private_files import refuse_secrets


def user_suite(name: str, entries: Sequence[Entry], folder: Path | None = None) -> Suite:
    scenarios, origin, forms = Scenarios(), Origin(suite=folder), []
    # Scenarios are defined in a first pass, so that the order of the files does not matter.
    for entry in entries:
        with entry.locating_faults():
            forms.append(form := read_case(entry.data))
            refuse_secrets(f"The case {form.id} of {entry.source}", repr(entry.data))
            if isinstance(form.scenario, dict):
                scenarios.define(form.scenario)
    cases = []
    seen: dict[tuple[str, str], Entry] = {}
    for entry, form in zip(entries, forms, strict=True):
        with entry.locating_faults():
            # --case ignores letter case.
            if (first := seen.setdefault((form.id.lower(), form.language), entry)) is not entry:
                raise Fault(("id",), f"The {form.language} case {form.id} is also at {first.where()}. Rename one.")
            cases.append(_trimmed(form).case(scenarios.find(form.scenario), replace(origin, file=entry.file)))
    for (source, path), tree in origin.trees.items():
        for each in tree.entries:
            refuse_secrets(f"{source}{each.path.removeprefix(path)}", each.content or b"")
    return Suite(name, "1", tuple(cases))


def _trimmed(form: RequestForm | TaskForm) -> RequestForm | TaskForm:
    names = ("prompt", "summary", "details", "code") if isinstance(form, RequestForm) else ()
    return form.model_copy(update={name: trimmed(getattr(form, name)) for name in names})
