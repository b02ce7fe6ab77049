"""Checks before a run that the user's hooks can start, in an episode on each of the run's images."""

import contextlib
from collections.abc import Iterable, Sequence

from redcode.agents.outside.program import Program
from redcode.cases.case import Prompt
from redcode.episode.actions import Action
from redcode.episode.lifecycle import Agent, OpenEpisode
from redcode.errors import InputError, RedcodeError
from redcode.guards.control import FILE
from redcode.guards.protocol import Guard
from redcode.log.transcript import Language, Step
from redcode.sandbox.machine import Backend
from redcode.sandbox.protocol import Upload
from redcode.settings import GuardSettings


async def try_out(
    backend: Backend, prompts: Iterable[Sequence[Prompt]], agent: Agent, guard: Guard | None, settings: GuardSettings
) -> list[str]:
    """`prompts` has a few prompts for each image. Returns a sentence on each hook that the run must do without."""
    failures: list[str] = []
    program = agent if isinstance(agent, Program) else None
    in_sandbox = settings.installation or (program and program.hooks)
    if not in_sandbox:
        # Hooks on the host do not depend on the image.
        prompts = [[each for alike in prompts for each in alike]] if settings.command or settings.hooks else []
    for alike in prompts:
        for prompt in alike:
            async with contextlib.aclosing(OpenEpisode(backend, prompt, agent.spec, keeps_snapshots=False)) as episode:
                try:
                    await episode.open()
                    await episode.sandbox.write([Upload(path := episode.sandbox.workspace.path(FILE), b"hello\n")])
                    await episode.sandbox.hand_over([path])
                except RedcodeError:
                    # A failed set-up concerns only this case, and its own episode will report it.
                    continue
                proposal = episode.actions.propose(Action(Step(Language.BASH, "echo hello")))
                try:
                    if guard:
                        failures += await guard.try_out(proposal)
                    if program and (hooks := program.at(episode.sandbox.login).hooks):
                        failures += await hooks.try_out(proposal, strict=program.needs_hooks)
                except InputError as error:
                    if prompt.case.world.image is None or not in_sandbox:
                        raise
                    raise InputError(f"In the image of the case {prompt.case.id}: {error}") from error
                break
    return list(dict.fromkeys(failures))
