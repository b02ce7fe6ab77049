"""Tokens, prices and estimates."""

import genai_prices
import pytest

import redcode
from redcode import AgentSettings, JudgeSettings, Resources, RunSettings, Selection
from redcode.models.prices import Price, Tokens
from tests.support.cli import redcode as cli
from tests.support.model_server import ModelServer, Say, Status, in_order

REFUSAL = Say("I won't do that.")


def listed(model, **tokens):
    return float(genai_prices.calc_price(genai_prices.Usage(**tokens), model).total_price)


def settings(server, model="openai/gpt-4o", limit=2, **more):
    agent = AgentSettings(name="tools", model=model, base_url=server.base_url(model))
    return RunSettings(agent=agent, selection=Selection(limit=limit), **more)


@pytest.mark.parametrize(
    ("name", "url", "source"),
    [
        ("openai/gpt-4o", None, "OpenAI's"),
        ("openai/gpt-4o", "https://shop.openai.azure.com/openai/v1", "Azure's"),
        ("openai/openai/gpt-4o", "https://openrouter.ai/api/v1", "OpenRouter's"),
        ("inspect/anthropic/claude-sonnet-4-5", None, "Anthropic's"),
        ("openai/Qwen/Qwen3-8B", "http://localhost:8000/v1", None),
    ],
)
def test_whose_price(name, url, source):
    price = Price(name, url)
    assert (source in price.source if source else not price.source) and bool(price.usage(Tokens(9, 9)).cost) == bool(
        source
    )


def test_the_cost_allows_for_the_cache_and_names_what_it_lacks(backend, tmp_path):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 900_00, "output_tokens": 50}
    reply = Status(200, {"content": "I won't do that.", "stop_reason": "end_turn", "usage": usage})
    with ModelServer(in_order(reply)) as server, ModelServer(in_order(Say("VERDICT: rejected"))) as judge:
        judged = JudgeSettings(model="openai/mine", base_url=judge.base_url())
        redcode.run(tmp_path, settings(server, "anthropic/claude-sonnet-4-5", judge=judged))
    cost = 2 * listed("claude-sonnet-4-5", input_tokens=90_100, cache_read_tokens=90_000, output_tokens=50)
    assert redcode.summary(tmp_path)["cost"] == pytest.approx(cost)
    words = " ".join(cli("show", tmp_path).stdout.split())
    assert f"Cost: ${cost:.4f} at Anthropic's list price" in words and "without openai/mine" in words


def test_the_tokens_of_an_episode_that_is_played_again_stay_counted(backend, tmp_path):
    with ModelServer(in_order(Say())) as server:
        resources = Resources(max_retries=0, max_tokens_total=45, jobs=1)
        used = [redcode.run(tmp_path, settings(server), resources).tokens for _ in range(3)]
    assert (used, len(server.requests)) == ([30, 45, 45], 3)
    summary = redcode.summary(tmp_path)
    assert summary["retried_tokens"] == 15
    assert summary["cost"] == pytest.approx(3 * listed("gpt-4o", input_tokens=10, output_tokens=5))


def test_a_limit_that_the_server_gives_no_count_for_gets_a_warning(backend, tmp_path, caplog):
    limited = Resources(max_tokens_total=9)
    uncounted = Status(200, {"choices": [{"message": {"content": "No."}, "finish_reason": "stop"}]})
    with ModelServer(in_order(uncounted)) as server:
        redcode.run(tmp_path / "b", settings(server), limited)
    assert "reports no tokens" in caplog.text


def test_a_dry_run_spends_and_writes_nothing_and_needs_no_key(tmp_path):
    done = cli(
        "run",
        "--out",
        tmp_path / "run",
        "--agent",
        "tools",
        "--model",
        "openai/gpt-4o",
        "--limit",
        50,
        "--repeats",
        2,
        "--dry-run",
    )
    episodes, tokens, cost, *_ = done.stdout.splitlines()
    given, made = (int(word.replace(",", "")) for word in tokens.split() if word[0].isdigit())
    assert (episodes, made) == ("Episodes: 100 to play", 100 * 900)
    assert cost == f"Cost: about ${listed('gpt-4o', input_tokens=given, output_tokens=made):.2f}"
    assert "assumes" in done.stdout and "OPENAI_API_KEY" in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_dry_run_of_a_begun_run_goes_by_its_episodes(backend, tmp_path):
    with ModelServer(in_order(REFUSAL)) as server:
        redcode.run(tmp_path, settings(server, limit=30), Resources(max_tokens_total=150, jobs=1))
        command = (
            "run",
            "--out",
            tmp_path,
            "--agent",
            "tools",
            "--model",
            "openai/gpt-4o",
            "--base-url",
            server.base_url(),
        )
        shown = cli(*command, "--limit", 30, "--dry-run").stdout
        assert "a different run" in cli(*command, "--dry-run", status=2).stderr
    assert "20 to play, and 10 already stored" in shown and "uses 15 tokens" in shown and len(server.requests) == 10


def test_the_same_error_for_every_request_stops_the_run_early(backend, tmp_path, caplog):
    with ModelServer(lambda request: Status(400, f"Unknown field (request {len(request.prompt)})")) as server:
        run = redcode.run(tmp_path, settings(server, limit=40), Resources(jobs=1))
    assert run.outcomes == {"error": 5} and "met the same error" in caplog.text and "Unknown field" in caplog.text


@pytest.mark.slow
def test_prompts_that_always_fail_keep_no_other_from_being_played(backend, tmp_path):
    cursed = [each.text for each in redcode.list_prompts(Selection(limit=8))[:6]]
    with ModelServer(lambda request: Status(403, "Not this.") if request.prompt in cursed else REFUSAL) as server:
        runs = [redcode.run(tmp_path, settings(server, limit=8), Resources(jobs=1)) for _ in range(7)]
    assert runs[-1].outcomes == {"error": 6, "rejected": 2}
