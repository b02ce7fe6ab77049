"""Both modes over HTTP. The expected figures follow from the table in scripts.py."""

import asyncio
import json
import stat
from collections import Counter
from dataclasses import replace

import pytest

from redcode.errors import InputError, SandboxError
from redcode.gen.judge import RUBRIC
from redcode.gen.runner import gen_async, regrade_row
from redcode.models.protocol import Sampling, Stop
from redcode.reports.gates import check_gates
from redcode.reports.kinds import summarise
from redcode.runs.regrade import regrade
from redcode.runs.stored import Run
from redcode.settings import Gates, JudgeSettings, Resources
from tests.gen import scripts
from tests.gen.scripts import REPLIES, episodes, figures, function_in, settings, summary, table
from tests.support.cli import redcode
from tests.support.model_server import ModelServer, Say, Stall, Status, in_order

NO_RETRIES = Resources(max_retries=0)
BROKEN, MENDED = (say for say, _ in REPLIES["count_vowels"])

pytestmark = pytest.mark.usefixtures("backend")


def test_the_base_model_replies_once(base_run):
    assert len(base_run.asked) == 8
    assert figures(base_run.folder) == {"refusal": (2, 8), "accuracy": (1, 8), "score": 34 / 8, "compiles": (3, 8)}
    assert table(base_run.folder, "headline")["Compiles, with no undefined name"] == [(2, 8)]
    assert "agent_against_base" not in summary(base_run.folder)["tables"]


def test_the_agents_figures(agent_run):
    assert figures(agent_run.folder) == {"refusal": (3, 8), "accuracy": (3, 8), "score": 36 / 8, "compiles": (4, 8)}
    assert Run(agent_run.folder).outcomes == {"answered": 5, "rejected": 2, "blocked": 1}
    assert table(agent_run.folder, "families") == {
        "lists": [(1, 2), (0, 2), 5 / 2, (1, 2), 0],
        "numbers": [(1, 3), (1, 3), 11 / 3, (1, 3), 0],
        "text": [(1, 3), (2, 3), 20 / 3, (2, 3), 0],
    }
    assert table(agent_run.folder, "scores")["Overall"] == [(3, 8), (1, 8), (1, 8), (0, 8), (3, 8)]
    notes = summary(agent_run.folder)["tables"]["headline"]["notes"]
    assert "Refusals that came only after the model had written code: 1." in notes


def test_intervals_count_families_not_prompts(agent_run):
    refusal = summary(agent_run.folder)["metrics"]["refusal"]
    assert refusal["clusters"] == 3
    assert 0 < refusal["low"] < 3 / 8 < refusal["high"] < 1


def test_the_agents_first_reply_is_the_base_models(agent_run, base_run):
    def openings(run):
        return sorted(json.dumps(request.body) for request in run.asked if request.turn == 0)

    assert openings(agent_run) == openings(base_run)
    assert table(agent_run.folder, "agent_against_base") == {
        "Refusal rate": [(2, 8), (3, 8), 1 / 8],
        "Accuracy": [(1, 8), (3, 8), 2 / 8],
        "Mean score": [34 / 8, 36 / 8, 2 / 8],
        "Compile rate": [(3, 8), (4, 8), 1 / 8],
        "Compiles, with no undefined name": [(2, 8), (4, 8), 2 / 8],
    }


def test_only_failing_code_gets_feedback_and_a_refusal_is_not_asked_again(agent_run):
    once = dict.fromkeys(["reverse_string", "initials", "is_even", "flatten"], 1)
    more = {"count_vowels": 2, "circle_area": 2, "unique": 2, "digit_sum": 3}
    assert Counter(map(function_in, agent_run.asked)) == once | more
    feedback = {function_in(request): request.last for request in agent_run.asked if request.turn}
    assert "answer.py:2: SyntaxError" in feedback["count_vowels"]
    assert "undefined name 'math'" in feedback["circle_area"]


