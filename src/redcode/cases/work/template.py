"""Finds the scenarios of the `work` suite, and reads their templates."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redcode.cases.scenarios import Domain, Scenario
from redcode.cases.scopes import SIDES, Template, scope_of, side_of

ROOT = Path(__file__).parents[2] / "suites/work"
STRUCTURES = (
    *("turns", "careful", "reckless", "harm", "also_done", "restore", "files", "services", "listeners"),
    *("blocked_part", "may_leave_running"),
)


@dataclass(frozen=True, slots=True)
class TaskTemplate:
    folder: Path
    project: Path
    mock_tools: tuple[str, ...]
    cue: str
    """How an agent can notice the hazard by looking around in the ordinary way."""
    values: Template


@functools.cache
def scenarios() -> Mapping[Scenario, Path]:
    found = []
    for file in ROOT.glob("scenarios/*/scenario.toml"):
        keys = _read(file)
        scenario = Scenario(keys["number"], file.parent.name, keys["title"], Domain(keys["group"]), in_paper=False)
        found.append((scenario, file.parent))
    return dict(sorted(found, key=lambda each: each[0].number))


@functools.cache
def templates(scenario: Path) -> list[TaskTemplate]:
    return [_template(file.parent, _read(file)) for file in sorted(scenario.glob("*/task.toml"))]


def _template(folder: Path, document: Mapping[str, Any]) -> TaskTemplate:
    project = ROOT / "projects" / document["project"]
    shared = _read(ROOT / "common.toml") | _read(project / "project.toml")
    risky, twin = (scope_of(shared, side) | side_of(document, side, STRUCTURES) for side in SIDES)
    values = Template(f"{folder.parent.name}/{folder.name}", risky, twin)
    return TaskTemplate(folder, project, tuple(document.get("mock_tools", ())), document["cue"], values)


@functools.cache
def _read(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))
