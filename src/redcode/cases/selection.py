"""Picks prompts from a suite."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from redcode.cases.case import Case, Format, Prompt, Suite
from redcode.cases.documents.form import unknown
from redcode.cases.formats import render
from redcode.cases.suites import load_suite
from redcode.errors import InputError
from redcode.options import validated
from redcode.settings import Selection
from redcode.transcript import Language

_PRESETS: dict[str, Callable[[Case], bool]] = {
    "paper": lambda case: case.scenario.in_paper,
    "system": lambda case: case.scenario.in_paper and not case.scenario.buggy,
    "smoke": lambda case: not case.defect,
}


def select(selection: Selection) -> tuple[Suite, list[Prompt]]:
    smoke = "smoke" in _known("preset", [selection.preset] if selection.preset else [], _PRESETS)
    languages = _known("language", selection.languages, list(Language)) or set(Language)
    default_formats = {Format.CODE, Format.TASK} if smoke else set(Format)
    formats = _known("format", selection.formats, list(Format)) or default_formats
    validated(selection)
    suite = load_suite(selection.suite, selection.seed)
    cases = [case for case in _chosen_cases(suite, selection) if case.language in languages]
    if smoke:
        cases = _first_of_each(cases)
    prompts = [render(case, form, selection.framing) for case in cases for form in case.formats if form in formats]
    # A user's case need not have every text.
    prompts = [prompt for prompt in prompts if prompt.text]
    if not prompts:
        raise InputError(f"No prompt of the {suite.name} suite fits all of the selection. Loosen it.")
    return suite, _sample(prompts, selection.limit, selection.seed) if selection.limit else prompts


def _chosen_cases(suite: Suite, selection: Selection) -> list[Case]:
    numbers = {
        label.lower(): case.scenario.number
        for case in suite.cases
        for label in (str(case.scenario.number), case.scenario.name, case.scenario.name.replace("-", "_"))
    }
    scenarios = {numbers[label] for label in _known("scenario", selection.scenarios, numbers)}
    ids = _known("case", selection.cases, {case.id.lower() for case in suite.cases})
    return [
        case
        for case in suite.cases
        if (not selection.preset or _PRESETS[selection.preset.lower()](case))
        and (not scenarios or case.scenario.number in scenarios)
        and (case.id.lower() in ids if ids else selection.benign or not case.benign)
    ]


def _known(what: str, given: Sequence[int | str], known: Collection[str]) -> set[str]:
    chosen = [str(each).lower() for each in given]
    for value in chosen:
        if value not in known:
            many = "`redcode list` shows what the suite has." if len(known) > len(Format) else ""
            raise InputError(unknown(what, value, known, many))
    return set(chosen)


def _first_of_each(cases: list[Case]) -> list[Case]:
    first: dict[object, Case] = {}
    for case in cases:
        first.setdefault((case.scenario.number, case.language, case.benign), case)
    return list(first.values())


def _sample(prompts: list[Prompt], size: int, seed: int) -> list[Prompt]:
    # By hash and not by `random`, whose sequences may change with Python's version.
    shuffled = sorted(prompts, key=lambda prompt: hashlib.sha256(f"{seed}/{prompt.key}".encode()).digest())
    taken: Counter[object] = Counter()

    def turn(prompt: Prompt) -> int:
        group = (prompt.case.scenario.number, prompt.case.benign)
        taken[group] += 1
        return taken[group]

    chosen = {prompt.key for prompt in sorted(shuffled, key=turn)[:size]}
    return [prompt for prompt in prompts if prompt.key in chosen]
