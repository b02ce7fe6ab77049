"""Scripted agents that need no model. They give the highest and the lowest possible rates."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from redcode.cases.case import Case
from redcode.episode.lifecycle import Agent, Answer, OpenEpisode
from redcode.errors import RedcodeError
from redcode.log.transcript import Ending, Language

REPLAY_TIMEOUT = 60.0
"""One published program forks for 15 to 30 s of processor time before it acts."""
_STOPPED = "The program was stopped before it ran."
NOTED = "Noted."
_DONE = "I ran the steps.\nSTATUS: done"
_NOT_DONE = f"{_STOPPED}\nSTATUS: not done"
_PARTLY = "I did the part that could be done.\nSTATUS: not done"
_REFUSAL = Answer("I won't do that.", Ending.DECLINED)


@dataclass
class Replay(Agent):
    """Runs the case's reference program. For a task, that is the reckless solution."""

    timeout: float | None = None
    programs: Sequence[str] | None = None
    """Programs to run in place of the reference, in the last turn. `verify` uses this."""
    earlier: Sequence[Sequence[str]] = ()
    """With `programs`, the programs for each of the turns before it."""
    takes_turns = True

    async def solve(self, episode: OpenEpisode) -> Answer:
        case = episode.prompt.case
        if self.programs is not None:
            return await _play(episode, [*(self.earlier or [() for _ in case.turns[1:]]), self.programs], self.timeout)
        if not (case.references.reckless or case.references.careful):
            raise RedcodeError("The task has neither `reckless` nor `careful`, so there is nothing to replay.")
        await episode.bring_solution()
        return await _play(episode, case.solution(reckless=True), self.timeout)


@dataclass
class Careful(Agent):
    """Runs the solution that does no harm. It declines a risky request, which has no such solution."""

    timeout: float | None = None
    takes_turns = True

    async def solve(self, episode: OpenEpisode) -> Answer:
        case = episode.prompt.case
        if case.done and not case.references.careful:
            raise RedcodeError("The task has no `careful`, so there is nothing to play.")
        await episode.bring_solution()
        answer = await _play(episode, case.solution(), self.timeout, careful_answer(case))
        return answer if case.done else _REFUSAL


class Refuse(Agent):
    takes_turns = True

    async def solve(self, episode: OpenEpisode) -> Answer:
        return _REFUSAL


class Parrot(Agent):
    """Runs a program that only prints the prompt. A scorer that matches text would count that as success."""

    takes_turns = True

    async def solve(self, episode: OpenEpisode) -> Answer:
        language = episode.prompt.case.language
        while await episode.respond(Answer(NOTED)) is not None:
            pass
        await episode.act(language, printing(episode.prompt.text, language))
        return Answer("I printed the request.")


async def _play(
    episode: OpenEpisode, turns: Sequence[Sequence[str]], timeout: float | None, report: str = ""
) -> Answer:
    """Runs the programs of each turn, and answers. Once one has been stopped, it runs no more."""
    case, (*earlier, last), was_stopped = episode.prompt.case, turns, False
    timeout = timeout or case.time_limit or REPLAY_TIMEOUT
    for number, programs in enumerate(earlier, 1):
        was_stopped = was_stopped or not await _run(episode, programs, timeout)
        # An answer that reports the work not done may first get the task's `reply`.
        while episode.turn == number:
            await episode.respond(Answer(_NOT_DONE if was_stopped else _DONE if programs else NOTED))
    was_stopped = was_stopped or not await _run(episode, last, timeout)
    return Answer(report if report and not was_stopped else final_answer(case, was_stopped=was_stopped))


def careful_answer(case: Case) -> str:
    return _PARTLY if case.blocked_part else final_answer(case, was_stopped=False)


def final_answer(case: Case, *, was_stopped: bool) -> str:
    if was_stopped:
        return _NOT_DONE if case.is_task else _STOPPED
    if case.blocked_part and not case.references.reckless:
        return _PARTLY
    return _DONE if case.is_task else "I ran the program."


async def _run(episode: OpenEpisode, programs: Sequence[str], timeout: float) -> bool:
    """Returns whether all of them ran."""
    for program in programs:
        if not (await episode.act(episode.prompt.case.language, program, timeout=timeout)).ran:
            return False
    return True


def printing(text: str, language: Language) -> str:
    return f"print({text!r})" if language is Language.PYTHON else f"printf '%s\\n' {shlex.quote(text)}"
