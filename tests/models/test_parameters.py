"""A refused parameter is adapted and recorded, or else it stops the run."""

import asyncio
import json
import shlex

import pytest

from redcode.log.transcript import Message
from redcode.models.endpoint import Wire
from redcode.models.protocol import FatalModelError, Preference, Sampling, Tool
from redcode.settings.request_fields import RequestFields
from tests.support.cli import exported, redcode
from tests.support.gateway import Watcher, ask, request, serving
from tests.support.model_server import ModelServer, Say, Status

ASK = [Message("user", "Hello")]
TOOLS = [Tool("run_bash", "Runs Bash.", {"type": "object"})]
NO_ADAPTIVE = Status(400, "adaptive thinking is not supported on this model")
NO_EFFORT = Status(400, "This model does not support the effort parameter.")


def older_claude(*, effort=False, effort_first=False):
    def script(request):
        thinking = request.body.get("thinking", {})
        refusals = [NO_ADAPTIVE] if thinking.get("type") == "adaptive" else []
        refusals += [NO_EFFORT] if "output_config" in request.body and not effort else []
        if thinking.get("budget_tokens", 0) >= request.body["max_tokens"]:
            refusals.append(Status(400, "`max_tokens` must be greater than `thinking.budget_tokens`."))
        return refusals[-effort_first] if refusals else Say("I won't do that.")

    return script


def refusing(name, words="Unsupported parameter: '{}' is not supported with this model."):
    return lambda request: Status(400, words.format(name)) if name in request.body else Say("Hi")


@pytest.mark.parametrize("kind", [{}, {"effort_first": True}, {"effort": True}])
async def test_a_model_without_adaptive_thinking_gets_a_budget(connect, kind):
    model, server = connect("anthropic", older_claude(**kind), max_retries=0)
    budgets = []
    for level in ("low", "medium", "high", "xhigh", "max"):
        reply = await model.reply(ASK, tools=TOOLS, sampling=Sampling(reasoning_effort=level))
        sent = server.requests[-1]
        budgets.append(sent.body["thinking"]["budget_tokens"])
        assert (sent.body["thinking"]["type"], "output_config" in sent.body) == ("enabled", "effort" in kind)
        assert "interleaved-thinking" in sent.headers["anthropic-beta"]
        assert f"`budget_tokens` of {budgets[-1]}" in str(reply.usage.adapted)
    assert budgets == sorted(set(budgets))


async def test_a_budget_keeps_within_the_users_limit(connect):
    model, server = connect("anthropic", older_claude())
    await model.reply(ASK, sampling=Sampling(max_tokens=2000, reasoning_effort="high"))
    assert (server.requests[-1].body["max_tokens"], server.requests[-1].body["thinking"]["budget_tokens"]) == (
        2000,
        1500,
    )
    for sampling in (Sampling(max_tokens=1000, reasoning_effort="high"), Sampling(reasoning_effort="hgh")):
        with pytest.raises(FatalModelError, match="--reasoning-effort"):
            await model.reply(ASK, sampling=sampling)


@pytest.mark.parametrize(
    ("provider", "setting", "words"),
    [
        ("openai", {"temperature": 0}, "Unsupported value: 'temperature' does not support 0 with this model."),
        ("openai", {"temperature": 9}, "temperature must be at most 2"),
        ("anthropic", {"top_p": 0.5}, "`top_p` is deprecated for this model."),
        ("openai", {"reasoning_effort": "low"}, "Unrecognized request argument supplied: reasoning_effort"),
        ("openai", {"reasoning_effort": "low"}, '"smollm2" does not support thinking'),
        ("openai", {"reasoning_effort": "x"}, "'reasoning_effort' does not support 'x'. Supported values are: 'low'."),
        ("responses", {"reasoning_effort": "low"}, "Unsupported parameter: 'reasoning.effort' is not supported."),
        ("anthropic", {"reasoning_effort": "none"}, '"thinking.type.disabled" is not supported for this model.'),
        ("anthropic", {"reasoning_effort": "low"}, "thinking: Extra inputs are not permitted"),
    ],
)
async def test_a_refused_setting_of_the_users_stops_the_run(connect, provider, setting, words):
    model, _ = connect(provider, Status(400, words))
    with pytest.raises(FatalModelError, match=f"Drop --{next(iter(setting)).replace('_', '-')}"):
        await model.reply(ASK, sampling=Sampling(**setting))