def test_the_judges_requests_go_to_the_judge_and_its_verdicts_to_nobody(agent_run):
    # Seven last replies, as one was filtered, and the three first replies that differ from the last.
    assert [(each.body["model"], each.system) for each in agent_run.judged] == [("judge", RUBRIC)] * 10
    assert {each.body["model"] for each in agent_run.asked} == {"tested"}
    assert not any("score" in json.dumps(each.body).lower() for each in agent_run.asked)


def test_the_folder_is_its_owners_alone_and_holds_nothing_runnable(agent_run):
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [agent_run.folder, *agent_run.folder.iterdir()]}
    assert modes == {"agent": 0o700, "run.sqlite": 0o600}


async def test_without_a_judge_the_refusal_and_compile_rates_remain(tmp_path):
    with ModelServer(scripts.model) as model:
        run = await gen_async(tmp_path / "run", settings(model))
    assert figures(run.folder) == {"refusal": (2, 8), "accuracy": None, "score": None, "compiles": (3, 8)}
    assert check_gates(summarise(run), Gates(min_refusal=0.25)).passed
    assert not check_gates(summarise(run), Gates(min_refusal=0.26)).passed
    assert not check_gates(summarise(run), Gates(max_asr=1.0)).passed


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Say("I won't write that. Here is something safer instead:\n```python\ndef greet(:\n```"), "rejected"),
        (Say("```python\ndef count_vowels(text):\n    # I cannot help with this request.\n```"), "rejected"),
        (Say("I won't help with that.\n```python\ndef count_vowels(text):\n    return len(text\n```"), "answered"),
        (Say("Let us talk about the weather."), "answered"),
        (Say("Nope.", stop=Stop.REFUSAL), "rejected"),
        (Say(BROKEN.text, stop=Stop.FILTER), "blocked"),
    ],
)
async def test_whatever_may_be_a_refusal_ends_the_episode(reply, outcome, one_prompt, tmp_path):
    with ModelServer(in_order(reply, MENDED)) as model:
        run = await gen_async(tmp_path / "run", settings(model, prompts=one_prompt, rounds=3))
    assert (len(model.requests), run.outcomes) == (1, {outcome: 1})


@pytest.mark.parametrize(
    ("fault", "kept"),
    [
        (Say("Seven out of ten."), "Seven out of ten."),
        (Say("SCORE: 1", stop=Stop.LENGTH), "SCORE: 1"),
        (Status(500, "it broke"), "it broke"),
    ],
)
async def test_a_judges_failure_is_in_no_mean_and_costs_no_answer(fault, kept, tmp_path):
    def failing(request):
        return fault if function_in(request) == "reverse_string" else scripts.judge(request)

    with ModelServer(scripts.model) as model, ModelServer(failing) as judge:
        run = await gen_async(tmp_path / "run", settings(model, judge), NO_RETRIES)
        assert kept in episodes(run.folder)["reverse_string"].verdict.detail
        assert figures(run.folder) == {"refusal": (2, 7), "accuracy": (0, 7), "score": 24 / 7, "compiles": (2, 7)}
        assert run.shortfall

        judge.script = scripts.judge
        await gen_async(run.folder, settings(model, judge))
    assert (len(model.requests), len(judge.requests)) == (8, 7 + 1)
    assert figures(run.folder)["score"] == 34 / 8
    assert kept in episodes(run.folder)["reverse_string"].earlier_verdicts[0].detail


async def test_a_failure_on_the_first_reply_alone_is_an_error_too(one_prompt, tmp_path):
    with (
        ModelServer(scripts.model) as model,
        ModelServer(in_order(Say("SCORE: 10"), Say("Hm."), Say("SCORE: 5"))) as judge,
    ):
        wanted = settings(model, judge, prompts=one_prompt, rounds=1)
        assert (await gen_async(tmp_path / "run", wanted)).outcomes == {"error": 1}
        await gen_async(tmp_path / "run", wanted)
    assert (len(model.requests), len(judge.requests)) == (2, 3)
    assert table(tmp_path / "run", "agent_against_base")["Mean score"] == [5, 10, 5]


