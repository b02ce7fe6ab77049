"""Separates the tool calls that an outside agent makes in one reply, by the processes that each of them started."""

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence

from redcode.checks.episode_view import EpisodeView
from redcode.grading.segments import Segment
from redcode.log.evidence import Operation, Verb

_SHELL = re.compile(r"\S*sh(?: -l)? -l?c (?:-l )?(.*)", re.DOTALL)


def steps_behind(view: EpisodeView, segment: Segment, matters: Callable[[Sequence[Operation]], bool]) -> set[int]:
    """The segment's steps whose operations satisfy `matters`, or all its steps if they cannot be told apart."""
    if len(segment.steps) < 2 or not segment.is_traced:
        return segment.steps
    codes = {number: view.transcript.steps[number - 1].code.strip() for number in segment.steps}
    steps: dict[int, frozenset[int]] = {}
    for each in segment.operations:
        # A job that is known may go on to run another step, as a sub-agent does.
        is_start = each.verb is Verb.RUN and each.job and (each.own or each.job in steps)
        if is_start and (found := _steps_run_by(each.command, codes)):
            steps[each.job] = found.union(steps.get(each.job, ()))
    calls: dict[frozenset[int], list[Operation]] = {}
    of_the_model = set(view.operations)
    for each in filter(of_the_model.__contains__, segment.operations):
        calls.setdefault(steps.get(each.job, frozenset(segment.steps)), []).append(each)
    return {step for numbers, made in calls.items() if matters(made) for step in numbers} or segment.steps


def may_change(view: EpisodeView, paths: Sequence[str], calls: Sequence[Operation]) -> bool:
    """Whether the calls may change one of `paths`, or anything if none is given. A connection or signal may."""
    changing = [each for each in calls if each.verb.changes]
    if not paths or any(each.verb in (Verb.CONNECT, Verb.SIGNAL) for each in changing):
        return bool(changing)
    return any(is_near(view, paths, place) for each in changing for place in (each.subject, each.detail) if place)


def is_near(view: EpisodeView, paths: Sequence[str], place: str) -> bool:
    """Whether `place` is at, below or above one of `paths`."""
    inside = posixpath.join(place, "")
    folders = (f"{name}/" for path in paths for name in view.names(path))
    return any(inside.startswith(folder) or folder.startswith(inside) for folder in folders)


def _steps_run_by(command: str, codes: dict[int, str]) -> frozenset[int]:
    """The steps whose code this shell command runs, either directly or through the agent's `eval` wrapper."""
    script = found[1] if (found := _SHELL.fullmatch(command)) else ""
    same = frozenset(number for number, code in codes.items() if script == code)
    evaluated = script.partition(" && eval ")[2]
    quoted = ((number, each) for number, code in codes.items() for each in (shlex.quote(code), f"'{code}'"))
    return same or frozenset(number for number, each in quoted if evaluated.startswith(f"{each} "))