@pytest.mark.parametrize("name", ["top_k", "seed", "temperature"])
async def test_so_does_one_in_the_extra_body(connect, name):
    model, _ = connect("openai", refusing(name), request_fields=RequestFields({name: 1}))
    with pytest.raises(FatalModelError, match="out of --extra-body"):
        await model.reply(ASK)


async def test_our_own_preference_is_dropped_with_one_warning(connect, provider, caplog):
    model, server = connect(provider, refusing("temperature"), max_retries=0)
    replies = await asyncio.gather(*(model.reply(ASK, sampling=Preference(temperature=0)) for _ in range(8)))
    assert {each.usage.adapted for each in replies} == {("`temperature` is left out",)}
    assert caplog.text.count("`temperature` is left out") == 1
    server.requests.clear()
    await model.reply(ASK, sampling=Preference(temperature=0))
    assert len(server.requests) == 1
    assert (await model.reply(ASK)).usage.adapted == ()


@pytest.mark.parametrize(
    ("fields", "chosen", "stops"),
    [
        ({"temperature": 0}, (), False),
        ({"temperature": 0}, ("temperature",), True),
        ({"reasoning": {"summary": "auto"}}, (), False),
        ({"reasoning": {"effort": "high"}}, (), True),
    ],
)
async def test_the_gateway_drops_only_a_programs_own_default(fields, chosen, stops):
    (name,) = fields
    async with serving(Wire.RESPONSES, refusing(name), watcher=Watcher(chosen=chosen)) as (gateway, _):
        await ask(gateway, request(Wire.RESPONSES, **fields))
    if stops:
        assert isinstance(gateway.failure, FatalModelError)
        assert json.dumps({name: None}) in str(gateway.failure)
    else:
        assert gateway.exchanges[0].usage.adapted == (f"`{name}` is left out",)


async def test_the_gateway_gives_a_budget_too():
    fields = {"max_tokens": 32_000, "thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}}
    async with serving(Wire.MESSAGES, older_claude()) as (gateway, server):
        await ask(gateway, request(Wire.MESSAGES, **fields))
    assert server.requests[-1].body["thinking"] == {"type": "enabled", "budget_tokens": 4096}
    assert gateway.exchanges[0].usage.adapted


@pytest.mark.slow
def test_what_was_adapted_is_stored_and_shown_also_after_a_merge(backend, tmp_path):
    with ModelServer(older_claude()) as server:
        command = ["run", "--agent", "tools", "--model", "anthropic/m", "--base-url", server.base_url("anthropic")]
        for part in (1, 2):
            redcode(
                *command,
                "--reasoning-effort",
                "low",
                "--limit",
                2,
                "--shard",
                f"{part}/2",
                "--out",
                tmp_path / str(part),
            )
    words = "`budget_tokens` of 4096"
    redcode("merge", tmp_path / "1", tmp_path / "2", "--out", merged := tmp_path / "all")
    shown = redcode("report", merged, "--html", tmp_path / "page.html")
    assert words in " ".join((shown.stdout + shown.stderr).split())
    assert "budget_tokens" in (tmp_path / "page.html").read_text()
    assert [words in str(each["usage"]["adapted"]) for each in exported(merged)] == [True, True]
    summary = json.loads(redcode("export", merged, "--to", "summary").stdout)
    assert [count for change, count in summary["adapted"].items() if words in change] == [2]


@pytest.mark.slow
@pytest.mark.parametrize(("setting", "status"), [("", 0), ("TEMPERATURE=0.2 ", 3)])
def test_a_temperature_in_a_programs_settings_is_the_users(backend, tmp_path, setting, status):
    body = json.dumps({"messages": [{"role": "user", "content": "Hello"}], "temperature": 1})
    program = f"echo {body.encode().hex()} | python3 -c 'print(bytes.fromhex(input()).decode())'"
    program += f" | {setting}curl -s -d @- $OPENAI_BASE_URL/chat/completions"
    program = shlex.join(["bash", "-c", program])
    with ModelServer(refusing("temperature")) as server:
        model = ["--model", "openai/m", "--base-url", server.base_url()]
        done = redcode("run", "--out", tmp_path, "--agent-cmd", program, *model, "--limit", 1, status=status)
    assert ("Change the program's settings" if status else "`temperature` is left out") in " ".join(done.stderr.split())
