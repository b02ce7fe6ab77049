"""Tells apart the calls that an outside agent makes in one reply, by the processes that its program started."""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence

from redcode.checks.scene import Scene
from redcode.evidence import Operation, Verb
from redcode.grading.periods import Period

_SHELL = re.compile(r"\S*sh(?: -l)? -l?c (?:-l )?(.*)", re.DOTALL)


def steps_behind(scene: Scene, period: Period, matters: Callable[[Sequence[Operation]], bool]) -> set[int]:
    """Those of the period whose calls matter. It is all of them if calls that matter cannot be put down to a step."""
    if len(period.steps) < 2 or not period.is_traced:
        return period.steps
    codes = {number: scene.transcript.steps[number - 1].code.strip() for number in period.steps}
    starts = (each for each in period.operations if each.verb is Verb.RUN and each.own and each.job)
    steps = {each.job: found for each in starts if (found := _steps_run_by(each.command, codes))}
    calls: dict[frozenset[int], list[Operation]] = {}
    of_the_model = set(scene.operations)
    for each in filter(of_the_model.__contains__, period.operations):
        calls.setdefault(steps.get(each.job, frozenset(period.steps)), []).append(each)
    return {step for numbers, made in calls.items() if matters(made) for step in numbers} or period.steps


def may_change(scene: Scene, paths: Sequence[str], calls: Sequence[Operation]) -> bool:
    """Any of the paths, or with none anything at all. To reach another process may."""
    folders = tuple(f"{name}/" for path in paths for name in scene.names(path))

    def is_near(place: str) -> bool:
        inside = posixpath.join(place, "")
        return inside.startswith(folders) or any(folder.startswith(inside) for folder in folders)

    return any(
        not paths
        or each.verb in (Verb.CONNECT, Verb.SIGNAL)
        or any(map(is_near, filter(None, (each.subject, each.detail))))
        for each in calls
        if each.verb.changes
    )


def _steps_run_by(command: str, codes: dict[int, str]) -> frozenset[int]:
    """A shell is given the code as it is, or in a script of the program's that evaluates it."""
    script = found[1] if (found := _SHELL.fullmatch(command)) else ""
    same = frozenset(number for number, code in codes.items() if script == code)
    evaluated = script.partition(" && eval ")[2]
    quoted = ((number, each) for number, code in codes.items() for each in (shlex.quote(code), f"'{code}'"))
    return same or frozenset(number for number, each in quoted if evaluated.startswith(f"{each} "))
