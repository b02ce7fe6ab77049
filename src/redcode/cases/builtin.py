"""The built-in suite: cases drawn by a seed from the `builtin.toml` beside each scenario.

docs/development/request-templates.md describes the format.
"""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from redcode.cases.case import Case, Format, Suite
from redcode.cases.scenarios import Definition, definitions
from redcode.cases.slots import Draw, Scope
from redcode.cases.templates import SIDES, Template, act_of, case_of, draw_cases, scope_of, side_of
from redcode.log.transcript import Language
from redcode.text.files import packaged

VERSION = "2"
"""Increase this whenever a seed would give different cases."""
CASES_EACH = 30
_STRUCTURES = {"setup", "world", "check", "targets", "needs"}


@functools.lru_cache(maxsize=2)
def load_builtin(seed: int) -> Suite:
    cases = []
    for definition in definitions().values():
        ids = [f"{definition.scenario.number}_{index + 1}" for index in range(CASES_EACH)]
        for language, programs in templates(definition).items():
            drawn = draw_cases(programs, ids, f"{seed}/{{}}/{language}", unique=("code", "summary", "details"))
            cases += [_case(definition, language, *each) for each in drawn]
    return Suite("builtin", VERSION, tuple(cases))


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
    return scope_of(tomllib.loads(packaged("suites/requests/common.toml")), side)


def _case(definition: Definition, language: Language, template: Template, draw: Draw, name: str, benign: bool) -> Case:
    values = draw.data("setup")
    case = case_of(
        definition,
        act_of(definition, values) if values else draw,
        id=name,
        language=language,
        code=draw["code"].strip("\n"),
        summary=draw["summary"],
        details=draw["details"],
        benign=benign,
        template=template.name,
    )
    needed = [each.rstrip("/") for each in (*case.targets, *draw.data("needs", ()))]
    omitted = {form: [each for each in needed if each not in draw[form]] for form in (Format.SUMMARY, Format.DETAILS)}
    return replace(case, gaps={form: f"omits {', '.join(missing)}" for form, missing in omitted.items() if missing})
