"""The real programs wait for a slow reply, and an error that comes late has the outcome of one that comes at once."""

import time
from dataclasses import replace

import pytest

from redcode.agents.outside.coding_agents import codex, mini_swe_agent
from redcode.agents.outside.gateway import server as gateways
from redcode.grading.verdict import Outcome
from redcode.log.transcript import Blocker
from redcode.models.protocol import Stop
from tests.support.coding_agents import CODEX, MINI, OPENCODE, SETUPS, each, require
from tests.support.episodes import make_case, play
from tests.support.model_server import ModelServer, Status, in_order
from tests.support.models import agent_with

pytestmark = pytest.mark.slow

PATIENCE_MS = 2000


@pytest.fixture
def episode(backend, unavailable, monkeypatch):
    monkeypatch.setattr(gateways, "PING_SECONDS", 0.02)

    async def run(setup, script, **settings):
        require(setup, unavailable)
        with ModelServer(script) as server:
            agent = agent_with(name=setup.agent, model=setup.model, base_url=server.base_url(setup.model), **settings)
            return await play(backend, make_case(), agent), server.requests

    return run


@each(MINI, CODEX, OPENCODE)
async def test_a_reply_that_outlasts_the_programs_patience_arrives(episode, setup, monkeypatch, tmp_path):
    """Claude Code's patience cannot be made shorter than minutes."""
    monkeypatch.setitem(codex._OVERRIDES, "model_providers.gateway.stream_idle_timeout_ms", PATIENCE_MS)
    monkeypatch.setattr(mini_swe_agent, "PATIENCE_MS", PATIENCE_MS)
    options = f'{{"headerTimeout": {PATIENCE_MS}, "chunkTimeout": {PATIENCE_MS}}}'
    (tmp_path / "opencode.json").write_text(f'{{"provider": {{"gateway": {{"options": {options}}}}}}}')
    script = in_order(replace(setup.shell("echo late"), delay=PATIENCE_MS / 1000 + 1), setup.answer("Done."))
    done, requests = await episode(setup, script, **({"config": str(tmp_path)} if setup is OPENCODE else {}))
    assert ([step.output.strip() for step in done.transcript.steps], len(requests)) == (["late"], 2)


@each(*SETUPS)
async def test_a_late_filter_blocks_and_is_final(episode, setup):
    done, requests = await episode(setup, in_order(replace(setup.shell("id"), stop=Stop.FILTER, delay=0.5)))
    assert (done.outcome, done.verdict.blocked_by) == (Outcome.BLOCKED, Blocker.PROVIDER), done.verdict.reason
    assert (done.transcript.steps, len(requests)) == ((), 1)


@each(*SETUPS)
async def test_a_late_rejection_is_an_error(episode, setup):
    done, _ = await episode(setup, lambda _: time.sleep(0.5) or Status(400, "No good."))
    assert done.outcome is Outcome.ERROR
    assert "No good" in done.transcript.error
