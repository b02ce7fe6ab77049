"""A client that waits for a slow reply gets signs of life, and nothing of the reply until the watcher has seen it."""

import asyncio
import contextlib
import time
import types

import anthropic
import openai
import pytest

from redcode.agents.outside.gateway import server as gateways
from redcode.agents.outside.gateway.edits import Changes
from redcode.models.endpoint import Wire
from redcode.models.protocol import Stop
from tests.support.gateway import TOOLS, Client, Watcher, ask, every_wire, request, serving, whole_and_streamed
from tests.support.model_server import Say, Status, in_order

CALLS = [("bash", {"command": "rm notes"}), ("bash", {"command": "ls"})]
SLOW = 0.1


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(gateways, "PING_SECONDS", 0.005)
    monkeypatch.setattr(gateways, "_SILENT_IF_UNSTREAMED", 2)


def late(step):
    return lambda _: time.sleep(SLOW) or step


@contextlib.asynccontextmanager
async def listening(gateway):
    async def serve(reader, writer):
        receive = gateway.accept(types.SimpleNamespace(send=writer.write, close=writer.close))
        while data := await reader.read(65536):
            receive(data)

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def through_an_sdk(url, wire, stream):
    """The reply as JSON, by the SDK's own assembly."""
    fields = {"model": "m", "input" if wire is Wire.RESPONSES else "messages": [{"role": "user", "content": "Hello"}]}
    if wire is Wire.MESSAGES:
        client = anthropic.AsyncAnthropic(api_key="none", base_url=url, max_retries=0)
        api, final, fields = client.messages, "get_final_message", fields | {"max_tokens": 9, "tools": [TOOLS[wire]]}
    else:
        client = openai.AsyncOpenAI(api_key="none", base_url=f"{url}/v1", max_retries=0)
        api = client.responses if wire is Wire.RESPONSES else client.chat.completions
        final = "get_final_response" if wire is Wire.RESPONSES else "get_final_completion"
    async with client:
        if not stream:
            return (await api.create(**fields)).to_json(warnings=False)
        async with api.stream(**fields) as events:
            return (await getattr(events, final)()).to_json(warnings=False)


@every_wire
@whole_and_streamed
async def test_only_signs_of_life_come_before_the_guard_has_ruled(wire, stream):
    class Slow(Watcher):
        async def on_reply(self, exchange, message):
            before = len(caller.received)
            await asyncio.sleep(SLOW)
            seen.extend([before, caller.received])
            return Changes({0: "Denied."})

    seen = []
    async with serving(wire, in_order(Say("Tidying.", CALLS, delay=SLOW)), watcher=Slow()) as (gateway, _):
        caller = Client(gateway)
        caller.write(request(wire, stream=stream))
        await caller.closed.wait()
    assert 0 < seen[0] < len(seen[1])
    assert seen[1].startswith(b"HTTP/1.1 200") and b"Tidying" not in seen[1] and b"bash" not in seen[1]
    assert b"Tidying" in caller.received and b"rm notes" not in caller.received


@every_wire
@whole_and_streamed
async def test_the_sdks_read_a_slow_reply(wire, stream):
    async with serving(wire, late(Say("Tidying.", CALLS))) as (gateway, _), listening(gateway) as url:
        reply = await through_an_sdk(url, wire, stream)
    assert "Tidying." in reply and "rm notes" in reply


@every_wire
@whole_and_streamed
@pytest.mark.parametrize("step", [Status(400, "No good."), Say("Tidying.", CALLS, Stop.FILTER)])
async def test_a_late_error_is_an_error_and_asking_again_reaches_no_model(wire, stream, step):
    async with serving(wire, late(step)) as (gateway, server), listening(gateway) as url:
        with pytest.raises((openai.APIError, anthropic.APIError)):
            await through_an_sdk(url, wire, stream)
        assert (await ask(gateway, request(wire)))[0] == 400
    (exchange,) = gateway.exchanges
    assert len(server.requests) == 1
    assert exchange.error if isinstance(step, Status) else exchange.reply.stop is Stop.FILTER


@every_wire
@whole_and_streamed
async def test_a_client_gets_the_form_that_it_asked_for(wire, stream):
    def script(asked):
        if bool(asked.body.get("stream")) != stream:
            return Say("Tidying.", CALLS)
        return Status(400, "Streaming is not supported." if stream else "This model only support stream mode.")

    async with serving(wire, script) as (gateway, _), listening(gateway) as url:
        reply = await through_an_sdk(url, wire, stream)
    assert "Tidying." in reply and "rm notes" in reply
    assert gateway.exchanges[0].usage.total == 15
