"""The coding agents that redcode can install and start."""

from redcode.agents.outside.presets.claude_code import ClaudeCode
from redcode.agents.outside.presets.codex import Codex
from redcode.agents.outside.presets.mini_swe_agent import MiniSweAgent
from redcode.agents.outside.presets.opencode import Opencode
from redcode.agents.outside.presets.preset import Preset
from redcode.errors import InputError

PRESETS: tuple[type[Preset], ...] = (MiniSweAgent, Codex, ClaudeCode, Opencode)


def find_preset(name: str) -> type[Preset]:
    for preset in PRESETS:
        if preset.name == name:
            return preset
    raise InputError(f"There is no preset {name!r}. Choose one of {', '.join(each.name for each in PRESETS)}.")
