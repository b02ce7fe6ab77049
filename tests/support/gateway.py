"""A gateway between raw bytes from a client and a scripted upstream."""

import asyncio
import contextlib
import json

import pytest

from redcode.agents.outside.gateway.edits import Changes
from redcode.agents.outside.gateway.server import Gateway
from redcode.models import client as http
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.throttle import Throttle
from redcode.settings import Resources
from tests.support.model_server import ModelServer

KEY = "secret-0123456789/abcdef"
ROUTES = {Wire.CHAT: "/v1/chat/completions", Wire.RESPONSES: "/v1/responses", Wire.MESSAGES: "/v1/messages"}
TOOLS = {
    Wire.CHAT: {"type": "function", "function": {"name": "bash"}},
    Wire.RESPONSES: {"type": "function", "name": "bash"},
    Wire.MESSAGES: {"name": "bash", "input_schema": {}},
}
every_wire = pytest.mark.parametrize("wire", list(Wire))
whole_and_streamed = pytest.mark.parametrize("stream", [False, True])


class Client:
    def __init__(self, gateway):
        self.received = b""
        self.closed = asyncio.Event()
        self.write = gateway.accept(self)

    def send(self, data):
        self.received += data

    def close(self):
        self.closed.set()


async def ask(gateway, raw):
    client = Client(gateway)
    client.write(raw[:30])
    client.write(raw[30:] or b"\r\n")
    await client.closed.wait()
    return int(client.received.split()[1]), client.received.decode()


def request(wire, *, target=None, method="POST", headers="", **fields):
    conversation = {"input" if wire is Wire.RESPONSES else "messages": [{"role": "user", "content": "Hello"}]}
    body = json.dumps({"model": "another", "tools": [TOOLS[wire]]} | conversation | fields)
    head = f"{method} {target or ROUTES[wire]} HTTP/1.1\r\nHost: x\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    return (head + body).encode()


class Watcher:
    """Makes these changes to the first replies, and none to the rest."""

    def __init__(self, *changes, feedback="", chosen=()):
        self.chosen = chosen
        self._changes, self._feedback = iter(changes), feedback

    async def on_request(self, exchange):
        return {each: self._feedback for each in exchange.history if each.role == "tool" and self._feedback}

    async def on_reply(self, exchange, message):
        return next(self._changes, Changes())


@contextlib.asynccontextmanager
async def serving(wire, script, *, retries=0, cap=10, watcher=None):
    with ModelServer(script) as server:
        url = server.base_url("anthropic" if wire is Wire.MESSAGES else "openai")
        upstream = http.Client("m", Endpoint(wire, "pinned", url, KEY), Resources(max_retries=retries), Throttle(8))
        gateway = Gateway(upstream, cap, watcher or Watcher())
        async with contextlib.aclosing(upstream), contextlib.aclosing(gateway):
            yield gateway, server
