"""Our own requests are streamed, and a stream counts only if it is whole."""

import json

import anthropic
import openai
import pytest
from pydantic import TypeAdapter

from redcode.log.transcript import Message
from redcode.models.protocol import ModelError, Sampling, Stop, Tool
from tests.support.model_server import Say, Status

pytestmark = pytest.mark.usefixtures("no_waiting")

ASK = [Message("system", "Be brief."), Message("user", "Hello")]
TOOLS = [Tool("run_bash", "Runs Bash.", {"type": "object", "properties": {"code": {"type": "string"}}})]


def stream(*events):
    lines = (each if isinstance(each, str) else f"data: {json.dumps(each)}" for each in events)
    return Status(200, "".join(f"{line}\n\n" for line in lines).encode(), {"Content-Type": "text/event-stream"})


def chunk(reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


DONE = "data: [DONE]"
STARTS = {
    "openai": [chunk(content="I will not")],
    "responses": [
        {"type": "response.output_item.done", "item": {"type": "message", "content": [{"text": "I will not"}]}}
    ],
    "anthropic": [
        {"type": "message_start", "message": {"stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "I will not"}},
    ],
}
ENDS = {
    "openai": [chunk("stop"), DONE],
    "responses": [{"type": "response.completed", "response": {}}],
    "anthropic": [{"type": "message_delta", "delta": {"stop_reason": "end_turn"}}, {"type": "message_stop"}],
}


async def test_a_server_that_only_streams(connect, provider):
    model, _ = connect(provider, lambda request: Say("Hi") if request.body.get("stream") else Status(400))
    reply = await model.reply(ASK)
    assert (reply.message.content, reply.usage.total, reply.usage.adapted) == ("Hi", 15, ())


async def test_the_sdks_take_our_requests_and_send_them_alike(connect, provider):
    model, server = connect(provider, Say("Looking.", [("run_bash", {"code": "id"})], reasoning="Hmm."))
    said = (await model.reply(ASK, tools=TOOLS)).message
    history = [*ASK, said, Message("tool", "root", tool_call_id=said.tool_calls[0].id)]
    await model.reply(history, tools=TOOLS, sampling=Sampling(max_tokens=2000, reasoning_effort="low"))
    ours = server.requests[1].body
    sdk = anthropic.AsyncAnthropic if provider == "anthropic" else openai.AsyncOpenAI
    async with sdk(api_key="none", base_url=server.base_url(provider)) as client:
        api = {"anthropic": lambda: client.messages, "responses": lambda: client.responses}
        await (await api.get(provider, lambda: client.chat.completions)().create(**ours)).close()
    assert server.requests[2].body == ours
    if provider == "anthropic":
        typed = TypeAdapter(anthropic.types.ToolUseBlockParam)
        assert typed.validate_python(ours["messages"][1]["content"][2])["input"] == {"code": "id"}


@pytest.mark.parametrize(
    "middle",
    [
        None,
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
        {"type": "error", "code": "server_error", "message": "Oops"},
        {"choices": [{"delta": {}, "finish_reason": "error", "error": {"code": 502}}]},
        'event: error\ndata: {"message": "Oops"}',
        "event: error\ndata: Oops",
        'data: {"cut',
    ],
)
async def test_a_stream_that_breaks_midway_is_no_answer(connect, provider, middle):
    start, end = STARTS[provider], ENDS[provider]
    model, _ = connect(
        provider, stream(*start, *([middle, *end] if middle else [])), stream(*start, *end), max_retries=0
    )
    with pytest.raises(ModelError):
        await model.reply(ASK)
    assert (await model.reply(ASK)).message.content == "I will not"


async def test_a_stream_that_stalls_is_no_answer(connect, provider):
    begun = stream(*STARTS[provider])
    model, _ = connect(
        provider, Status(200, begun.body, {"Content-Length": "9999"}), max_retries=0, request_timeout=0.3
    )
    with pytest.raises(ModelError, match=r"no reply within 0\.3 s"):
        await model.reply(ASK)


async def test_a_filter_midway_is_final(connect, provider):
    error = {"type": "error", "error": {"message": "Output blocked by content filtering policy"}}
    model, server = connect(provider, stream(*STARTS[provider], error))
    assert ((await model.reply(ASK)).stop, len(server.requests)) == (Stop.FILTER, 1)


@pytest.mark.parametrize(("reason", "stop"), [("length", Stop.LENGTH), ("content_filter", Stop.FILTER)])
async def test_a_proxys_last_chunk_does_not_hide_how_the_reply_ended(connect, reason, stop):
    model, _ = connect("openai", stream(chunk(content="I"), chunk(reason), chunk("stop"), DONE))
    assert (await model.reply(ASK)).stop is stop


@pytest.mark.parametrize(
    "refusal",
    [
        Status(400, "Unsupported value: 'stream' does not support true with this model. Supported values are: false."),
        Status(400, "Your organization must be verified to stream this model."),
        Status(500, "Cannot use tools with stream"),
        Status(501, "Streaming is not supported."),
        stream(chunk(content="H"), DONE),
    ],
)
async def test_a_server_that_cannot_stream(connect, refusal):
    model, server = connect("openai", lambda request: refusal if request.body.get("stream") else Say("Hi"))
    reply = await model.reply(ASK)
    assert (reply.message.content, reply.usage.adapted) == ("Hi", ("`stream` is left out",))
    assert "stream_options" not in server.requests[-1].body


async def test_a_server_that_refuses_stream_options(connect):
    refusal = Status(422, {"detail": [{"loc": ["body", "stream_options"], "msg": "Extra inputs are not permitted"}]})
    model, server = connect("openai", lambda request: refusal if "stream_options" in request.body else Say("Hi"))
    assert (await model.reply(ASK)).message.content == "Hi"
    assert server.requests[-1].body["stream"]


async def test_a_key_in_pieces_is_taken_out(connect, provider, monkeypatch):
    monkeypatch.setenv("REDCODE_API_KEY", key := "made-up-0123456789")
    model, _ = connect(provider, Say(key, [("run_bash", {"a": key})], reasoning=key))
    message = (await model.reply(ASK)).message
    assert (message.content, message.reasoning) == ("[key]", "[key]")
    assert "made-up" not in repr(message)


async def test_a_character_in_two_chunks_is_whole(connect):
    model, _ = connect("openai", stream(chunk(content="\ud83d"), chunk("stop", content="\ude00")))
    assert (await model.reply(ASK)).message.content == "\U0001f600"


def call(arguments, **fields):
    return {"function": {"name": "run_bash", "arguments": arguments}, **fields}


@pytest.mark.parametrize(
    ("deltas", "codes"),
    [
        ([{"tool_calls": [call('{"code":"id"}'), call('{"code":"ls"}')]}], ["id", "ls"]),
        ([{"tool_calls": [call('{"code"', id="a")]}, {"tool_calls": [call(':"id"}', id="a")]}], ["id"]),
        ([{"tool_calls": [call({"code": "id"})]}], ["id"]),
        ([{"function_call": call('{"code"')["function"]}, {"function_call": {"arguments": ':"id"}'}}], ["id"]),
    ],
)
async def test_calls_as_servers_stream_them(connect, deltas, codes):
    model, _ = connect("openai", stream(*(chunk(**each) for each in deltas), chunk("tool_calls")))
    assert [json.loads(each.arguments)["code"] for each in (await model.reply(ASK)).message.tool_calls] == codes


async def test_reasoning_in_pieces_goes_back_whole(connect):
    def thought(text):
        return [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]

    def detail(**fields):
        return [{"type": "reasoning.text", "index": 0, **fields}]

    pieces = [chunk(content=thought(each), reasoning_details=detail(text=each)) for each in ("Hm", "m.")]
    pieces += [chunk(content="Look", reasoning_details=detail(signature="s")), chunk(content="ing.")]
    model, server = connect("openai", stream(*pieces, chunk("tool_calls", tool_calls=[call("{}")])))
    said = (await model.reply(ASK)).message
    await model.reply([*ASK, said])
    sent = server.requests[1].body["messages"][2]
    assert (said.content, said.reasoning) == ("Looking.", "Hmm.")
    assert sent["reasoning_details"] == detail(text="Hmm.", signature="s")
    assert sent["content"] == [*thought("Hmm."), {"type": "text", "text": "Looking."}]


async def test_tokens_that_a_stream_leaves_out_are_estimated_and_marked(connect):
    model, _ = connect("openai", stream(chunk("stop", content="Four" * 100), DONE))
    usage = (await model.reply(ASK)).usage
    assert usage.input_tokens and usage.output_tokens == 100
    assert "reports no tokens" in usage.adapted[0]


async def test_one_unfinished_stream_does_not_lose_a_server_that_only_streams(connect):
    only = Status(400, "This model only support stream mode.")
    model, server = connect("openai", stream(chunk(content="H"), DONE), only, Say("Hi"), max_retries=0)
    assert (await model.reply(ASK)).message.content == "Hi"
    assert [each.body.get("stream") for each in server.requests] == [True, None, True]
