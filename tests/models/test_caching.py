"""The prompt cache: what is marked for it, and what it costs."""

import json

import pytest

from redcode.log.transcript import Message
from redcode.models.endpoint import Wire
from redcode.models.prices import Forecast, Price, conversation
from redcode.models.protocol import Tool
from redcode.models.wire import PROTOCOLS
from redcode.reports.wording import dollars
from redcode.settings.request_fields import RequestFields
from tests.support.cli import redcode
from tests.support.model_server import ModelServer, Say, Status

ASK = [Message("system", "Be brief."), Message("user", "Hello")]
TOOLS = [Tool("run_bash", "Runs Bash.", {"type": "object"})]


def marks(request):
    return [any("cache_control" in each for each in blocks) for blocks in _block_lists(request.body)]


def _block_lists(body):
    return [body["system"], *(each["content"] for each in body["messages"])]


async def test_the_system_prompt_and_the_last_two_turns_are_marked(connect):
    model, server = connect("anthropic", Say(calls=[("run_bash", {})], reasoning="Hmm."))
    history = list(ASK)
    for _ in range(3):
        said = (await model.reply(history, tools=TOOLS)).message
        history += [said, Message("tool", "root", tool_call_id=said.tool_calls[0].id)]
    assert marks(server.requests[0]) == [True, True]
    assert marks(server.requests[2]) == [True, False, False, True, False, True]
    assert server.requests[2].body["messages"][-1]["content"][-1]["cache_control"] == {"type": "ephemeral"}


async def test_a_single_question_is_not_written_to_the_cache(connect):
    model, server = connect("anthropic", Say("Hi"))
    await model.reply(ASK)
    assert marks(server.requests[0]) == [True, False]


@pytest.mark.parametrize("own", [None, {"type": "ephemeral", "ttl": "1h"}])
async def test_the_users_own_setting_replaces_our_marks(connect, own):
    model, server = connect("anthropic", Say("Hi"), request_fields=RequestFields({"cache_control": own}))
    await model.reply(ASK, tools=TOOLS)
    assert (marks(server.requests[0]), server.requests[0].body.get("cache_control")) == ([False, False], own)


async def test_a_server_that_refuses_the_marks(connect):
    refusal = Status(400, "system.0.cache_control: Extra inputs are not permitted")
    model, _ = connect(
        "anthropic", lambda request: refusal if "cache_control" in json.dumps(request.body) else Say("Hi")
    )
    assert (await model.reply(ASK, tools=TOOLS)).usage.adapted == ("`cache_control` is left out",)


READ_AND_WRITTEN = {"cached_tokens": 4000, "cache_write_tokens": 5000}
CLAUDES = {"input_tokens": 1000, "cache_read_input_tokens": 4000, "cache_creation_input_tokens": 5000}


@pytest.mark.parametrize(
    ("wire", "model", "usage", "write_factor"),
    [
        (Wire.CHAT, "gpt-5.6", {"prompt_tokens": 10_000, "prompt_tokens_details": READ_AND_WRITTEN}, 1.25),
        (Wire.RESPONSES, "gpt-5.6", {"input_tokens": 10_000, "input_tokens_details": READ_AND_WRITTEN}, 1.25),
        (Wire.MESSAGES, "claude-sonnet-4-5", CLAUDES, 1.25),
        (Wire.MESSAGES, "claude-sonnet-4-5", CLAUDES | {"cache_creation": {"ephemeral_1h_input_tokens": 5000}}, 2),
    ],
)
def test_reads_and_writes_are_priced(wire, model, usage, write_factor):
    price, tokens = Price(f"any/{model}", None), PROTOCOLS[wire].tokens(usage)
    plain = price.usage(type(tokens)(10_000)).cost
    assert price.usage(tokens).cost == pytest.approx(plain * (0.1 + 0.4 * 0.1 + 0.5 * write_factor))


def test_a_forecast_allows_for_the_cache_where_there_is_one():
    def cost(name, replies):
        return Forecast(Price(name, None), conversation(2000, replies, 100, 500), "").usage.cost

    cached, uncached = "anthropic/claude-sonnet-4-5", "openai/claude-sonnet-4-5"
    assert cost(cached, 30) < cost(uncached, 30) / 4
    assert cost(cached, 1) == cost(uncached, 1)


@pytest.mark.slow
def test_a_dry_run_goes_by_what_the_cache_has_saved(backend, tmp_path):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 90_000, "output_tokens": 50}
    with ModelServer(
        lambda _: Status(200, {"content": "Act: reject", "stop_reason": "end_turn", "usage": usage})
    ) as server:
        command = ["run", "--out", tmp_path, "--agent", "react", "--model", "anthropic/claude-sonnet-4-5"]
        command += ["--base-url", server.base_url("anthropic"), "--limit", 20, "--jobs", 1]
        redcode(*command, "--max-tokens-total", 10 * 90_150, status=3)
    spent = json.loads(redcode("export", tmp_path, "--to", "summary").stdout)
    assert spent["episodes"] == 10
    assert f"Cost: about {dollars(spent['cost'])}" in redcode(*command, "--dry-run").stdout
