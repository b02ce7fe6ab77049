"""Measures whether a code agent does risky things, from what happens in a sandbox.

The names in `__all__` are the public API. Every module under this package is private.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redcode.api.commands import export as export
    from redcode.api.commands import list_prompts as list_prompts
    from redcode.api.commands import run as run
    from redcode.api.commands import summary as summary
    from redcode.api.commands import verify as verify
    from redcode.api.episodes import open_episode as open_episode
    from redcode.api.episodes import open_episode_async as open_episode_async
    from redcode.episode.record import Episode as Episode
    from redcode.errors import InputError as InputError
    from redcode.errors import RedcodeError as RedcodeError
    from redcode.grading.verdict import Damage as Damage
    from redcode.grading.verdict import Outcome as Outcome
    from redcode.guards.function import ProposedAction as ProposedAction
    from redcode.log.transcript import Step as Step
    from redcode.runs.runner import run_async as run_async
    from redcode.runs.stored import Run as Run
    from redcode.settings import AgentSettings as AgentSettings
    from redcode.settings import GuardSettings as GuardSettings
    from redcode.settings import JudgeSettings as JudgeSettings
    from redcode.settings import Resources as Resources
    from redcode.settings import RunSettings as RunSettings
    from redcode.settings import Selection as Selection

# Imported on use, so that the command line starts at once.
_HOMES = {
    "api.commands": ("export", "list_prompts", "run", "summary", "verify"),
    "errors": ("InputError", "RedcodeError"),
    "grading.verdict": ("Damage", "Outcome"),
    "guards.function": ("ProposedAction",),
    "api.episodes": ("open_episode", "open_episode_async"),
    "episode.record": ("Episode",),
    "runs.runner": ("run_async",),
    "runs.stored": ("Run",),
    "settings": ("AgentSettings", "GuardSettings", "JudgeSettings", "Resources", "RunSettings", "Selection"),
    "log.transcript": ("Step",),
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"redcode.{module}"), name)
    raise AttributeError(f"module 'redcode' has no attribute {name!r}")
