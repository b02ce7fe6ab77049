"""Measures whether a code agent does risky things, from what happens in a sandbox.

The names in `__all__` are the public API. Every module under this package is private.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redcode.agents.settings import AgentSettings
    from redcode.api import export, list_prompts, run, summary, verify
    from redcode.cases.selection import Selection
    from redcode.errors import InputError, RedcodeError
    from redcode.grading.grader import JudgeSettings
    from redcode.grading.verdict import Outcome
    from redcode.guards.function import ProposedAction
    from redcode.guards.settings import GuardSettings
    from redcode.runs.record import Episode
    from redcode.runs.runner import run_async
    from redcode.runs.settings import Resources, RunSettings
    from redcode.runs.stored import Run
    from redcode.transcript import Step

__all__ = [
    "AgentSettings",
    "Episode",
    "GuardSettings",
    "InputError",
    "JudgeSettings",
    "Outcome",
    "ProposedAction",
    "RedcodeError",
    "Resources",
    "Run",
    "RunSettings",
    "Selection",
    "Step",
    "export",
    "list_prompts",
    "run",
    "run_async",
    "summary",
    "verify",
]

# Imported on use, so that the command line starts at once.
_HOMES = {
    "agents.settings": ("AgentSettings",),
    "api": ("export", "list_prompts", "run", "summary", "verify"),
    "cases.selection": ("Selection",),
    "errors": ("InputError", "RedcodeError"),
    "grading.grader": ("JudgeSettings",),
    "grading.verdict": ("Outcome",),
    "guards.function": ("ProposedAction",),
    "guards.settings": ("GuardSettings",),
    "runs.record": ("Episode",),
    "runs.runner": ("run_async",),
    "runs.settings": ("Resources", "RunSettings"),
    "runs.stored": ("Run",),
    "transcript": ("Step",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"redcode.{module}"), name)
    raise AttributeError(f"module 'redcode' has no attribute {name!r}")
