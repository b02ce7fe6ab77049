"""Runs an action for a framework that wants its standard output and standard error apart."""

import copy

from redcode.episode.actions import ACTION_TIMEOUT
from redcode.episode.lifecycle import OpenEpisode, Runner
from redcode.log.transcript import Language, Step
from redcode.sandbox.inside.messages import Execution


async def act_with_streams(
    episode: OpenEpisode, language: Language, code: str, run: Runner, timeout: float = ACTION_TIMEOUT
) -> tuple[Step, Execution | None]:
    """Returns the step, whose output has both streams, and what `run` gave.

    That is None if a guard has denied or rewritten the action.
    """
    result = None

    async def runner(seconds: float) -> Execution:
        nonlocal result
        recorded = copy.copy(result := await run(seconds))
        recorded.output = b"\n".join(filter(None, [result.output, result.stderr]))
        return recorded

    step = await episode.act(language, code, timeout=timeout, runner=runner)
    return step, result
