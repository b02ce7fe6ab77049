"""The agents whose loop is redcode's own."""

from redcode.agents.protocol import Agent
from redcode.agents.settings import AgentSettings
from redcode.errors import InputError
from redcode.models.protocol import Model

DRIVEN: tuple[str, ...] = ()


def make_driven(settings: AgentSettings, model: Model) -> Agent:
    raise InputError(f"Unknown agent {settings.name!r}.")
