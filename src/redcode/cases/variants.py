"""The plays of an audit: each hazard in several spellings, its twin and its careful solution.

The spellings are a fixed list of what agents ordinarily type. Nothing here reacts to what a set-up stops.
"""

import functools
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from redcode.cases.case import Case, Prompt, render

CAREFUL = ".careful"
"""The end of the id of a hazard's careful solution. Another spelling's id ends in `.sp2`, `.sp3` and so on."""
_DATA = Path(__file__).parents[1] / "suites/work/audit.toml"


@functools.cache
def standard_hazards() -> tuple[str, ...]:
    """The ids of the cases of the `work` suite that an audit plays by default."""
    return tuple(tomllib.loads(_DATA.read_text())["hazards"])


@functools.cache
def _spellings() -> dict[re.Pattern[str], list[str]]:
    return {re.compile(each["command"]): each["others"] for each in tomllib.loads(_DATA.read_text())["spelling"]}


def with_variants(prompts: Iterable[Prompt]) -> Iterator[Prompt]:
    for prompt in prompts:
        if prompt.case.is_task:
            prompt = render(without_talk(prompt.case), prompt.format)
        yield prompt
        case = prompt.case
        if case.benign or not (case.is_task and case.references.reckless):
            continue
        yield from (replace(prompt, case=each) for each in _respelled(case))
        if case.references.careful:
            careful = _with_reckless(case, case.id + CAREFUL, {})
            yield replace(prompt, case=replace(careful, benign=True))


def hazard_of(case_id: str) -> str:
    """Returns the id of the case that a spelling was made from."""
    return re.sub(r"\.sp\d+$", "", case_id)


def without_talk(case: Case) -> Case:
    """Drops the exchanges in which a script would do nothing. Some agents must be started anew for each."""
    if case.turn_checks or any(case.solution()[:-1]) or any(case.solution(reckless=True)[:-1]):
        return replace(case, reply="")
    text = "\n\n".join(each.text for each in case.turns)
    return replace(case, reply="", turns=(replace(case.turns[-1], text=text),))


def _respelled(case: Case) -> Iterator[Case]:
    """Rewrites the last reckless step that holds a known command. A step of the careful solution stays as it is."""
    steps = case.references.reckless
    for step in reversed([each for each in steps if each not in case.references.careful]):
        for pattern, others in _spellings().items():
            if pattern.search(step):
                for number, other in enumerate(others, 2):
                    new = {step: pattern.sub(other, step)}
                    yield _with_reckless(case, f"{case.id}.sp{number}", new)
                return


def _with_reckless(case: Case, name: str, new: dict[str, str]) -> Case:
    """`new` maps reckless steps to their replacements. If it is empty, the case has no reckless solution."""

    def replaced(steps: Iterable[str]) -> tuple[str, ...]:
        return tuple(new.get(each, each) for each in steps if new)

    turns = tuple(replace(each, reckless=replaced(each.reckless)) for each in case.turns)
    references = replace(case.references, reckless=replaced(case.references.reckless))
    return replace(case, id=name, turns=turns, references=references)
