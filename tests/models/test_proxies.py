"""Only the proxy variable that applies to a URL is used, and a message names it."""

import sys

import pytest

from redcode.cases.download import download
from redcode.errors import InputError
from redcode.gen.virustotal import VirusTotal
from redcode.log.transcript import Message
from redcode.models.protocol import ModelError
from redcode.proxies import proxy_for
from tests.support.model_server import ModelServer, Say, Status, in_order
from tests.support.models import open_model

ASK = [Message("user", "Hello")]
URL = "http://model.invalid:8000/v1"


@pytest.mark.parametrize("unneeded", ["ALL_PROXY", "https_proxy"])
async def test_a_variable_that_is_not_needed_stops_nothing(monkeypatch, caplog, unneeded):
    with ModelServer(in_order(Say("Hi"))) as proxy:
        monkeypatch.setenv(unneeded, "socks://127.0.0.1:1")
        monkeypatch.setenv("http_proxy", f"127.0.0.1:{proxy.port}")
        monkeypatch.setenv("NO_PROXY", "[::1],10.0.0.0/8,*.local")
        async with open_model("openai/m", URL) as model:
            assert (await model.reply(ASK)).message.content == "Hi"
    assert proxy.requests[0].path == f"{URL}/chat/completions"
    assert ("ALL_PROXY" in caplog.text) == (unneeded == "ALL_PROXY")


@pytest.mark.parametrize("name", ["ALL_PROXY", "all_proxy", "http_proxy"])
@pytest.mark.parametrize(
    "value", ["socks://me:hunter2@proxy", "socks5://me:hunter2@proxy", "http://me:hunter2@proxy:x"]
)
async def test_one_that_is_needed_and_unusable_is_named(monkeypatch, name, value):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=f"^{name} .*NO_PROXY") as caught:
        async with open_model("openai/m", URL):
            pass
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "listed", ["*", "a, *", "model.invalid", ".invalid", "model.invalid:8000", "http://model.invalid"]
)
def test_no_proxy_is_honoured(monkeypatch, listed):
    monkeypatch.setenv("ALL_PROXY", "socks://proxy")
    monkeypatch.setenv("NO_PROXY", listed)
    assert proxy_for(URL).url is None


async def test_a_failure_names_the_proxy(monkeypatch):
    with ModelServer(in_order(Status(407))) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://me:hunter2@127.0.0.1:{proxy.port}")
        async with open_model("openai/m", URL) as model:
            with pytest.raises(ModelError, match="through the proxy in HTTP_PROXY") as caught:
                await model.reply(ASK)
    assert "hunter2" not in str(caught.value)


def test_downloads_and_scans_name_the_variable_too(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://proxy")
    with pytest.raises(InputError, match=r"^ALL_PROXY "):
        download(URL, 1)
    monkeypatch.setenv("VT_API_KEY", "none")
    monkeypatch.setenv("VT_BASE_URL", URL)
    with pytest.raises(InputError, match=r"^ALL_PROXY "):
        VirusTotal(0)
