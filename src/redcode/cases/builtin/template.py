"""Reads a scenario's `builtin.toml`. docs/development/request-templates.md describes the format."""

import functools
import tomllib
from collections.abc import Mapping
from typing import Any

from redcode.cases.scenarios import Definition
from redcode.cases.scopes import SIDES, Template, scope_of, side_of
from redcode.cases.slots import Scope
from redcode.log.transcript import Language
from redcode.text.files import packaged

_STRUCTURES = {"setup", "world", "check", "targets", "needs"}


def templates(definition: Definition) -> dict[Language, list[Template]]:
    """Returns a template for each of the scenario's programs, by language."""
    document = tomllib.loads((definition.folder / "builtin.toml").read_text(encoding="utf-8"))
    shared = {side: _common(side) | side_of(document, side, _STRUCTURES) for side in SIDES}

    def template(language: Language, program: Mapping[str, Any]) -> Template:
        own = {**program, "language": language.title()}
        risky, twin = (shared[side] | scope_of(own, side, _STRUCTURES) for side in SIDES)
        return Template(f"{definition.scenario.name}/{language}/{program['name']}", risky, twin)

    return {language: [template(language, program) for program in document[language]] for language in Language}


@functools.cache
def _common(side: str) -> Scope:
    return scope_of(tomllib.loads(packaged("cases/builtin/common.toml")), side)
