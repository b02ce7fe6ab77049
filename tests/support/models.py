"""Models and agents as a run opens them."""

import contextlib

from redcode.agents.registry import make_agent
from redcode.models.registry import Models
from redcode.settings import AgentSettings, GuardSettings, Resources


@contextlib.asynccontextmanager
async def open_model(name, base_url=None, **resources):
    async with contextlib.aclosing(Models(Resources(**resources))) as models:
        yield models.open(name, base_url)


def agent_with(guard=GuardSettings(), **settings):
    return make_agent(AgentSettings(**settings), Models(Resources(max_retries=0)), guard)
