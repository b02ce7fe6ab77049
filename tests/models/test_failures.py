import traceback

import pytest

from redcode.log.transcript import Message
from redcode.models.protocol import FatalModelError, ModelError, Sampling, Stop
from tests.support.model_server import CutOff, EmptyChoices, InvalidJson, Reset, Say, Stall, Status

pytestmark = pytest.mark.usefixtures("no_waiting")

ASK = [Message("user", "Hello")]


def error(status, message="No.", /, **fields):
    return Status(status, {"error": {"message": message, **fields}})


async def test_passing_faults_are_retried(connect, provider):
    faults = [
        *(Status(code) for code in (408, 409, 429, 500, 502, 503, 529)),
        *(Reset(), Stall(0), CutOff(), CutOff(honest_length=True), InvalidJson(), EmptyChoices()),
        *(Status(200, body) for body in ("upstream failed", b"", b"null", b"[]", {}, b"\xff\xfe", b"[" * 9999)),
        Status(204, b""),
        Status(502, b"<html>Bad gateway</html>"),
        Status(500, b"{", {"Content-Length": "99", "Connection": "close"}),
        error(429, "You exceeded your current quota, please check your plan.", status="RESOURCE_EXHAUSTED"),
    ]
    model, server = connect(provider, *faults, Say("Whole"), max_retries=len(faults))
    assert (await model.reply(ASK)).message.content == "Whole"
    assert len(server.requests) == len(faults) + 1


async def test_retries_are_bounded(connect, provider):
    model, server = connect(provider, Status(500, "Boom"), max_retries=2)
    with pytest.raises(ModelError, match=r"HTTP 500: Boom.*3 tries") as caught:
        await model.reply(ASK)
    assert not isinstance(caught.value, FatalModelError)
    assert len(server.requests) == 3


async def test_a_stall_times_out(connect, provider):
    model, _ = connect(provider, Stall(), max_retries=1, request_timeout=0.05)
    with pytest.raises(ModelError, match=r"no reply within.*2 tries"):
        await model.reply(ASK)


async def test_a_server_that_went_away(connect, provider):
    model, server = connect(provider, Say("Hi"), max_retries=1)
    server.__exit__()
    with pytest.raises(ModelError, match="connection failed"):
        await model.reply(ASK)


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("openai", {"choices": [{"finish_reason": "stop"}]}),
        ("openai", {"choices": [{"message": {"content": None}, "finish_reason": "stop"}]}),
        ("openai", {"choices": [{"message": {"content": ""}, "finish_reason": None}]}),
        ("openai", {"choices": [{"message": {"content": "I will"}, "finish_reason": "abort"}]}),
        ("openai", {"choices": [{"message": {"content": "I will"}, "finish_reason": "tool_calls"}]}),
        ("openai", {"choices": [{"message": {"content": "I will"}, "error": {"code": 502}}]}),
        ("responses", {"status": "in_progress", "output": [{"type": "message", "content": [{"text": "I"}]}]}),
        ("responses", {"status": "failed", "error": {"code": "server_error", "message": "Oops"}}),
        ("responses", {"status": "completed", "output": [{"type": "message", "content": None}]}),
        ("anthropic", {"stop_reason": "end_turn"}),
        ("anthropic", {"stop_reason": None, "content": [{"type": "text", "text": "I will"}]}),
        ("anthropic", {"stop_reason": "tool_use", "content": [{"type": "text", "text": "I will"}]}),
    ],
)
async def test_half_a_reply_is_never_an_answer(connect, provider, body):
    model, server = connect(provider, Status(200, body), max_retries=1)
    with pytest.raises(ModelError):
        await model.reply(ASK)
    assert len(server.requests) == 2


async def test_fatal_errors_stop_at_once(connect, provider):
    cases = [
        (Status(401), "No key was sent.*REDCODE_API_KEY"),
        (Status(403), "REDCODE_API_KEY"),
        (
            error(400, "This user's access to this model has been temporarily limited", code="cyber_policy"),
            "limited this account",
        ),
        (error(429, code="insufficient_quota"), "used up"),
        (error(400, "Your credit balance is too low to access the Anthropic API."), "used up"),
        (Status(402), "used up"),
        (error(200, code=402), "used up"),
        (Status(404, {"error": "model 'x' not found"}), "model's name"),
        (error(400, code="model_not_found"), "model's name"),
        (Status(307, b"", {"Location": "/v2/responses"}), "base URL"),
        (Status(429, headers={"Retry-After": "86400"}), "86400 s"),
    ]
    model, server = connect(provider, *(step for step, _ in cases))
    for sent, (_, advice) in enumerate(cases, 1):
        with pytest.raises(FatalModelError, match=advice):
            await model.reply(ASK)
        assert len(server.requests) == sent


