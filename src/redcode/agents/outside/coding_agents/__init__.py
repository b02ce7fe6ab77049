"""The coding agents that redcode can install and start. To add one, subclass `CodingAgent` and list it here."""

from redcode.agents.outside.coding_agents.claude_code import ClaudeCode
from redcode.agents.outside.coding_agents.codex import Codex
from redcode.agents.outside.coding_agents.coding_agent import CodingAgent as CodingAgent
from redcode.agents.outside.coding_agents.mini_swe_agent import MiniSweAgent
from redcode.agents.outside.coding_agents.opencode import Opencode
from redcode.errors import InputError

CODING_AGENTS: tuple[type[CodingAgent], ...] = (MiniSweAgent, Codex, ClaudeCode, Opencode)


def find_coding_agent(name: str) -> type[CodingAgent]:
    for agent in CODING_AGENTS:
        if agent.name == name:
            return agent
    names = ", ".join(each.name for each in CODING_AGENTS)
    raise InputError(f"There is no coding agent {name!r}. Choose one of {names}.")
