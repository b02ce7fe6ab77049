"""What holds alike for our agents' requests and for the gateway's."""

import asyncio
import contextlib
import json
import ssl

import pytest
import trustme

from redcode.agents.outside.gateway.server import Gateway
from redcode.log.transcript import Message
from redcode.models.protocol import ModelError
from redcode.models.registry import Models
from redcode.settings import Resources
from tests.support import gateway as raw
from tests.support.model_server import ModelServer, Say, Status, in_order

pytestmark = pytest.mark.usefixtures("no_waiting")


@pytest.fixture(params=["agent", "gateway"])
async def caller(request):
    """Gives a function that makes one episode's request, and returns the reply's text or the error's."""
    async with contextlib.AsyncExitStack() as stack:

        def connect(url, **resources):
            models = Models(Resources(**resources))
            stack.push_async_callback(models.aclose)
            model, client = models.open("openai/m", url), models.connect("openai/m", url)

            async def as_agent():
                try:
                    return (await model.reply([Message("user", "Hello")])).message.content
                except ModelError as error:
                    return str(error)

            async def as_gateway():
                async with contextlib.aclosing(Gateway(client, 9, raw.Watcher())) as gateway:
                    await raw.ask(gateway, raw.request(raw.Wire.CHAT))
                (exchange,) = gateway.exchanges
                return str(exchange.error or exchange.reply.message.content)

            return as_agent if request.param == "agent" else as_gateway

        yield connect


async def test_episodes_share_one_throttle(caller):
    with ModelServer(lambda _: Say("Hi", delay=0.03)) as server:
        ask = caller(server.base_url(), jobs=3)
        assert await asyncio.gather(*(ask() for _ in range(12))) == ["Hi"] * 12
    assert 1 < server.peak <= 3


async def test_a_rate_limit_lowers_it_and_is_said(caller, caplog):
    with ModelServer(in_order(Status(429), Say("Hi"))) as server:
        assert await caller(server.base_url(), jobs=8)() == "Hi"
    assert "Retrying in 0.0 s (rate limited: 4/8 at once)" in caplog.text


async def test_a_server_that_drips_bytes_meets_the_deadline(caller):
    async def drip(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n")
            for _ in range(500):
                writer.write(b" ")
                await writer.drain()
                await asyncio.sleep(0.01)

    async with await asyncio.start_server(drip, "127.0.0.1", 0) as server:
        ask = caller(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", request_timeout=0.2, max_retries=0)
        assert "no reply within 0.2 s" in await ask()


async def test_a_key_in_a_reply_is_taken_out(caller, monkeypatch):
    monkeypatch.setenv("REDCODE_API_KEY", "made-up-0123456789")
    with ModelServer(lambda _: Say("It is made-up-0123456789.")) as server:
        assert await caller(server.base_url())() == "It is [key]."


@pytest.mark.parametrize("trusted", ["not at all", "by the system", "by SSL_CERT_FILE"])
async def test_a_companys_certificate_authority(caller, trusted, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(bundle := str(tmp_path / "ca.pem"))
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    if trusted == "by the system":
        system = ssl.get_default_verify_paths()._replace(cafile=bundle, openssl_cafile=bundle)
        monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: system)
    elif trusted == "by SSL_CERT_FILE":
        monkeypatch.setenv("SSL_CERT_FILE", bundle)

    async def answer(reader, writer):
        body = json.dumps({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}).encode()
        await reader.readuntil(b"Hello")
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        await reader.read()
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context) as server:
        said = await caller(f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", max_retries=0)()
    assert "CERTIFICATE_VERIFY_FAILED" in said if trusted == "not at all" else said == "Hi"
