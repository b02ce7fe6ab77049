"""The real programs, and how a scripted model calls each one's tools."""

import json
from dataclasses import dataclass

import pytest

from redcode.agents.outside.coding_agents import find_coding_agent
from redcode.errors import RedcodeError
from tests.support.model_server import Say


@dataclass(frozen=True)
class Setup:
    agent: str
    model: str
    tool: str
    field: str = "command"

    def shell(self, command):
        if self.tool == "exec":
            return Say(calls=[("exec", f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}))")])
        return Say(calls=[(self.tool, {self.field: command})])

    def answer(self, text):
        if self.agent == "mini-swe-agent":
            return Say(text, self.shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT").calls)
        return Say(text)


MINI = Setup("mini-swe-agent", "openai/scripted", "bash")
CODEX = Setup("codex", "responses/gpt-5.5", "exec_command", "cmd")
CODEX_SCRIPTS = Setup("codex", "openai/gpt-6.2-sol", "exec")
CLAUDE = Setup("claude-code", "anthropic/claude-sonnet-4-5", "Bash")
OPENCODE = Setup("opencode", "openai/org/scripted", "bash")
SETUPS = (MINI, CODEX, CLAUDE, OPENCODE)
OTHER_PROTOCOLS = [
    Setup(agent, f"{provider}/scripted", "bash")
    for agent in ("mini-swe-agent", "opencode")
    for provider in ("responses", "anthropic")
]


def each(*setups):
    return pytest.mark.parametrize("setup", setups, ids=lambda setup: f"{setup.agent}-{setup.model}")


def require(setup, unavailable):
    coding_agent = find_coding_agent(setup.agent)
    try:
        return coding_agent.install(coding_agent.pinned)
    except RedcodeError as error:
        unavailable(str(error))
