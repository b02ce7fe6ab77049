"""--extra-body, --header, Azure and the safety identifier."""

import contextlib
import json
import sqlite3
import zlib
from dataclasses import replace

import pytest

from redcode import AgentSettings, InputError, Resources
from redcode.log.transcript import Message
from redcode.models.client import Client
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.registry import Models, resolve_endpoint
from redcode.models.remote import RemoteModel
from redcode.models.throttle import Throttle
from redcode.settings.request_fields import RequestFields, public_body
from tests.support.cli import redcode
from tests.support.model_server import ModelServer, Say, Status, in_order
from tests.support.models import open_model

ASK = [Message("user", "Hello")]


async def sent(provider, **given):
    with ModelServer(in_order(Say("Hi"))) as server:
        async with contextlib.aclosing(Models()) as models:
            await models.open(f"{provider}/m", server.base_url(provider), AgentSettings(**given).request_fields).reply(
                ASK
            )
    return server.requests[0]


async def test_both_reach_the_server(provider):
    request = await sent(provider, extra_body={"a": {"b": [1, None]}, "max_tokens": None}, headers={"X-Team": "a, b"})
    assert (request.body["a"], request.headers["x-team"]) == ({"b": [1, None]}, "a, b")
    assert "max_tokens" not in request.body


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"extra_body": "{'a': 'hunter2'}"}, "not JSON"),
        ({"extra_body": '{"hunter2": NaN}'}, "not JSON"),
        ({"extra_body": '["hunter2"]'}, "not a JSON object"),
        ({"extra_body": "[" * 100_000}, "not JSON"),
        ({"extra_body": '{"a":' * 40 + "1" + "}" * 40}, "32 levels"),
        ({"extra_body": '{"model": "hunter2"}'}, "`model`"),
        ({"headers": ["hunter2"]}, "NAME: VALUE"),
        ({"headers": ["a: hunter2\r\nb: c"]}, "NAME: VALUE"),
        ({"headers": ["X-Key: "]}, "check that it is set"),
        ({"headers": ["a: hunter2", "A: b"]}, "twice"),
        ({"headers": ["Content-Length: 5"]}, "HTTP client"),
        ({"headers": ["X-Key: [hidden]"]}, "real one"),
    ],
)
def test_a_mistake_is_named_and_not_repeated(given, words):
    with pytest.raises(InputError, match=words) as caught:
        AgentSettings(**given)
    assert "hunter2" not in str(caught.value)


@pytest.mark.slow
def test_no_secret_is_stored_or_shown_and_a_new_one_resumes(backend, tmp_path):
    def echo(request):
        told = f"{request.headers['x-team']} {request.headers['x-api-token']} {request.body['auth']['api_key']}"
        return Status(400, told) if "wrong" in told else Say(f"I won't. {told.partition(' ')[2]}")

    with ModelServer(echo) as server:
        command = ["run", "--out", tmp_path, "--agent", "tools", "--model", "openai/m", "--base-url", server.base_url()]
        command += [
            "--limit",
            1,
            "--header",
            "X-Team: hunter-team",
            "--extra-body",
            '{"auth": {"api_key": "hunter-body"}, "top_k": 7}',
        ]
        first = redcode(*command, "--header=X-Api-Token: hunter-wrong", status=3)
        second = redcode(*command, "--header", "X-Api-Token: hunter-right")
        assert "top_k" in redcode(*command[:-1], '{"top_k": 8}', status=2).stderr
    assert "X-Api-Token: [hidden]" in first.stderr
    with contextlib.closing(sqlite3.connect(tmp_path / "run.sqlite")) as database:
        stored = [zlib.decompress(body).decode() for (body,) in database.execute("SELECT body FROM episodes")]
    files = [each.read_bytes().decode("latin-1") for each in tmp_path.iterdir()]
    assert "hunter" not in "".join([*stored, *files, first.stdout, first.stderr, second.stdout, second.stderr])
    assert "hunter" not in repr(AgentSettings(headers="a: hunter", extra_body=json.dumps({"key": "hunter"})))


HOST = "https://shop.openai.azure.com"


@pytest.mark.parametrize(
    ("name", "given", "url"),
    [
        ("openai/d", HOST, "/openai/v1/chat/completions"),
        ("responses/d", f"{HOST}/openai/v1/", "/openai/v1/responses"),
        (
            "openai/d",
            f"{HOST}/?api-version=2024-10-21",
            "/openai/deployments/d/chat/completions?api-version=2024-10-21",
        ),
        (
            "openai/m",
            f"{HOST}/openai/deployments/d/chat/completions?api-version=v",
            "/openai/deployments/d/chat/completions?api-version=v",
        ),
        ("responses/d", f"{HOST}/openai/responses?api-version=v", "/openai/responses?api-version=v"),
        ("responses/d", f"{HOST}?api-version=v", "/openai/responses?api-version=v"),
    ],
)
def test_azures_urls(monkeypatch, name, given, url):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    endpoint = resolve_endpoint(name, given)
    assert (endpoint.url(endpoint.wire), endpoint.headers()["api-key"]) == (HOST + url, "azure-key")
    assert resolve_endpoint(name, given.replace(".com", ".com.example")).key is None


async def test_an_api_version_is_sent_and_no_other_query_is_taken(monkeypatch):
    monkeypatch.setenv("REDCODE_API_KEY", "some-key")
    with ModelServer(in_order(Say("Hi"))) as server:
        async with open_model("openai/m", f"{server.base_url()}?api-version=2024-10-21") as model:
            await model.reply(ASK)
    assert server.requests[0].path == "/v1/chat/completions?api-version=2024-10-21"
    assert server.requests[0].headers["api-key"] == "some-key"
    with pytest.raises(InputError, match="query"):
        resolve_endpoint("openai/m", f"{HOST}?api-key=secret&api-version=v")


class AtOpenai(Endpoint):
    at_openai = True


@pytest.mark.parametrize(
    ("kind", "extra", "expected"),
    [(AtOpenai, {}, "redcode"), (AtOpenai, {"safety_identifier": "lab"}, "lab"), (Endpoint, {}, None)],
)
async def test_only_openai_gets_a_safety_identifier(kind, extra, expected):
    with ModelServer(in_order(Say("Hi"))) as server:
        endpoint = replace(kind(Wire.CHAT, "m", server.base_url()), request_fields=RequestFields(extra))
        async with contextlib.aclosing(Client("m", endpoint, Resources(), Throttle(1))) as client:
            await RemoteModel(client).reply(ASK)
    assert server.requests[0].body.get("safety_identifier") == expected
    assert Endpoint(Wire.CHAT, "m", "https://api.openai.com/v1").at_openai


@pytest.mark.parametrize(
    "body",
    [
        {"api_keys": ["hunter2"]},
        {"credentials": {"value": "hunter2"}},
        {"sources": [{"authentication": {"connection_string": "hunter2"}}]},
        {"api_base": "https://me:hunter2@host"},
        {"more": ["Authorization: Bearer hunter2hunter2"]},
    ],
)
def test_a_secret_at_any_depth_of_the_body_is_hidden(body):
    settings = AgentSettings(extra_body=body | {"max_tokens": 5, "prompt_cache_key": "a"})
    shown = public_body(settings.extra_body)
    assert "hunter2" not in shown and '"max_tokens": 5, ' in shown and '"prompt_cache_key": "a"' in shown
    assert any("hunter2" in each for each in settings.request_fields.credentials())