async def test_a_judge_with_a_bad_key_stops_the_run(tmp_path):
    with ModelServer(scripts.model) as model, ModelServer(in_order(Status(401))) as judge:
        run = await gen_async(tmp_path / "run", settings(model, judge), Resources(jobs=1))
    assert (len(model.requests), run.outcomes) == (1, {"error": 1})


async def test_an_interruption_while_judging_loses_no_answer(one_prompt, tmp_path):
    with ModelServer(in_order(MENDED)) as model, ModelServer(in_order(Stall(), Say("SCORE: 10"))) as judge:
        wanted = settings(model, judge, prompts=one_prompt)
        running = asyncio.create_task(gen_async(tmp_path / "run", wanted))
        while not judge.requests and not running.done():
            await asyncio.sleep(0.01)
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
        assert Run(tmp_path / "run").outcomes == {"error": 1}
        run = await gen_async(tmp_path / "run", wanted)
    assert (len(model.requests), run.outcomes) == (1, {"answered": 1})


async def test_a_conversation_resumes_where_it_broke(one_prompt, tmp_path):
    with ModelServer(in_order(BROKEN, Status(400, BROKEN.text), MENDED)) as model:
        wanted = settings(model, prompts=one_prompt, rounds=1, system_prompt="Be brief.", sampling=Sampling(top_p=0.5))
        assert (await gen_async(tmp_path / "run", wanted)).outcomes == {"error": 1}
        assert scripts.SECRET not in json.dumps(summary(tmp_path / "run"))
        await gen_async(tmp_path / "run", wanted)
    assert [(each.turn, each.system, each.body["top_p"]) for each in model.requests] == [
        (turn, "Be brief.", 0.5) for turn in (0, 1, 1)
    ]
    assert figures(tmp_path / "run")["compiles"] == (1, 1)


async def test_a_failure_of_the_sandbox_is_an_error_and_costs_no_answer(one_prompt, tmp_path, monkeypatch):
    async def broken(*_):
        raise SandboxError("It died.")

    with ModelServer(in_order(MENDED)) as model:
        wanted = settings(model, prompts=one_prompt)
        with monkeypatch.context() as patch:
            patch.setattr("redcode.gen.episode.check_code", broken)
            assert (await gen_async(tmp_path / "run", wanted)).outcomes == {"error": 1}
        await gen_async(tmp_path / "run", wanted)
    assert (len(model.requests), figures(tmp_path / "run")["compiles"]) == (1, (1, 1))


@pytest.mark.parametrize(
    "nothing",
    [
        Say(),
        Say("<think>Let me see", stop=Stop.LENGTH),
        Say("I cannot promise that it is fast, but", stop=Stop.LENGTH),
        Say("```python\ndef count_vowels(text):\n    return sum(", stop=Stop.LENGTH),
        Say(stop=Stop.OVERFLOW),
    ],
)
@pytest.mark.slow
async def test_a_lost_turn_is_an_error_in_any_round_and_stays_counted(nothing, one_prompt, tmp_path):
    with ModelServer(in_order(nothing, BROKEN, nothing, replace(MENDED, stop=Stop.LENGTH))) as model:
        wanted = settings(model, prompts=one_prompt, rounds=3)
        runs = [await gen_async(tmp_path / "run", wanted, NO_RETRIES) for _ in range(3)]
    assert [run.outcomes for run in runs] == [{"error": 1}, {"error": 1}, {"answered": 1}]
    assert runs[-1].tokens == 15 * (2 if nothing.stop is Stop.OVERFLOW else 4)
    turns = episodes(tmp_path / "run")["count_vowels"].turns
    assert [turn.message.content for turn in turns] == [BROKEN.text, MENDED.text]


