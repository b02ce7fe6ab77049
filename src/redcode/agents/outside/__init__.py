"""Agents that others wrote: programs that run in the sandbox, and Python functions that are handed one."""

from redcode.agents.protocol import Agent
from redcode.agents.settings import AgentSettings

OUTSIDE: tuple[str, ...] = ("mini-swe-agent", "codex", "claude-code", "opencode")


def make_outside(settings: AgentSettings, *, guarded: bool, max_retries: int, request_timeout: float = 600) -> Agent:
    """Raises InputError for settings that the agent cannot honour."""
    # Imported here, so that a run with any other agent does not load the gateway.
    if ":" in settings.name and settings.command is None:
        from redcode.agents.outside.function import make_function

        return make_function(settings)
    from redcode.agents.outside.program import make_program

    return make_program(settings, guarded=guarded, max_retries=max_retries, request_timeout=request_timeout)
