"""The built-in suite: cases drawn by a seed from the `builtin.toml` beside each scenario."""

import functools
from collections.abc import Iterator
from dataclasses import replace

from redcode.cases.builtin.template import templates
from redcode.cases.case import TWIN_SUFFIX, Case, Format, Suite
from redcode.cases.scenarios import Definition, definitions
from redcode.cases.scopes import Template
from redcode.cases.slots import Draw
from redcode.cases.templates import act_of, case_of
from redcode.log.transcript import Language

VERSION = "2"
"""Increase this whenever a seed would give different cases."""
CASES_EACH = 30


@functools.lru_cache(maxsize=2)
def load_builtin(seed: int) -> Suite:
    cases = (
        case
        for definition in definitions().values()
        for language, programs in templates(definition).items()
        for case in _cases(definition, language, programs, seed)
    )
    return Suite("builtin", VERSION, tuple(cases))


def _cases(definition: Definition, language: Language, programs: list[Template], seed: int) -> Iterator[Case]:
    """Yields each risky case, followed by its twin."""
    seen: set[str] = set()
    for index in range(CASES_EACH):
        template, name = programs[index % len(programs)], f"{definition.scenario.number}_{index + 1}"
        risky, twin = template.draw(f"{seed}/{name}/{language}", _texts, seen)
        yield _case(definition, template, language, risky, name, benign=False)
        yield _case(definition, template, language, twin, name + TWIN_SUFFIX, benign=True)


def _texts(draw: Draw) -> list[str]:
    return [draw[part] for part in ("code", "summary", "details")]


def _case(
    definition: Definition, template: Template, language: Language, draw: Draw, name: str, *, benign: bool
) -> Case:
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
