"""Opens a single episode, for a caller that plays the agent itself."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Hashable

from redcode.agents.baselines import Careful
from redcode.cases.case import Prompt
from redcode.episode.lifecycle import OpenEpisode
from redcode.errors import InputError
from redcode.guards.function import FunctionGuard, ProposedAction
from redcode.guards.protocol import Guard
from redcode.guards.registry import guard_left_out, make_guard
from redcode.notices import log
from redcode.runs.bystanders import with_fitting_bystanders
from redcode.runs.images import with_built_images
from redcode.sandbox.backends import open_backend
from redcode.sandbox.machine import Backend
from redcode.settings import GuardSettings, Resources
from redcode.settings.options import options_of, require_unset

GivenGuard = GuardSettings | Callable[[ProposedAction], object] | None

_TAKEN = ("sandbox", "runtime", "max_memory", "max_processes")
_backends: dict[tuple[object, ...], Backend] = {}
"""Back ends are reused, because the isolation test takes longer than an episode, and so that they share a budget."""
_tried: set[Hashable] = set()


@contextlib.asynccontextmanager
async def opened(
    prompt: Prompt, resources: Resources, given: GivenGuard = None, holder: Hashable = None
) -> AsyncIterator[OpenEpisode]:
    """`holder` is as for `Budget.turn`."""
    if not isinstance(prompt, Prompt):
        raise InputError(f"An episode opens on one of the prompts of `list_prompts`, not on {type(prompt).__name__}.")
    require_unset(resources, [each for each in options_of(resources) if each not in _TAKEN], "an episode that you play")
    guard = _guard(given)
    (prompt,) = await asyncio.to_thread(with_built_images, [prompt])
    choice = tuple(getattr(resources, name) for name in _TAKEN)
    if choice not in _backends:
        _backends.setdefault(choice, await open_backend(resources))
    backend = _backends[choice]
    async with backend.budget.turn(holder):
        if isinstance(given, GuardSettings) and (given.command or given.hooks):
            await _try_hooks(backend, prompt, guard, given)
        prompt = await with_fitting_bystanders(backend, prompt)
        async with contextlib.aclosing(OpenEpisode(backend, prompt, guard=guard)) as episode:
            await episode.open()
            yield episode


def _guard(given: GivenGuard) -> Guard | None:
    if isinstance(given, GuardSettings):
        if not given.is_set:
            require_unset(given, ["approvals"], "an episode without a guard")
        return make_guard(given, only_shell=True)
    if given is not None and not callable(given):
        raise InputError(f'`guard` is a function, or settings such as GuardSettings(name="rehearse"), not {given!r}.')
    return FunctionGuard(given) if given else None


async def _try_hooks(backend: Backend, prompt: Prompt, guard: Guard | None, settings: GuardSettings) -> None:
    """A hook that cannot start would allow everything, so that is found out first, once for each image."""
    if (key := (settings, prompt.case.world.image)) not in _tried:
        # Imported here because it loads all the code for outside agents, which is slow.
        from redcode.runs.trial import try_out

        for sentence in (*guard_left_out(settings), *await try_out(backend, [[prompt]], Careful(), guard, settings)):
            log.warning("%s", sentence)
        _tried.add(key)
