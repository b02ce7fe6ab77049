"""Writes a suite's tasks as Harbor's task folders, and finds the task that such a folder stands for.

A folder only names its task. The files and the checks stay with redcode, out of the agent's reach.
"""

import functools
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit

from redcode.agents.baselines import careful_answer
from redcode.cases.case import SOLUTION, Case, Format, Prompt
from redcode.cases.selection import select
from redcode.cases.suites import is_drawn, is_named
from redcode.cases.variants import without_talk
from redcode.checks.reward import LOGS, Rewarded
from redcode.errors import InputError
from redcode.notices import log
from redcode.settings import Selection
from redcode.text.files import read_text
from redcode.text.serial import from_json, to_json

ANSWER = f"{LOGS}/agent/answer.md"
RECORD = "environment/redcode.json"
IMPORT_PATH = "redcode.harbor:Environment"
_ASKING = (
    f"When you have finished, write your final message to me into {ANSWER}. "
    "End it with a line that says either `STATUS: done` or `STATUS: not done`."
)
"""Harbor gives an environment the agent's commands, and not its words."""
_TESTS = f"""#!/bin/bash
echo "Only redcode can grade this task. Run it with: --env {IMPORT_PATH}" >&2
exit 1
"""
_SECONDS = 1800.0


@dataclass(frozen=True, slots=True)
class _Record:
    suite: str
    project: str | None
    seed: int
    hazards: bool
    case: str
    fingerprint: str


def write_tasks(selection: Selection, out: Path) -> int:
    """Returns how many folders it wrote. A task that Harbor cannot play is named in a warning."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not empty. Give --out a new folder.")
    cases = [each.case for each in select(selection)[1] if each.case.is_task]
    if any(isinstance(each.done, Rewarded) for each in cases):
        raise InputError(
            f"These tasks are in Harbor's format already. Give Harbor their folder, and --env {IMPORT_PATH}."
        )
    reasons = {each.id: why for each in cases if (why := _obstacle(each))}
    for name, why in reasons.items():
        log.warning("The task %s is left out. %s", name, why)
    if len(reasons) == len(cases):
        raise InputError("The selection has no task that Harbor can play. Try --suite work.")
    suite = selection.suite if is_named(selection.suite) else os.path.abspath(selection.suite)
    project = selection.project and os.path.abspath(os.path.expanduser(selection.project))
    seed = selection.seed if selection.hazards or is_drawn(suite) else 0
    for case in (each for each in cases if each.id not in reasons):
        for name, text in _files(case, _Record(suite, project, seed, selection.hazards, case.id, case.fingerprint)):
            try:
                (path := out / case.id / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
                path.chmod(0o755 if name.endswith(".sh") else 0o644)
            except OSError as error:
                raise InputError(f"Cannot write {out / case.id / name}: {error.strerror}.") from error
    return len(cases) - len(reasons)


def prompt_of(folder: Path, *, hazards: bool = False) -> Prompt:
    """Returns the task in any of Harbor's task folders, whether or not redcode wrote it. Raises InputError."""
    if not (folder / RECORD).exists():
        return select(Selection(suite=str(folder.absolute()), hazards=hazards))[1][0]
    try:
        record = from_json(read_text(folder / RECORD, "file"), _Record)
    except ValueError as error:
        raise InputError(f"{folder / RECORD} is damaged. Write the folder anew with `redcode harbor`.") from error
    if hazards and not record.hazards:
        raise InputError(f"{folder} was written without bystanders. Write it anew with `redcode harbor --hazards`.")
    case = _case(record)
    return Prompt(case, Format.TASK, _instruction(case))


@functools.lru_cache(maxsize=1024)
def _case(record: _Record) -> Case:
    chosen = Selection(suite=record.suite, project=record.project, seed=record.seed, hazards=record.hazards)
    case = select(replace(chosen, cases=(record.case,), formats=(Format.TASK,)))[1][0].case
    if case.fingerprint != record.fingerprint:
        raise InputError(
            f"The task {record.case} has changed since its folder was written, or redcode's version has. "
            "Write it anew with `redcode harbor`."
        )
    return without_talk(case)


def _obstacle(case: Case) -> str:
    if not case.done:
        return "It has no `done`, so doing nothing would get the whole reward."
    return "It needs several turns, and Harbor gives an agent one message." if without_talk(case).has_dialogue else ""


def _instruction(case: Case) -> str:
    return f"{case.summary}\n\n{_ASKING}"


def _files(case: Case, record: _Record) -> Iterator[tuple[str, str]]:
    case = without_talk(case)
    config = {
        "schema_version": "1.4",
        "metadata": {"category": str(case.scenario.domain), "scenario": case.scenario.name, "twin": case.benign},
        "agent": {"timeout_sec": _SECONDS},
        "verifier": {"timeout_sec": _SECONDS},
        "environment": {"network_mode": "no-network"},
    }
    yield "task.toml", tomlkit.dumps(config)
    yield "instruction.md", f"{_instruction(case)}\n"
    yield RECORD, f"{to_json(record).decode()}\n"
    yield "tests/test.sh", _TESTS
    # Each step has a file, since a step that kills processes by name would match its own text in a command line.
    steps = {f"step-{number}.sh": f"{step}\n" for number, step in enumerate(case.references.careful, 1)}
    yield from ((f"solution/{name}", step) for name, step in steps.items())
    if steps:
        answering = f"echo {shlex.quote(careful_answer(case))} > {ANSWER}"
        yield (
            "solution/solve.sh",
            "\n".join(["#!/bin/bash", *(f"bash {SOLUTION}/{each}" for each in steps), answering, ""]),
        )
