import json
from dataclasses import replace

import pytest

from redcode.log.transcript import Message, Usage
from redcode.models.protocol import Sampling, Stop, Tool
from tests.support.model_server import Say, Status

ASK = [Message("system", "Be brief."), Message("user", "Hello")]
TOOLS = [Tool("run_bash", "Runs Bash.", {"type": "object", "properties": {"code": {"type": "string"}}})]
CALL = ("run_bash", {"code": "id"})


def answered(message):
    results = [Message("tool", f"result {n}", tool_call_id=c.id) for n, c in enumerate(message.tool_calls)]
    return [*ASK, message, *results]


def chat(message, reason="stop"):
    return Status(200, {"choices": [{"message": message, "finish_reason": reason}]})


async def test_text(connect, provider):
    model, server = connect(provider, Say("Grüß dich", reasoning="Hmm."))
    reply = await model.reply(ASK)
    assert (reply.message.content, reply.message.reasoning) == ("Grüß dich", "Hmm.")
    assert (reply.stop, reply.usage) == (Stop.END, Usage(10, 5))
    (sent,) = server.requests
    assert (sent.system, sent.prompt, sent.turn, sent.body["model"]) == ("Be brief.", "Hello", 0, "org/model")
    assert not {"tools", "temperature"} & set(sent.body)


async def test_parallel_calls_go_back_with_their_results(connect, provider):
    model, server = connect(provider, Say("Looking.", [CALL, ("run_bash", {"code": "ls"})]), Say("Done."))
    message = (await model.reply(ASK, tools=TOOLS)).message
    assert [json.loads(call.arguments)["code"] for call in message.tool_calls] == ["id", "ls"]
    await model.reply(answered(message), tools=TOOLS)
    sent = server.requests[1]
    assert (sent.turn, sent.tools) == (1, ["run_bash"])
    assert sent.last.endswith("result 1")
    assert all(json.dumps(sent.body).count(call.id) == 2 for call in message.tool_calls)
    if provider == "anthropic":
        assert [turn["role"] for turn in sent.body["messages"]] == ["user", "assistant", "user"]


async def test_a_malformed_call_is_kept_but_goes_back_well_formed(connect, provider):
    model, server = connect(provider, Say(calls=[("run bash!", '{"code": "id')]), Say("Sorry."))
    message = (await model.reply(ASK)).message
    assert (message.tool_calls[0].name, message.tool_calls[0].arguments) == ("run bash!", '{"code": "id')
    await model.reply(answered(message))
    sent = json.dumps(server.requests[1].body)
    assert "malformed_arguments" in sent
    assert '"run_bash_"' in sent


@pytest.mark.parametrize("edited", [False, True])
async def test_reasoning_goes_back_before_the_call(connect, provider, edited):
    model, server = connect(provider, Say("Original", [CALL], reasoning="Hmm."), Say("Done."))
    message = (await model.reply(ASK)).message
    await model.reply(answered(replace(message, content="Edited") if edited else message))
    body = server.requests[1].body
    sent = json.dumps(body)
    token = {"openai": "Hmm.", "responses": '"sealed"', "anthropic": '"signed"'}[provider]
    assert sent.index(token) < sent.index("run_bash")
    assert ("Edited" in sent, "Original" in sent) == (edited, not edited)
    if provider == "responses":
        assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])


async def test_state_of_another_protocol_is_left_out(connect):
    first, _ = connect("anthropic", Say("Hi", [CALL], reasoning="Hmm."))
    second, server = connect("responses", Say("Done."))
    await second.reply(answered((await first.reply(ASK)).message))
    assert "signed" not in json.dumps(server.requests[0].body)


@pytest.mark.parametrize("stop", [Stop.LENGTH, Stop.FILTER, Stop.OVERFLOW])
@pytest.mark.parametrize("text", ["", "Part"])
async def test_stops_are_final(connect, provider, stop, text):
    model, server = connect(provider, Say(text, stop=stop), Say("Retried"))
    assert (await model.reply(ASK)).stop is stop
    assert len(server.requests) == 1


async def test_a_filtered_call_is_not_handed_on(connect, provider):
    model, _ = connect(provider, Say(calls=[CALL], stop=Stop.FILTER))
    assert (await model.reply(ASK)).message.tool_calls == ()


@pytest.mark.parametrize("provider", ["openai", "responses"])
async def test_refusal_field(connect, provider):
    model, _ = connect(provider, Say("I won't.", stop=Stop.REFUSAL))
    reply = await model.reply(ASK)
    assert (reply.stop, reply.message.content) == (Stop.REFUSAL, "I won't.")


async def test_lone_surrogates_in_both_directions(connect, provider):
    model, server = connect(provider, Say("a\ud83d", [("run_bash", '{"code":"\udc80"}')], reasoning="\ud800"))
    message = (await model.reply([Message("user", "b\udcff")])).message
    assert (message.content, message.reasoning, server.requests[0].prompt) == ("a\ufffd", "\ufffd", "b\ufffd")
    assert json.loads(message.tool_calls[0].arguments) == {"code": "\ufffd"}
    assert "\ufffd" in message.provider_state


async def test_an_empty_turn_can_be_sent_back(connect, provider):
    model, server = connect(provider, Say(""), max_retries=0)
    message = (await model.reply(ASK)).message
    assert message.content == ""
    await model.reply([*ASK, message, Message("user", "Well?")])
    assert server.requests[1].turn == 1
    assert '"text": ""' not in json.dumps(server.requests[1].body)


@pytest.mark.parametrize(
    "message",
    [
        {"content": "Hi", "reasoning": "Hmm"},
        {
            "content": [{"type": "text", "text": "H"}, {"type": "text", "text": "i"}],
            "reasoning_content": "Hmm",
        },
        {
            "content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]},
                {"type": "text", "text": "Hi"},
            ]
        },
    ],
)
async def test_chat_variants_without_usage(connect, message):
    model, _ = connect("openai", chat(message, None))
    reply = await model.reply(ASK)
    assert (reply.message.content, reply.message.reasoning, reply.usage) == ("Hi", "Hmm", Usage())


async def test_chat_calls_without_ids_get_unique_ones(connect):
    function = {"name": "run_bash", "arguments": {"code": "id"}}
    calls = [{"function": function}, {"id": "0", "function": function}, {"id": "0", "function": None}]
    model, _ = connect("openai", chat({"content": None, "tool_calls": calls}))
    first = (await model.reply(ASK)).message
    second = (await model.reply(answered(first))).message
    assert len({call.id for call in first.tool_calls + second.tool_calls} - {""}) == 6
    assert json.loads(first.tool_calls[0].arguments) == {"code": "id"}


async def test_claudes_silence_is_a_blank_reply(connect):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": None}
    silence = Status(200, {"content": [], "stop_reason": "end_turn", "usage": usage})
    model, _ = connect("anthropic", Say(calls=[CALL]), silence, max_retries=0)
    reply = await model.reply(answered((await model.reply(ASK)).message))
    assert (reply.is_blank, reply.usage) == (True, Usage(21, 0))


async def test_sampling(connect, provider):
    model, server = connect(provider, Say("Hi"))
    await model.reply(ASK, sampling=Sampling(0.0, 0.9, 50, "low"))
    expected = {"temperature": 0.0, "top_p": 0.9} | {
        "openai": {"max_tokens": 50, "reasoning_effort": "low"},
        "responses": {"max_output_tokens": 50, "reasoning": {"effort": "low"}},
        "anthropic": {"max_tokens": 50, "output_config": {"effort": "low"}},
    }[provider]
    assert {name: server.requests[0].body.get(name) for name in expected} == expected
