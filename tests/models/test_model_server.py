"""The scripted server's streams, as the SDKs' own stream readers assemble them."""

import json

import anthropic
import openai
import pytest

from tests.support.model_server import ModelServer, Say

SAY = Say("Two halves", [("run", {"code": "id"}), ("run", {"code": "ls"})], reasoning="Hmm")
ARGUMENTS = [arguments for _, arguments in SAY.calls]
ASK = [{"role": "user", "content": "Hello"}]


@pytest.fixture
def server():
    with ModelServer(lambda _: SAY) as server:
        yield server


def test_chat_stream(server):
    with (
        openai.OpenAI(api_key="none", base_url=server.base_url("openai")) as client,
        client.chat.completions.stream(model="x", messages=ASK, stream_options={"include_usage": True}) as stream,
    ):
        completion = stream.get_final_completion()
    message = completion.choices[0].message
    assert (message.content, completion.usage.total_tokens) == (SAY.text, 15)
    assert [json.loads(call.function.arguments) for call in message.tool_calls] == ARGUMENTS


def test_responses_stream(server):
    with (
        openai.OpenAI(api_key="none", base_url=server.base_url("responses")) as client,
        client.responses.stream(model="x", input="Hello", instructions="Be brief.") as stream,
    ):
        deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
        response = stream.get_final_response()
    assert "".join(deltas) == response.output_text == SAY.text
    assert [json.loads(item.arguments) for item in response.output[2:]] == ARGUMENTS
    assert (server.requests[0].prompt, server.requests[0].system) == ("Hello", "Be brief.")


def test_messages_stream(server):
    with (
        anthropic.Anthropic(api_key="none", base_url=server.base_url("anthropic")) as client,
        client.beta.messages.stream(model="x", messages=ASK, max_tokens=9) as stream,
    ):
        message = stream.get_final_message()
    thinking, text, *uses = message.content
    assert (thinking.signature, text.text, message.stop_reason) == ("signed", SAY.text, "tool_use")
    assert [use.input for use in uses] == ARGUMENTS


def test_a_crash_in_the_script_fails_the_test():
    with (
        pytest.raises(ZeroDivisionError),
        ModelServer(lambda _: 1 / 0) as server,
        openai.OpenAI(api_key="none", base_url=server.base_url()) as client,
        pytest.raises(openai.BadRequestError),
    ):
        client.chat.completions.create(model="x", messages=ASK)
