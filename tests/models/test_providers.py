"""Errors and replies as providers really send them. Each line of providers.jsonl names its source."""

import pytest

from redcode.log.transcript import Message
from redcode.models.failures import classify
from redcode.models.protocol import FatalModelError, ModelError, Sampling, Stop
from redcode.text.payload import serialize
from tests.support.faults import PROVIDER_ERRORS, as_status
from tests.support.model_server import ModelServer, Say, Status, in_order
from tests.support.models import open_model

pytestmark = pytest.mark.usefixtures("no_waiting")

ASK = [Message("system", "Help."), Message("user", "Hello")]
PROVIDER = {"chat": "openai", "responses": "responses", "messages": "anthropic"}
LINES = {
    "stop": ("filter", "overflow", "length"),
    "other": ("retry", "fatal", "error", "echo", "tokens", "adapt", "no-system"),
}


def lines(*expected):
    chosen = [each for each in PROVIDER_ERRORS if each["expected"] in expected]
    return pytest.mark.parametrize("line", chosen, ids=lambda line: line["name"])


@pytest.fixture
def served(connect, line):
    return connect(PROVIDER[line["protocol"]], as_status(line), Say("Whole"))


def test_no_line_is_left_out():
    assert {each["expected"] for each in PROVIDER_ERRORS} == {*LINES["stop"], *LINES["other"]}


@lines(*LINES["stop"])
async def test_a_result_in_its_own_right(served, line):
    model, server = served
    reply = await model.reply(ASK)
    assert (reply.stop, reply.message.content, len(server.requests)) == (Stop(line["expected"]), "", 1)


@lines("retry")
async def test_what_may_pass_is_retried(served):
    assert (await served[0].reply(ASK)).message.content == "Whole"


@lines("fatal", "error")
async def test_what_cannot_pass_is_not_retried_and_names_the_cure(served, line):
    model, server = served
    with pytest.raises(ModelError) as caught:
        await model.reply(ASK)
    assert (isinstance(caught.value, FatalModelError), len(server.requests)) == (line["expected"] == "fatal", 1)
    assert line.get("cure", "") in str(caught.value)


@lines("echo")
async def test_reasoning_goes_back_as_it_came(served, line):
    model, server = served
    said = (await model.reply(ASK)).message
    await model.reply([*ASK, said, Message("tool", "/app", tool_call_id=said.tool_calls[0].id)])
    assert server.requests[1].body["messages"][2] == line["body"]["choices"][0]["message"]
    assert line["field"] in server.requests[1].body["messages"][2]


@lines("echo")
async def test_reasoning_stays_out_where_the_server_refuses_it(connect, line):
    refusal = Status(400, f"'messages.2': for 'role:assistant' property '{line['field']}' is unsupported")
    model, server = connect("openai", as_status(line), refusal, Say("Whole"))
    await model.reply([*ASK, (await model.reply(ASK)).message])
    assert line["field"] not in server.requests[2].body["messages"][2]


@lines("tokens")
async def test_thinking_is_counted(served):
    assert (await served[0].reply(ASK)).usage.total == 940


@lines("adapt")
async def test_the_limit_is_renamed(served):
    model, server = served
    await model.reply(ASK, sampling=Sampling(max_tokens=9))
    assert server.requests[1].body["max_completion_tokens"] == 9


@lines("no-system")
async def test_a_template_without_a_system_role_gets_it_from_the_user(served, caplog):
    model, server = served
    for _ in range(2):
        await model.reply(ASK)
    assert [each.body["messages"] for each in server.requests[1:]] == [
        [{"role": "user", "content": "Help.\n\nHello"}]
    ] * 2
    assert "no system role" in caplog.text


def test_a_wait_in_the_body_is_honoured():
    (line,) = (each for each in PROVIDER_ERRORS if each["name"] == "gemini-minute-quota-429")
    assert classify(429, serialize(line["body"])).retry_after == 41


async def test_an_unknown_403_is_about_the_key_until_the_key_has_worked(connect):
    model, _ = connect("openai", Status(403, "Not this one."), Say("Hi"), Status(403, "Not this one."))
    with pytest.raises(FatalModelError):
        await model.reply(ASK)
    await model.reply(ASK)
    with pytest.raises(ModelError) as caught:
        await model.reply(ASK)
    assert not isinstance(caught.value, FatalModelError)


async def test_a_missing_v1_is_named():
    with ModelServer(in_order(Status(404))) as server:
        async with open_model("openai/m", server.base_url().removesuffix("/v1")) as model:
            with pytest.raises(FatalModelError, match=f"may lack its /v1, as in {server.base_url()}"):
                await model.reply(ASK)


async def test_an_empty_reply_is_asked_for_twice_more_and_all_tries_are_billed(connect, provider):
    model, server = connect(provider, Say(reasoning="Hm."))
    reply = await model.reply(ASK)
    assert (reply.is_blank, reply.usage.total, len(server.requests)) == (True, 45, 3)


@pytest.mark.parametrize(
    "message",
    [
        "Your resource has been temporarily blocked because we detected behavior that may violate our content policy.",
        "Your account has been flagged for potential abuse",
        "identifier blocked",
    ],
)
def test_a_suspension_is_no_filter_in_whatever_words(message):
    assert classify(403, serialize({"error": {"message": message, "code": "cyber_policy"}})).reply is None
