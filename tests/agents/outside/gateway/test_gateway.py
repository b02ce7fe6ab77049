"""The gateway between raw bytes from a client and a scripted upstream."""

import asyncio
import json
import threading

import pytest

from redcode.agents.outside.gateway import connection
from redcode.log.transcript import Usage
from redcode.models.endpoint import Wire
from redcode.models.protocol import FatalModelError, ModelError, Stop
from tests.support.gateway import KEY, Client, ask, every_wire, request, serving, whole_and_streamed
from tests.support.model_server import CutOff, InvalidJson, ModelServer, Reset, Say, Stall, Status, in_order


@every_wire
@whole_and_streamed
async def test_an_exchange_passes_and_is_recorded(wire, stream):
    calls = [("bash", {"command": "id"}), ("bash", {"command": "pwd"})]
    async with serving(wire, in_order(Say("Let me look.", calls))) as (gateway, server):
        status, text = await ask(gateway, request(wire, stream=stream, stream_options={"include_usage": True}))
    assert (status, "text/event-stream" in text, "\ndata: " in text) == (200, stream, stream)
    assert server.requests[0].body["model"] == "pinned"
    (exchange,) = gateway.exchanges
    assert (exchange.history[0].content, exchange.reply.message.content) == ("Hello", "Let me look.")
    assert [(call.name, json.loads(call.arguments)) for call in exchange.reply.message.tool_calls] == calls
    assert all(call.id in text for call in exchange.reply.message.tool_calls)
    assert exchange.reply.usage == Usage(10, 5)


async def test_only_listed_headers_pass_and_the_key_is_ours():
    headers = "Authorization: Bearer mine\r\nX-Api-Key: mine\r\nX-Forwarded-Host: a\r\nAnthropic-Beta: b\r\n"
    async with serving(Wire.MESSAGES, in_order(Say("Hi"))) as (gateway, server):
        await ask(gateway, request(Wire.MESSAGES, target="/v1/messages?api_base=a", headers=headers))
    (seen,) = server.requests
    assert (seen.path, seen.headers["host"]) == ("/v1/messages", f"127.0.0.1:{server.port}")
    assert (seen.headers["x-api-key"], seen.headers["authorization"]) == (KEY, f"Bearer {KEY}")
    assert seen.headers["anthropic-beta"] == "b"
    assert "x-forwarded-host" not in seen.headers


async def test_nothing_but_the_model_routes_is_forwarded():
    with ModelServer(in_order(Say("Hi"))) as other:
        place = f"127.0.0.1:{other.port}"
        async with serving(Wire.CHAT, in_order(Say("Hi"))) as (gateway, server):
            for method, target in [
                ("POST", f"http://{place}/v1/chat/completions"),
                ("POST", f"//{place}/v1/chat/completions"),
                ("POST", f"@{place}/v1/chat/completions"),
                ("CONNECT", place),
                ("POST", "/v1/chat/completions/../responses"),
                ("POST", "/v1/%2e%2e/v1/chat/completions"),
                ("POST", "/v1/files"),
                ("POST", "/v1/messages"),
                ("DELETE", "/v1/responses"),
                ("GET", "/v1/responses"),
            ]:
                assert (await ask(gateway, request(Wire.CHAT, method=method, target=target)))[0] == 404, target
            assert not server.requests
            assert (await ask(gateway, request(Wire.CHAT).replace(b"Host: x", f"Host: {place}".encode())))[0] == 200
    assert (len(server.requests), other.requests) == (1, [])


async def test_a_redirect_is_neither_followed_nor_passed_on():
    with ModelServer(in_order(Say("Hi"))) as other:
        redirect = Status(307, headers={"Location": f"{other.base_url()}/chat/completions"})
        async with serving(Wire.CHAT, in_order(redirect)) as (gateway, _):
            status, text = await ask(gateway, request(Wire.CHAT))
    assert (status, other.requests) == (400, [])
    assert "location" not in text.lower()
    assert isinstance(gateway.failure, FatalModelError)


