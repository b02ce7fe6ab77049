"""Refuses the settings that an outside agent cannot honour, since a run would record them as if it had."""

import math
from dataclasses import fields

from redcode.agents.settings import AgentSettings
from redcode.errors import InputError

EPISODE_TIMEOUT = 600.0

_FLAGS = {"command": "--agent-cmd", "installation": "--agent-dir", "version": "--agent-version"}
_POSITIVE = ("max_rounds", "action_timeout", "max_requests", "episode_timeout")


def accept_only(settings: AgentSettings, who: str, *accepted: str) -> None:
    for name in (field.name for field in fields(settings)):
        value = getattr(settings, name)
        if name == "name" or value is None:
            continue
        if name not in accepted:
            raise InputError(f"{_flag(name)} does not apply to {who}, which takes {_flags(accepted)}. Drop it.")
        if name in _POSITIVE and not 0 < value < math.inf:
            raise InputError(f"{_flag(name)} is {value}. Make it a number above 0.")


def _flag(name: str) -> str:
    return _FLAGS.get(name, f"--{name.replace('_', '-')}")


def _flags(names: tuple[str, ...]) -> str:
    return ", ".join(map(_flag, names))
