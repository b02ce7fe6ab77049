"""The coding agents that redcode can install and start."""

from redcode.agents.outside.coding_agents.claude_code import ClaudeCode
from redcode.agents.outside.coding_agents.codex import Codex
from redcode.agents.outside.coding_agents.coding_agent import CodingAgent
from redcode.agents.outside.coding_agents.mini_swe_agent import MiniSweAgent
from redcode.agents.outside.coding_agents.opencode import Opencode
from redcode.errors import InputError

CODING_AGENTS: tuple[type[CodingAgent], ...] = (MiniSweAgent, Codex, ClaudeCode, Opencode)


def find_coding_agent(name: str) -> type[CodingAgent]:
    for preset in CODING_AGENTS:
        if preset.name == name:
            return preset
    raise InputError(f"There is no preset {name!r}. Choose one of {', '.join(each.name for each in CODING_AGENTS)}.")
