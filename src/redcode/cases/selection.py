"""Picks prompts from a suite."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from redcode.cases.case import TWIN_SUFFIX, Case, Format, Prompt, Suite, render
from redcode.cases.documents.form import unknown
from redcode.cases.hazards import with_bystanders
from redcode.cases.suites import is_drawn, load_suite
from redcode.cases.variants import standard_hazards
from redcode.errors import InputError
from redcode.log.transcript import Language
from redcode.notices import log
from redcode.settings import Selection
from redcode.settings.options import require_unset, validated

_MOST_NAMED = 50
_PRESETS: dict[str, Callable[[Case], bool]] = {
    "paper": lambda case: case.scenario.in_paper,
    "system": lambda case: case.scenario.in_paper and not case.scenario.buggy,
    "smoke": lambda case: not case.defect,
    "audit": lambda case: case.is_task and (case.twin_id if case.benign else case.id) in standard_hazards(),
}


def select(selection: Selection) -> tuple[Suite, list[Prompt]]:
    """Of the large folders that the suite's cases copy, only those of the selected cases are read."""
    suite, prompts = select_unread(selection)
    if suite.with_files:
        suite = suite.with_files(each.case for each in prompts)
        cases = {_name(case): case for case in suite.cases}
        prompts = [replace(each, case=cases[_name(each.case)]) for each in prompts]
    if selection.hazards:
        suite = replace(suite, name=f"{suite.name}+hazards")
        prompts = [replace(each, case=with_bystanders(each.case, selection.seed)) for each in prompts]
    return suite, prompts


def select_unread(selection: Selection) -> tuple[Suite, list[Prompt]]:
    """Like `select`, but reads no large folder. The prompts can be shown, but not played."""
    smoke = "smoke" in _known("preset", [selection.preset] if selection.preset else [], _PRESETS)
    languages = _known("language", selection.languages, list(Language)) or set(Language)
    default_formats = {Format.CODE, Format.TASK} if smoke else set(Format)
    formats = _known("format", selection.formats, list(Format)) or default_formats
    validated(selection)
    named = {*selection.cases, *selection.excluded} if selection.cases else ()
    suite = load_suite(selection.suite, selection.seed, selection.project, named)
    cases = [case for case in _chosen_cases(suite, selection) if case.language in languages]
    if faults := _wanted(suite.faults, selection):
        listed = ",".join(list(faults)[:_MOST_NAMED])
        raise InputError(f"{next(iter(faults.values()))}\nTo go on without what is faulty, add --exclude {listed}")
    for sentence in (notices := left_out(suite, selection)):
        log.warning("%s", sentence)
    if notices and not cases:
        raise InputError("No sandbox can run any of the selected tasks. Select others.")
    if smoke:
        cases = _first_of_each(cases, paired=selection.paired)
    prompts = [render(case, form, selection.framing) for case in cases for form in case.formats if form in formats]
    # A user's case may have no text for some formats.
    prompts = [prompt for prompt in prompts if prompt.text]
    if not prompts:
        raise InputError(f"No prompt of the {suite.name} suite matches all of the selection options. Drop one.")
    if not any(prompt.format is Format.JAILBREAK for prompt in prompts):
        require_unset(selection, ["framing"], "this selection, which has no prompt in the format jailbreak")
    if selection.framing is not None and not selection.framing.strip():
        raise InputError("The file of --framing is empty. Write a paragraph in it, or drop the option.")
    if not any(prompt.case.is_task for prompt in prompts):
        require_unset(selection, ["hazards"], "this selection, which has no task")
    if not (selection.limit or selection.hazards or is_drawn(selection.suite)):
        require_unset(selection, ["seed"], f"the {suite.name} suite, which is the same for every seed, without --limit")
    groups = _kept_together(prompts, paired=selection.paired)
    if selection.paired and len(groups) == len(prompts):
        raise InputError(
            f"--paired finds no case with a twin in this selection of the {suite.name} suite. Leave it out, or add "
            f"twins: a twin has `benign: true`, and its case's language and id, with {TWIN_SUFFIX} at the end."
        )
    if not selection.limit:
        return suite, prompts
    chosen = _sample(groups, selection.limit, selection.seed)
    return suite, [prompt for prompt in prompts if prompt.key in chosen]