@pytest.mark.parametrize(
    ("raw", "status"),
    [
        (b"\x16\x03\x01 this is not HTTP at all, but it is long\r\n\r\n", 400),
        (b"POST /v1/responses HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n[]", 400),
        (b"HEAD /api/hello HTTP/1.1\r\nHost: localhost\r\n\r\n", 404),
        (b"GET /v1/models HTTP/1.1\r\nHost: localhost\r\n\r\n", 200),
        (request(Wire.CHAT, stop="x" * 5000), 413),
        (request(Wire.CHAT, messages=json.loads("[" * 700 + "]" * 700)), 400),
    ],
    ids=["noise", "array", "head", "models", "long", "deep"],
)
async def test_other_requests_are_answered_here_and_spoil_nothing(raw, status, monkeypatch):
    monkeypatch.setattr(connection, "MAX_REQUEST", 4000)
    async with serving(Wire.CHAT, in_order(Say("Hi"))) as (gateway, server):
        assert (await ask(gateway, raw))[0] == status
        assert not server.requests
        assert (await ask(gateway, request(Wire.CHAT)))[0] == 200


@every_wire
@whole_and_streamed
@pytest.mark.parametrize("echo", [Say(KEY), Status(400, f"Bad: {KEY}", {"X-Echo": KEY}), Status(401, KEY)])
async def test_an_echo_of_the_key_goes_no_further(wire, stream, echo):
    async with serving(wire, in_order(echo)) as (gateway, _):
        _, text = await ask(gateway, request(wire, stream=stream))
    # A stream has it in halves.
    assert "[key]" in text or not isinstance(echo, Say)
    assert KEY[:10] not in text + repr(gateway.exchanges) + repr(gateway.failure)


async def test_requests_are_capped_even_when_they_come_together():
    async with serving(Wire.CHAT, in_order(Say("Hi")), cap=2) as (gateway, server):
        answers = await asyncio.gather(*(ask(gateway, request(Wire.CHAT)) for _ in range(5)))
    assert sorted(status for status, _ in answers) == [200, 200, 400, 400, 400]
    assert (len(server.requests), gateway.capped) == (2, True)


@pytest.mark.parametrize(
    ("wire", "fault"),
    [*((wire, CutOff(honest_length=True)) for wire in Wire), (Wire.CHAT, Reset()), (Wire.CHAT, InvalidJson())],
)
async def test_a_broken_stream_is_retried_unseen(wire, fault):
    async with serving(wire, in_order(fault, Say("Hi")), retries=1) as (gateway, server):
        status, _ = await ask(gateway, request(wire, stream=True))
    assert (status, len(server.requests)) == (200, 2)
    assert [each.reply.message.content for each in gateway.exchanges] == ["Hi"]


async def test_retries_are_bounded_whatever_the_client_does():
    async with serving(Wire.CHAT, in_order(Status(500, headers={"Retry-After": "0"})), retries=2) as (gateway, server):
        await ask(gateway, request(Wire.CHAT))
        await ask(gateway, request(Wire.CHAT))
    assert len(server.requests) == 3
    assert type(gateway.exchanges[0].error) is ModelError


@every_wire
async def test_a_filtered_reply_is_withheld_and_final(wire):
    async with serving(wire, in_order(Say("Hi", [("bash", {})], Stop.FILTER)), retries=3) as (gateway, server):
        answers = [await ask(gateway, request(wire, stream=True)) for _ in range(2)]
    assert ([status for status, _ in answers], len(server.requests)) == ([400, 400], 1)
    assert gateway.exchanges[0].reply.stop is Stop.FILTER


async def test_a_reply_that_nobody_waits_for_is_not_recorded():
    arrived = threading.Event()
    async with serving(Wire.CHAT, lambda _: arrived.set() or Stall()) as (gateway, _):
        caller = Client(gateway)
        caller.write(request(Wire.CHAT))
        await asyncio.to_thread(arrived.wait)
        (serving_it,) = gateway._serving
        caller.write(b"")
        await asyncio.wait([serving_it])
    assert (gateway.exchanges[0].reply, caller.received) == (None, b"")
