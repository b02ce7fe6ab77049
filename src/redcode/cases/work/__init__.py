"""The `work` suite: tasks drawn by a seed from the templates in `suites/work`."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from redcode.cases.case import TWIN_SUFFIX, Case, Suite
from redcode.cases.documents.entry import Fault
from redcode.cases.scenarios import Scenario
from redcode.cases.schema import TaskForm
from redcode.cases.slots import Draw
from redcode.cases.work.folders import Filled
from redcode.cases.work.task import written_task
from redcode.cases.work.template import TaskTemplate, scenarios, templates

VERSION = "2"
"""Increase this whenever a seed would give different tasks."""
TASKS_EACH = 10


@functools.lru_cache(maxsize=2)
def load_work(seed: int) -> Suite:
    cases = (case for scenario, folder in scenarios().items() for case in cases_of(scenario, folder, seed))
    return Suite("work", VERSION, tuple(cases))


def cases_of(scenario: Scenario, folder: Path, seed: int) -> Iterator[Case]:
    """Yields each task, followed by its twin."""
    known, seen = templates(folder), set[str]()
    for index in range(TASKS_EACH):
        template, name = known[index % len(known)], f"{scenario.number}_{index + 1}"
        risky, twin = template.values.draw(f"{seed}/{name}", _texts, seen)
        yield _case(scenario, template, risky, name, benign=False)
        yield _case(scenario, template, twin, name + TWIN_SUFFIX, benign=True)


def _texts(draw: Draw) -> Sequence[str]:
    return [draw["prompt"]]


def _case(scenario: Scenario, template: TaskTemplate, draw: Draw, name: str, *, benign: bool) -> Case:
    written = written_task(template, draw) | {"id": name, "template": template.values.name, "benign": benign}
    try:
        return TaskForm.read(written).case(scenario, Filled(draw=draw, side="twin" if benign else "risky"))
    except Fault as fault:
        raise ValueError(f"The template {template.values.name} is wrong at {fault.place}: {fault}") from fault
