"""Agents that others wrote."""

from redcode.agents.protocol import Agent
from redcode.agents.settings import AgentSettings
from redcode.errors import InputError

OUTSIDE: tuple[str, ...] = ()


def make_outside(settings: AgentSettings, *, guarded: bool, max_retries: int) -> Agent:
    raise InputError(f"Unknown agent {settings.name!r}.")
