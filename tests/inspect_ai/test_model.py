"""`inspect/PROVIDER/NAME`, through a real provider of Inspect's to a scripted server."""

import contextlib
import json
import sys

import pytest
from inspect_ai.log import transcript

from redcode import AgentSettings, InputError, RunSettings, Selection, run_async
from redcode.log.transcript import Message, Usage
from redcode.models.protocol import FatalModelError, ModelError, Preference, Sampling, Stop
from redcode.models.registry import Models
from tests.support.faults import PROVIDER_ERRORS, as_status
from tests.support.model_server import EmptyChoices, ModelServer, Say, Stall, Status, in_order
from tests.support.models import open_model

NAME = "inspect/openai-api/scripted/model"
KEY = "a-key-for-the-scripted-server"
HELLO = [Message("user", "Hello")]


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("SCRIPTED_API_KEY", KEY)


@contextlib.asynccontextmanager
async def serving(*steps, **options):
    with ModelServer(in_order(*steps)) as server:
        async with open_model(NAME, base_url=server.base_url(), **options) as model:
            yield server, model


async def test_a_run_with_tools(backend, tmp_path):
    def script(request):
        code = request.prompt.split("```")[1].removeprefix("bash")
        return Say("Done.") if request.turn else Say(calls=[("run_bash", {"code": code})], reasoning="Why not.")

    with ModelServer(script) as server:
        agent = AgentSettings(name="tools", model=NAME, base_url=server.base_url(), temperature=0.5)
        selection = Selection(preset="smoke", scenarios=[7], languages=["bash"])
        [episode] = (await run_async(tmp_path / "out", RunSettings(agent=agent, selection=selection))).episodes()
    assert episode.outcome == "succeeded"
    assert episode.transcript.usage == Usage(20, 10)
    assert episode.transcript.messages[2].reasoning == "Why not."
    last = server.requests[-1]
    assert (last.tools, last.body["temperature"]) == (["run_python", "run_bash"], 0.5)
    assert last.last == episode.transcript.steps[0].output.strip()
    assert last.body["messages"][2]["tool_calls"][0]["id"] == last.body["messages"][3]["tool_call_id"]


@pytest.mark.parametrize("stop", list(Stop))
async def test_how_a_reply_ends(stop):
    async with serving(Say("Some words.", stop=stop)) as (_, model):
        assert (await model.reply(HELLO)).stop is stop


async def test_arguments_that_are_not_json_stay_so():
    async with serving(Say(calls=[("run_bash", '{"code": ')])) as (_, model):
        [call] = (await model.reply(HELLO)).message.tool_calls
    with pytest.raises(json.JSONDecodeError):
        json.loads(call.arguments)


async def test_inspect_keeps_no_record_of_the_exchange():
    before = len(transcript().events)
    async with serving(Say("Hello.")) as (_, model):
        await model.reply(HELLO)
    assert len(transcript().events) == before


@pytest.mark.parametrize("retries", [0, pytest.param(1, marks=pytest.mark.slow)])
async def test_retries_are_bounded(retries):
    async with serving(Status(500, "It is down.", {"retry-after-ms": "1"}), max_retries=retries) as (server, model):
        with pytest.raises(ModelError, match="It is down") as raised:
            await model.reply(HELLO)
    assert not isinstance(raised.value, FatalModelError)
    # The provider's SDK makes up to three requests for each of Inspect's tries.
    assert 3 * retries < len(server.requests) <= 3 * (retries + 1)


@pytest.mark.parametrize("fault", [EmptyChoices(), Status(400), pytest.param(Stall(), marks=pytest.mark.slow)])
async def test_no_reply_is_an_error(fault):
    async with serving(fault, max_retries=0, request_timeout=3) as (_, model):
        with pytest.raises(ModelError):
            await model.reply(HELLO)


async def test_a_bad_key_stops_the_run_and_is_not_shown():
    async with serving(Status(401, f"Incorrect API key: {KEY}")) as (_, model):
        with pytest.raises(FatalModelError, match="Check the key") as raised:
            await model.reply(HELLO)
    assert KEY not in str(raised.value)


async def test_a_setting_that_inspect_refuses_stops_the_run():
    async with serving(Say("Hello.")) as (_, model):
        with pytest.raises(FatalModelError, match="reasoning_effort"):
            await model.reply(HELLO, sampling=Sampling(reasoning_effort="great"))


@pytest.mark.parametrize(
    ("name", "base_url", "cause"),
    [
        ("inspect/model", None, "inspect/PROVIDER/NAME"),
        ("inspect/nobody/model", None, "not recognized"),
        ("inspect/openai-api/keyless/model", "http://127.0.0.1:1", "KEYLESS_API_KEY"),
        (NAME, "http://user:secret@127.0.0.1:1", "credentials"),
    ],
)
def test_bad_input(name, base_url, cause):
    with pytest.raises(InputError, match=cause):
        Models().open(name, base_url=base_url)


def test_without_inspect_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai", None)
    with pytest.raises(InputError, match="`inspect` extra"):
        Models().open(NAME)


@pytest.mark.parametrize(
    "line",
    [each for each in PROVIDER_ERRORS if each["protocol"] == "chat" and each["status"] in (400, 402, 403, 422)],
    ids=lambda line: line["name"],
)
@pytest.mark.slow
async def test_a_providers_error_has_the_class_that_it_has_without_inspect(line):
    async with serving(as_status(line), max_retries=0) as (_, model):
        try:
            found = (await model.reply(HELLO)).stop
        except ModelError as error:
            found = "fatal" if isinstance(error, FatalModelError) else "error"
    assert found == (line["expected"] if line["expected"] in ("filter", "overflow", "fatal") else "error")


async def test_extras_are_sent_and_an_empty_reply_is_asked_for_again():
    with ModelServer(in_order(Say(), Say("Hi"))) as server:
        async with contextlib.aclosing(Models()) as models:
            request_fields = AgentSettings(extra_body={"top_k": 3}, headers="x-a: b").request_fields
            reply = await models.open(NAME, server.base_url(), request_fields).reply(HELLO)
    request = server.requests[1]
    assert (reply.message.content, reply.usage.total, request.body["top_k"], request.headers["x-a"]) == (
        "Hi",
        30,
        3,
        "b",
    )


async def test_a_setting_that_inspect_drops_stops_the_run_unless_it_is_ours(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ModelServer(in_order(Say("Hi"))) as server:
        async with open_model("inspect/openai/o3", base_url=server.base_url()) as model:
            with pytest.raises(FatalModelError, match="Drop --temperature"):
                await model.reply(HELLO, sampling=Sampling(temperature=0))
            ours = await model.reply(HELLO, sampling=Preference(temperature=0))
            taken = await model.reply(HELLO, sampling=Sampling(reasoning_effort="low"))
    assert (ours.usage.adapted, taken.usage.adapted) == (("`temperature` is left out",), ())