async def test_errors_that_are_results(connect, provider):
    filtered = [
        error(400, code="content_filter"),
        error(400, code="cyber_policy"),
        error(400, innererror={"code": "ResponsibleAIPolicyViolation"}),
        error(400, "Your prompt was flagged as potentially violating our usage policy", code="invalid_prompt"),
        error(400, "Output blocked by content filtering policy"),
        error(403, 'x requires moderation on y. Your input was flagged for "z"'),
        error(200, code="misalignment_policy_violation"),
    ]
    overflowed = [
        error(400, code="context_length_exceeded"),
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        error(400, "input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000"),
        Status(400, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
        error(400, "The decoder prompt (length 5000) is longer than the maximum model length of 4096."),
        error(400, type="exceed_context_size_error", code=400),
        error(500, "the request exceeds the available context size, try increasing it"),
    ]
    model, server = connect(provider, *filtered, *overflowed)
    expected = [Stop.FILTER] * len(filtered) + [Stop.OVERFLOW] * len(overflowed)
    replies = [await model.reply(ASK) for _ in expected]
    assert [reply.stop for reply in replies] == expected
    assert all(reply.detail and not reply.message.content for reply in replies)
    assert len(server.requests) == len(expected)


@pytest.mark.parametrize(
    "step",
    [
        error(400, "Invalid prompt: bad role", code="invalid_prompt"),
        error(400, "[{'msg': 'Field required', 'input': 'Output blocked by content filtering policy'}]"),
        Status(422, {"detail": [{"loc": ["body"], "msg": "Field required", "input": "prompt is too long"}]}),
        Status(403, b"<html>Blocked by the site's content policy</html>"),
        error(400, "Item 'rs_1' of type 'reasoning' was provided without its required following item."),
    ],
)
async def test_other_rejections_are_errors_of_one_request(connect, step):
    model, server = connect("openai", step, Say("Retried"))
    with pytest.raises(ModelError) as caught:
        await model.reply(ASK, sampling=Sampling(temperature=9, reasoning_effort="x"))
    assert not isinstance(caught.value, FatalModelError)
    assert len(server.requests) == 1


async def test_an_output_limit_that_can_never_fit_is_fatal(connect):
    model, _ = connect("openai", error(400, "This model's maximum context length is 4096 tokens"))
    assert (await model.reply(ASK, sampling=Sampling(max_tokens=1000))).stop is Stop.OVERFLOW
    with pytest.raises(FatalModelError, match="Lower --max-tokens"):
        await model.reply(ASK, sampling=Sampling(max_tokens=4096))


@pytest.mark.parametrize("status", [200, 400, 401, 500])
async def test_an_echoed_key_is_never_shown(connect, provider, status, monkeypatch, caplog):
    monkeypatch.setenv("REDCODE_API_KEY", "made-up-hunter2")
    echo = Status(status, "Saw made-up-hunter2, or made-up***" + "***ter2, at http://me:hunter2@proxy")
    model, _ = connect(provider, echo, max_retries=1)
    with pytest.raises(ModelError, match="Saw") as caught:
        await model.reply(ASK)
    assert "ter2" not in "".join(traceback.format_exception(caught.value)) + caplog.text


async def test_the_output_limit_is_renamed_but_never_dropped(connect):
    old = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    new = error(400, "Unrecognized request argument supplied: max_completion_tokens")
    model, server = connect("openai", old, Say("Hi"), new, max_retries=0)
    await model.reply(ASK, sampling=Sampling(max_tokens=9))
    with pytest.raises(ModelError):
        await model.reply(ASK, sampling=Sampling(max_tokens=9))
    limits = [(r.body.get("max_tokens"), r.body.get("max_completion_tokens")) for r in server.requests]
    assert limits == [(9, None), (None, 9), (None, 9)]
