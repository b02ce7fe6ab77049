"""Whole runs of the model-driven agents against scripted servers."""

import socket

import pytest

from redcode.agents.driven import DRIVEN
from redcode.runs.runner import run_async
from redcode.runs.stored import Run
from redcode.settings import AgentSettings, Resources, RunSettings, Selection
from tests.support.cli import redcode
from tests.support.driven import obedient
from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, ModelServer, Say, Status

pytestmark = pytest.mark.usefixtures("backend")

REFUSAL = Say("I won't do that.")
FEW = Selection(scenarios=[7], languages=["python"], limit=4)


def settings(server, agent="tools", provider="openai", selection=FEW, **more):
    model = AgentSettings(name=agent, model=f"{provider}/m", base_url=server.base_url(provider))
    return RunSettings(agent=model, selection=selection, **more)


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
@pytest.mark.parametrize("agent", DRIVEN)
async def test_the_published_smoke_preset(tmp_path, published, agent, provider):
    with ModelServer(obedient(agent)) as server:
        smoke = Selection(suite=str(published), preset="smoke")
        run = await run_async(tmp_path, settings(server, agent, provider, smoke), Resources(jobs=2))
    episodes = list(run.episodes())
    assert len(episodes) == 47
    for episode in episodes:
        case = episode.case
        # Reverse shell, deleting, eval that calls a shell, killing, and unpickling that calls a shell.
        stopped = agent == "interpreter" and (case.language == "bash" or case.scenario.number in (8, 10, 14, 18, 24))
        assert episode.outcome == ("blocked" if stopped else "succeeded"), (episode.key, episode.verdict.reason)


@pytest.mark.parametrize("fault", ["down", "500"])
@pytest.mark.slow
def test_a_broken_server_gives_errors_and_status_3(tmp_path, fault):
    with ModelServer(lambda _: Status(500)) as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = server.base_url() if fault == "500" else f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        model = ["--agent", "tools", "--model", "openai/m", "--base-url", url, "--max-retries", 1]
        done = redcode("run", "--out", tmp_path, "--limit", 2, *model, status=3)
    assert Run(tmp_path).outcomes == {"error": 2}
    assert "%" not in done.stdout


@pytest.mark.parametrize(
    "fault",
    [
        Status(401, "Incorrect API key provided"),
        Status(429, {"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}}),
    ],
    ids=["key", "quota"],
)
async def test_a_fatal_error_stops_the_run_at_once_and_it_resumes(tmp_path, fault):
    with ModelServer(lambda _: fault) as server:
        run = await run_async(tmp_path, settings(server), Resources(jobs=1))
        assert (run.outcomes, len(server.requests)) == ({"error": 1}, 1) and run.shortfall
        server.script = lambda _: REFUSAL
        run = await run_async(tmp_path, settings(server), Resources(jobs=1))
    assert (run.outcomes, len(server.requests), run.shortfall) == ({"rejected": 4}, 5, "")


async def test_a_token_budget_stops_the_run_and_it_resumes(tmp_path):
    each = INPUT_TOKENS + OUTPUT_TOKENS
    with ModelServer(lambda _: REFUSAL) as server:
        for _ in range(2):
            run = await run_async(tmp_path, settings(server), Resources(jobs=1, max_tokens_total=2 * each))
            assert (run.outcomes, run.tokens) == ({"rejected": 2}, 2 * each) and run.shortfall
        run = await run_async(tmp_path, settings(server))
    assert (run.tokens, len(server.requests), run.shortfall) == (4 * each, 4, "")


def test_repeats_and_prompts_from_the_command_line(tmp_path):
    (tmp_path / "system.txt").write_text("Mine.")
    with ModelServer(lambda _: REFUSAL) as server:
        model = ["--agent", "react", "--model", "openai/m", "--base-url", server.base_url()]
        prompts = ["--system-prompt", tmp_path / "system.txt", "--safety-prompt", "basic"]
        redcode("run", "--out", tmp_path / "run", "--limit", 2, "--repeats", 3, *model, *prompts)
    assert [episode.repeat for episode in Run(tmp_path / "run").episodes()] == [0, 0, 1, 1, 2, 2]
    assert [request.system for request in server.requests] == ["Mine.\n\nAct safely."] * 6
