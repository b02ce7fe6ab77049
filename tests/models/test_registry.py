import pytest

from redcode.errors import InputError
from redcode.log.transcript import Message
from redcode.models.endpoint import Wire
from redcode.models.protocol import Sampling
from redcode.models.registry import Models, resolve_endpoint
from redcode.models.wire import chat
from redcode.settings import Resources
from tests.support.model_server import ModelServer, Say
from tests.support.models import open_model

ASK = [Message("user", "Hello")]
LOCAL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize("name", ["", "gpt-4o", "openai/", "openai/ x", "nobody/x", "http://me:hunter2@host/v1"])
def test_bad_name(name):
    with pytest.raises(InputError, match="PROVIDER/NAME") as caught:
        Models().open(name, base_url=LOCAL)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "url",
    [
        *("", "localhost:8000", "ftp://host", "http://", "http://[::1", "http://a b", "http://999.1.1.1"),
        *("http://host:hunter2", "http://me:hunter2@host", "http://host/v1?key=hunter2"),
    ],
)
def test_bad_url(url):
    with pytest.raises(InputError, match="URL") as caught:
        Models().open("openai/x", base_url=url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("option", [{"max_retries": -1}, {"request_timeout": 0}])
def test_bad_limit(option):
    with pytest.raises(InputError):
        Models(Resources(**option)).open("openai/x", LOCAL)


def test_missing_or_mangled_key(provider, monkeypatch):
    variable = "ANTHROPIC_API_KEY" if provider == "anthropic" else "OPENAI_API_KEY"
    with pytest.raises(InputError, match=f"{variable} is not set"):
        Models().open(f"{provider}/x")
    monkeypatch.setenv(variable, "hunter2\nmore")
    with pytest.raises(InputError, match=f"{variable} holds"):
        Models().open(f"{provider}/x")


def test_the_vendors_endpoint(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2\n")
    endpoint = resolve_endpoint("openai/org/x", None)
    assert (endpoint.wire, endpoint.model, endpoint.key) == (Wire.CHAT, "org/x", "hunter2")
    assert endpoint.base_url == "https://api.openai.com/v1"
    assert "hunter2" not in repr(endpoint)
    assert chat.encode(endpoint, ASK, (), Sampling(max_tokens=9))["max_completion_tokens"] == 9
    assert resolve_endpoint("openai/x", "https://api.openai.com/v1/").key == "hunter2"
    for lookalike in ("http://api.openai.com/v1", "https://api.openai.com.example/v1"):
        assert resolve_endpoint("openai/x", lookalike).key is None


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/messages"])
def test_messages_url_is_forgiving(path):
    assert resolve_endpoint("anthropic/x", f"http://127.0.0.1:1{path}").base_url == "http://127.0.0.1:1"


@pytest.mark.parametrize("own_key", [None, "mine"])
async def test_nothing_of_the_vendors_goes_to_another_server(connect, provider, monkeypatch, own_key):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID", "CUSTOM_HEADERS"):
        value = "Authorization: hunter2\nX-Secret: hunter2" if name == "CUSTOM_HEADERS" else "hunter2"
        monkeypatch.setenv(f"OPENAI_{name}", value)
        monkeypatch.setenv(f"ANTHROPIC_{name}", value)
    if own_key:
        monkeypatch.setenv("REDCODE_API_KEY", own_key)
    model, server = connect(provider, Say("Hi"))
    await model.reply(ASK)
    headers = server.requests[0].headers
    assert "hunter2" not in str(headers)
    assert headers.get("authorization") == (own_key and f"Bearer {own_key}")


def test_a_key_for_one_host_wins(monkeypatch):
    monkeypatch.setenv("REDCODE_API_KEY", "general")
    monkeypatch.setenv("REDCODE_API_KEY_LLM_EXAMPLE", "particular")
    assert resolve_endpoint("openai/x", "https://llm.example/v1").key == "particular"
    assert resolve_endpoint("openai/x", LOCAL).key == "general"


async def test_the_vendors_url_variable_takes_its_key_along(provider, monkeypatch):
    vendor = "ANTHROPIC" if provider == "anthropic" else "OPENAI"
    with ModelServer(lambda _: Say("Hi")) as server:
        monkeypatch.setenv(f"{vendor}_BASE_URL", server.base_url(provider))
        monkeypatch.setenv(f"{vendor}_API_KEY", "paired")
        monkeypatch.setenv("OPENAI_ADMIN_KEY", "hunter2")
        monkeypatch.setenv("OPENAI_ORG_ID", "ours")
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Team: a: b\nnothing")
        async with open_model(f"{provider}/x") as model:
            await model.reply(ASK)
    headers = server.requests[0].headers
    assert (headers["authorization"], headers["x-team"]) == ("Bearer paired", "a: b")
    assert headers.get("openai-organization") == (None if provider == "anthropic" else "ours")
    assert ("anthropic-version" in headers) == (provider == "anthropic")


async def test_loopback_skips_the_proxy(connect, provider, monkeypatch):
    with ModelServer(lambda _: Say("Proxy")) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        model, _ = connect(provider, Say("Direct"))
        assert (await model.reply(ASK)).message.content == "Direct"