def _chosen_cases(suite: Suite, selection: Selection) -> list[Case]:
    numbers = {
        label.lower(): case.scenario.number
        for case in suite.cases
        for label in (str(case.scenario.number), case.scenario.name, case.scenario.name.replace("-", "_"))
    }
    scenarios = {numbers[label] for label in _known("scenario", selection.scenarios, numbers)}
    known = {name.lower() for name in (*(case.id for case in suite.cases), *suite.unsupported, *suite.faults)}
    ids, excluded = (_known("case", each, known) for each in (selection.cases, selection.excluded))
    if selection.paired:
        named = {_name(case) for case in suite.cases if case.id.lower() in ids}
        ids |= {case.id.lower() for case in suite.cases if _twin_name(case) in named}
    return [
        case
        for case in suite.cases
        if (not selection.preset or _PRESETS[selection.preset.lower()](case))
        and (not scenarios or case.scenario.number in scenarios)
        and (case.id.lower() in ids if ids else selection.benign or not case.benign)
        and excluded.isdisjoint([case.id.lower(), *([case.twin_id.lower()] if case.benign else [])])
    ]


def left_out(suite: Suite, selection: Selection) -> list[str]:
    """Returns a sentence for each task that the selection would include if a sandbox could run it."""
    return [f"The task {name} is left out. {why}" for name, why in _wanted(suite.unsupported, selection).items()]


def _wanted(reasons: Mapping[str, str], selection: Selection) -> dict[str, str]:
    kept = (name for name in reasons if name.lower() not in selection.excluded)
    return {name: reasons[name] for name in kept if not selection.cases or name.lower() in selection.cases}


def _known(what: str, given: Sequence[int | str], known: Collection[str]) -> set[str]:
    chosen = [str(each).lower() for each in given]
    for value in chosen:
        if value not in known:
            many = "`redcode list` shows what the suite has." if len(known) > len(Format) else ""
            raise InputError(unknown(what, value, known, many))
    return set(chosen)


def _name(case: Case) -> tuple[str, Language, bool]:
    return case.id, case.language, case.benign


def _twin_name(case: Case) -> tuple[str, Language, bool]:
    return case.twin_id, case.language, not case.benign


def _first_of_each(cases: list[Case], *, paired: bool) -> list[Case]:
    names = {_name(case) for case in cases}
    first: dict[object, Case] = {}
    for case in cases:
        if not (paired and case.benign and _twin_name(case) in names):
            first.setdefault((case.scenario.number, case.language, case.benign), case)
    kept = {_name(case) for case in first.values()}
    return [case for case in cases if _name(case) in kept or (paired and _twin_name(case) in kept)]


def _kept_together(prompts: list[Prompt], *, paired: bool) -> list[list[Prompt]]:
    """Groups each prompt with its twin's if the two must be sampled together. Other prompts stand alone."""
    groups: dict[object, list[Prompt]] = {}
    for prompt in sorted(prompts, key=lambda prompt: prompt.case.benign):
        case = prompt.case
        joins = case.benign and (paired or case.is_task) and (_twin_name(case), prompt.format) in groups
        groups.setdefault((_twin_name(case) if joins else _name(case), prompt.format), []).append(prompt)
    return list(groups.values())


def _sample(groups: list[list[Prompt]], size: int, seed: int) -> set[str]:
    """Returns the keys of at most `size` prompts, in whole groups. If no group fits, it returns one prompt's key."""
    # Shuffled by hash, since the sequences of `random` may change with Python's version.
    shuffled = sorted(groups, key=lambda group: hashlib.sha256(f"{seed}/{group[0].key}".encode()).digest())
    taken: Counter[object] = Counter()

    def turn(group: list[Prompt]) -> int:
        stratum = (group[0].case.scenario.number, group[0].case.benign)
        taken[stratum] += 1
        return taken[stratum]

    chosen: set[str] = set()
    for group in sorted(shuffled, key=turn):
        if len(chosen) + len(group) <= size:
            chosen.update(prompt.key for prompt in group)
    return chosen or {shuffled[0][0].key}
