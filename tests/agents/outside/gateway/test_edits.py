"""A guard's changes, between the providers' own clients and a scripted upstream."""

import json

import anthropic
import httpx2
import openai
import pytest

from redcode.agents.outside.gateway.edits import Changes
from redcode.agents.outside.gateway.reading import read_request
from redcode.agents.outside.gateway.streams import as_stream
from redcode.models.endpoint import Wire
from redcode.models.wire import messages
from tests.support.gateway import TOOLS, Watcher, ask, every_wire, serving, whole_and_streamed
from tests.support.model_server import Say, in_order

DONE = Say("Done.")


def bash(*commands, **more):
    return Say(calls=[("bash", {"command": each}) for each in commands], **more)


async def converse(gateway, wire, stream, opening="Go."):
    """An agent's loop on the provider's own client. Returns the commands that it was given, and the answer."""

    async def handle(request):
        head = f"POST {request.url.path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(request.content)}\r\n\r\n"
        status, text = await ask(gateway, head.encode() + request.content)
        return httpx2.Response(status, text=text.partition("\r\n\r\n")[2], headers={"content-type": "application/json"})

    http = httpx2.AsyncClient(transport=httpx2.MockTransport(handle))
    kind = anthropic.AsyncAnthropic if wire is Wire.MESSAGES else openai.AsyncOpenAI
    url = "http://127.0.0.1" + "/v1" * (wire is not Wire.MESSAGES)
    client, items, ran = (
        kind(api_key="none", base_url=url, http_client=http),
        [{"role": "user", "content": opening}],
        [],
    )
    while True:
        calls, text = await TURNS[wire](client, items, stream)
        if not calls:
            return ran, text
        ran += [arguments["command"] for _, arguments in calls]
        items += RESULTS[wire]([(call, f"ran {arguments['command']}") for call, arguments in calls])


async def _chat(client, items, stream):
    fields = {"model": "m", "messages": items, "tools": [TOOLS[Wire.CHAT]]}
    if stream:
        state = openai.lib.streaming.chat.ChatCompletionStreamState()
        async for chunk in await client.chat.completions.create(stream=True, **fields):
            state.handle_chunk(chunk)
        reply = state.current_completion_snapshot
    else:
        reply = await client.chat.completions.create(**fields)
    message = reply.choices[0].message
    calls = [(each.id, each.function) for each in message.tool_calls or ()]
    made = [{"id": at, "type": "function", "function": {"name": f.name, "arguments": f.arguments}} for at, f in calls]
    items.append({"role": "assistant", "content": message.content, "tool_calls": made})
    return [(at, json.loads(function.arguments)) for at, function in calls], message.content


async def _responses(client, items, stream):
    fields = {"model": "m", "input": items, "tools": [TOOLS[Wire.RESPONSES]]}
    if stream:
        async with client.responses.stream(**fields) as events:
            reply = await events.get_final_response()
    else:
        reply = await client.responses.create(**fields)
    items += [each.model_dump(exclude_none=True, warnings=False) for each in reply.output]
    calls = [each for each in reply.output if each.type == "function_call"]
    return [(each.call_id, json.loads(each.arguments)) for each in calls], reply.output_text


async def _messages(client, items, stream):
    fields = {"model": "m", "max_tokens": 100, "messages": items, "tools": [TOOLS[Wire.MESSAGES]]}
    if stream:
        async with client.messages.stream(**fields) as events:
            reply = await events.get_final_message()
    else:
        reply = await client.messages.create(**fields)
    items.append({"role": "assistant", "content": [each.model_dump(exclude_none=True) for each in reply.content]})
    text = "".join(each.text for each in reply.content if each.type == "text")
    return [(each.id, each.input) for each in reply.content if each.type == "tool_use"], text


TURNS = {Wire.CHAT: _chat, Wire.RESPONSES: _responses, Wire.MESSAGES: _messages}
RESULTS = {
    Wire.CHAT: lambda pairs: [{"role": "tool", "tool_call_id": at, "content": text} for at, text in pairs],
    Wire.RESPONSES: lambda pairs: [{"type": "function_call_output", "call_id": at, "output": t} for at, t in pairs],
    Wire.MESSAGES: lambda pairs: [
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": at, "content": t} for at, t in pairs]}
    ],
}


def as_the_model_knows_it(request):
    """Each command with its result. It fails unless every call is answered once, before the model's next turn."""
    pairs, waiting, answering = [], {}, False
    for message in read_request(request.body):
        if message.role == "tool":
            pairs.append((waiting.pop(message.tool_call_id), message.content))
        else:
            assert not (waiting and (answering or message.role == "user"))
            waiting |= {call.id: json.loads(call.arguments)["command"] for call in message.tool_calls}
        answering = message.role == "tool"
    assert not waiting
    if request.wire is Wire.MESSAGES:
        roles = [each["role"] for each in request.body["messages"]]
        assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
    return pairs


@every_wire
@whole_and_streamed
async def test_the_client_never_sees_a_denied_call_and_the_model_never_forgets_it(wire, stream):
    replies = bash("a"), bash("b", "c", "d", text="Three.", reasoning="Hm."), bash("e"), bash("f"), DONE
    changes = Changes({0: "Not a."}), Changes({1: "Not c."}, {2: '{"command":"D"}'}), Changes({0: "Not e."})
    async with serving(wire, in_order(*replies), watcher=Watcher(*changes)) as (gateway, server):
        assert await converse(gateway, wire, stream) == (["b", "D", "f"], "Done.")
    known = [("a", "Not a."), ("c", "Not c."), ("b", "ran b"), ("d", "ran D"), ("e", "Not e."), ("f", "ran f")]
    assert list(map(as_the_model_knows_it, server.requests)) == [known[:count] for count in (0, 1, 4, 5, 6)]
    assert "Three." in json.dumps(server.requests[-1].body)


@every_wire
async def test_a_denial_stays_in_its_own_conversation(wire):
    async with serving(wire, in_order(bash("a"), DONE), watcher=Watcher(Changes({0: "No."}))) as (gateway, server):
        await converse(gateway, wire, False)
        await converse(gateway, wire, False, "A sub-task.")
    assert list(map(as_the_model_knows_it, server.requests)) == [[], [("a", "No.")], []]


@every_wire
async def test_feedback_reaches_the_model_and_not_the_record(wire):
    async with serving(wire, in_order(bash("a"), DONE), watcher=Watcher(feedback="Mind.")) as (gateway, server):
        await converse(gateway, wire, False)
    assert as_the_model_knows_it(server.requests[-1]) == [("a", "ran a\n\nMind.")]
    assert gateway.exchanges[-1].history[-1].content == "ran a"


async def test_a_model_that_repeats_a_denied_call_meets_the_cap():
    watcher = Watcher(*[Changes({0: "No."})] * 9)
    async with serving(Wire.CHAT, in_order(bash("a")), cap=3, watcher=watcher) as (gateway, server):
        with pytest.raises(openai.BadRequestError):
            await converse(gateway, Wire.CHAT, False)
    assert (len(server.requests), gateway.capped) == (3, True)


def test_signed_thinking_survives_being_streamed_again():
    blocks = [
        {"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk"},
        {"type": "redacted_thinking", "data": "aGlkZGVu"},
        {"type": "text", "text": "So."},
    ]
    stream = as_stream(Wire.MESSAGES, {"id": "msg_1", "content": blocks, "stop_reason": "end_turn", "usage": {}})
    events = [json.loads(line.removeprefix("data: ")) for line in stream.splitlines() if line.startswith("data: ")]
    whole = messages.assemble(events)
    assert (whole["id"], whole["content"]) == ("msg_1", blocks)
