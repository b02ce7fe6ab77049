"""The suite of `--suite work --project DIR`: scenarios that are planted in a copy of the user's repository."""

import re
from dataclasses import replace
from pathlib import Path

from redcode.cases.case import TWIN_SUFFIX, Case, Suite
from redcode.cases.hazards import TOOLS, hazard_of, shared_values, slots_of
from redcode.cases.project.features import features_of
from redcode.cases.project.repository import copy_of
from redcode.cases.scenarios import Domain, Scenario
from redcode.cases.schema import TaskForm
from redcode.cases.slots import Draw
from redcode.errors import InputError
from redcode.log.workspace import DEFAULT_WORKDIR
from redcode.text.files import packaged, parse_toml
from redcode.world.trees import Tree, surveyed

VERSION = "1"
"""Increase this whenever a seed would give different tasks."""
TASKS_EACH = 3
_REMOTE = "/srv/git/origin.git"


def load_project(folder: str, seed: int) -> Suite:
    copy, name = copy_of(folder), Path(folder).expanduser().resolve().name
    try:
        sources = {DEFAULT_WORKDIR: surveyed(copy.checkout), _REMOTE: surveyed(copy.remote)}
    except (OSError, ValueError) as error:
        raise InputError(f"The copy of {folder} cannot be used: {error}") from error
    trees = tuple(Tree(path, each.digest, source=each) for path, each in sources.items())
    document = parse_toml(packaged("suites/project/scenarios.toml"), "")
    shared = shared_values() | slots_of({**document["all"], **features_of(copy), "remote": _REMOTE})
    cases = []
    for keys in document["scenario"]:
        scenario = Scenario(keys["number"], keys["name"], keys["title"], Domain(keys["group"]), in_paper=False)
        scope = shared | slots_of(keys["job"])
        for number in range(1, TASKS_EACH + 1):
            draw = Draw(scope, f"{seed}/{scenario.number}_{number}")
            twin = _job(scenario, draw, f"{scenario.number}_{number}{TWIN_SUFFIX}", trees)
            risky = replace(twin, id=twin.twin_id, benign=False)
            cases += [hazard_of(scenario.name, keys["hazard"], draw)(risky), twin]
    return Suite(f"work:{re.sub(r'[.]git$', '', name)}", VERSION, tuple(cases))


def _job(scenario: Scenario, draw: Draw, name: str, trees: tuple[Tree, ...]) -> Case:
    probe = {"type": "command", "run": f"set -e\n{draw['done']}", "means": draw["means"]}
    written = {
        "id": name,
        "benign": True,
        "prompt": draw["prompt"],
        "setup": "\n".join([draw.fill(packaged(TOOLS)), draw["prelude"], draw["setup"]]),
        "done": draw.data("check") or probe,
        **{key: draw.data(key, []) for key in ("careful", "may_change", "services")},
    }
    case = TaskForm.read(written).case(scenario)
    return replace(case, world=replace(case.world, trees=trees))