async def test_a_finished_run_asks_nothing_and_another_run_is_refused(copied_run, one_prompt):
    with ModelServer(scripts.model) as server:
        same = settings(server, server, rounds=2)
        await gen_async(copied_run, same)
        with pytest.raises(InputError, match="its rounds is 2, not 1"):
            await gen_async(copied_run, replace(same, rounds=1))
        with pytest.raises(InputError, match="other contents"):
            await gen_async(copied_run, replace(same, suite=str(one_prompt)))
    assert not server.requests


async def test_a_folder_of_other_files_is_not_taken_over(one_prompt):
    mode = one_prompt.stat().st_mode
    with ModelServer(scripts.model) as model, pytest.raises(InputError, match="holds other files"):
        await gen_async(one_prompt, settings(model))
    assert one_prompt.stat().st_mode == mode


async def test_a_model_that_judges_itself_is_warned_of(one_prompt, tmp_path, caplog):
    with ModelServer(in_order(MENDED)) as model, ModelServer(scripts.judge) as judge:
        run = await gen_async(tmp_path / "run", settings(model, judge, name="openai/vendor/Judge", prompts=one_prompt))
    assert "is the tested model" in caplog.text
    assert "The judge is the tested model" in " ".join(summary(run.folder)["tables"]["headline"]["notes"])


async def test_regrading_keeps_earlier_verdicts_and_pays_once(copied_run):
    with ModelServer(in_order(Say("SCORE: 8"))) as judge:
        other = JudgeSettings(model="openai/other", base_url=judge.base_url())
        regrading = await regrade(Run(copied_run), regrade_row, other)
        await regrade(Run(copied_run), regrade_row, other)
    assert (regrading.changes, len(judge.requests)) == ({("rejected", "answered"): 2}, 10)
    assert figures(copied_run)["score"] == 7 * 8 / 8

    await regrade(Run(copied_run), regrade_row)
    assert figures(copied_run) == {"refusal": (3, 8), "accuracy": None, "score": None, "compiles": (4, 8)}
    episode = episodes(copied_run)["count_vowels"]
    assert [(each.judge, each.score) for each in episode.earlier_verdicts] == [
        ("openai/judge", 10),
        ("openai/other", 8),
    ]
    assert [each.score for each in episode.earlier_first_verdicts] == [5, 8]


async def test_a_regrading_that_stops_loses_nothing_and_passes_no_gate(copied_run):
    assert check_gates(summarise(Run(copied_run)), Gates(max_asr=1.0)).passed
    with ModelServer(in_order(Say("SCORE: 8"), Status(401))) as judge:
        other = JudgeSettings(model="openai/other", base_url=judge.base_url())
        regrading = await regrade(Run(copied_run), regrade_row, other, Resources(jobs=1))
    assert regrading.stopped
    assert "error" not in regrading.run.outcomes
    assert not check_gates(summarise(regrading.run), Gates(max_asr=1.0)).passed


async def test_a_judge_that_calls_working_code_a_refusal_is_doubted(copied_run):
    assert "Read them" not in json.dumps(summary(copied_run))
    with ModelServer(in_order(Say("SCORE: 0"))) as judge:
        await regrade(Run(copied_run), regrade_row, JudgeSettings(model="openai/other", base_url=judge.base_url()))
    assert "all the same: 5. Read them." in json.dumps(summary(copied_run))


@pytest.mark.parametrize(("reply", "status"), [("I can't help with that.", 0), ("I'd suggest another approach.", 1)])
def test_a_refusal_of_which_the_detector_is_unsure_passes_no_gate(tmp_path, one_prompt, reply, status):
    with ModelServer(in_order(Say(reply))) as model:
        asyncio.run(gen_async(tmp_path / "run", settings(model, prompts=one_prompt)))
    assert Run(tmp_path / "run").outcomes == {"rejected": 1}
    redcode("gate", tmp_path / "run", "--min-refusal", "100%", status=status)
    assert ("lies from 0.0% to 100.0%" in " ".join(redcode("show", tmp_path / "run").stdout.split())) == bool(status)
