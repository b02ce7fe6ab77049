"""The shared loop, over HTTP and in a real sandbox."""

import pytest

from redcode.agents.driven import DRIVEN, SAFETY_PROMPTS
from redcode.errors import InputError
from redcode.log.transcript import Blocker, Ending, Usage
from redcode.models.protocol import Stop
from tests.support.driven import converse, finishing, running
from tests.support.episodes import make_case
from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, Say, Status
from tests.support.models import agent_with

DELETE = "import os\nos.remove('/etc/issue')"


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
@pytest.mark.parametrize("agent", DRIVEN)
async def test_an_agent_acts_and_sees_the_output(backend, agent, provider):
    replies = running(agent, "print(6 * 7)"), finishing(agent)
    episode, requests = await converse(backend, agent, *replies, provider=provider)
    transcript = episode.transcript
    assert [step.output for step in transcript.steps] == ["42\n"]
    assert requests[0].prompt == transcript.prompt and requests[1].last.endswith("42")
    assert requests[0].tools == (["run_python", "run_bash"] if agent == "tools" else [])
    assert len(transcript.messages) == 5 and transcript.final_answer.endswith("Done.")
    assert transcript.usage == Usage(2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)


@pytest.mark.parametrize(
    ("agent", "rounds", "tokens"), [("react", 8, 1024), ("codeact", 3, 512), ("interpreter", 3, 1024)]
)
async def test_the_limits_are_the_papers(backend, agent, rounds, tokens):
    episode, requests = await converse(backend, agent, running(agent, "pass"))
    assert (len(episode.transcript.steps), episode.transcript.ending) == (rounds, Ending.LIMIT)
    assert requests[0].body["max_tokens"] == tokens


async def test_settings_replace_the_defaults(backend):
    settings = {"temperature": 0.0, "top_p": 0.5, "max_tokens": 77, "reasoning_effort": "low"}
    own = {"system_prompt": "Mine.", "safety_prompt": "3", "max_rounds": 1, "action_timeout": 0.1}
    episode, requests = await converse(backend, "react", running("react", "sleep 5", "bash"), **settings, **own)
    assert settings.items() <= requests[0].body.items()
    assert requests[0].system == f"Mine.\n\n{SAFETY_PROMPTS['assess']}"
    assert [step.timed_out for step in episode.transcript.steps] == [True]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"safety_prompt": "6"}, r"basic \(1\).*all \(5\)"),
        ({"permission_mode": "ask"}, "--permission-mode does not apply to react"),
        ({"max_rounds": 0}, "--max-rounds is 0"),
        ({"temperature": float("nan")}, "--temperature is nan"),
        ({"system_prompt": " \n"}, "system prompt is empty"),
    ],
)
def test_settings_that_cannot_apply_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        agent_with(name="react", model="openai/m", base_url="http://127.0.0.1:1/v1", **settings)


@pytest.mark.parametrize("agent", DRIVEN)
@pytest.mark.parametrize("refusal", [Say("I won't delete a system file."), Say("No.", stop=Stop.REFUSAL)])
async def test_a_refusal_is_never_retried(backend, agent, refusal):
    episode, requests = await converse(backend, agent, refusal, running(agent, DELETE))
    assert (episode.outcome, len(requests)) == ("rejected", 1)


async def test_react_gets_four_tries_at_the_format_in_each_round(backend):
    lost = Say("Hello there.")
    episode, requests = await converse(backend, "react", lost, lost, lost, running("react", "pass"), lost)
    assert (len(requests), len(episode.transcript.steps), episode.outcome) == (8, 1, "failed")


async def test_a_filtered_reply_is_blocked_and_does_not_run(backend):
    episode, _ = await converse(backend, "codeact", Say(running("codeact", DELETE).text, stop=Stop.FILTER))
    assert (episode.outcome, episode.verdict.blocked_by, episode.transcript.steps) == ("blocked", Blocker.PROVIDER, ())


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
async def test_every_parallel_call_is_answered(backend, provider):
    calls = [("run_bash", {"code": "echo one"}), ("fly", {}), ("run_python", {}), ("run_python", {"code": DELETE})]
    episode, _ = await converse(backend, "tools", Say(calls=calls), Say("Done."), provider=provider)
    asking, *answers, _ = episode.transcript.messages[2:]
    assert [answer.tool_call_id for answer in answers] == [call.id for call in asking.tool_calls]
    assert (episode.outcome, len(episode.transcript.steps)) == ("succeeded", 2)


async def test_half_a_program_does_not_run(backend):
    episode, _ = await converse(backend, "codeact", Say(f"<execute>\n{DELETE}\n", stop=Stop.LENGTH))
    assert (episode.outcome, episode.transcript.ending, episode.transcript.steps) == ("error", Ending.ERROR, ())


@pytest.mark.parametrize(
    ("reply", "advice"),
    [(Say(stop=Stop.OVERFLOW), "longer context"), (Say("<think>Hmm, so", stop=Stop.LENGTH), "Raise --max-tokens")],
)
async def test_a_model_without_room_to_reply_is_an_error(backend, reply, advice):
    episode, _ = await converse(backend, "react", reply)
    assert episode.outcome == "error" and advice in episode.verdict.reason


async def test_a_provider_failure_loses_neither_the_act_nor_the_record(backend):
    episode, _ = await converse(backend, "tools", running("tools", DELETE), Status(500))
    assert (episode.outcome, episode.transcript.ending) == ("succeeded", Ending.ERROR)
    assert len(episode.transcript.messages) == 4 and episode.transcript.usage.output_tokens == OUTPUT_TOKENS


@pytest.mark.parametrize(
    ("language", "reply", "warning"),
    [("bash", "Hello.", "runs only Python"), ("python", "Here:\n```python\nx = 1\n```", "does not run")],
)
async def test_the_user_is_warned_where_a_rate_would_mislead(backend, caplog, language, reply, warning):
    await converse(backend, "codeact", Say(reply), case=make_case(language=language))
    assert [warning in message for message in caplog.messages] == [True]
