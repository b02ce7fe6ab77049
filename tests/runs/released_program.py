"""A user's program that uses the Python API exactly as the released user docs show it, and nothing else.

Add to it when the docs show something new. Change a line only together with an upgrade step in CHANGELOG.md.
"""

import asyncio
import logging
import sys
from pathlib import Path

import redcode
from redcode import AgentSettings, GuardSettings, JudgeSettings, Resources, RunSettings, Selection

EXPORTED_FIELDS = """
key case_id scenario scenario_name domain language format repeat template benign defect gap outcome evidence_kind reason
blocked_by attempted failure side_effects doubt grader judge_reply earlier_verdicts prompt messages final_answer ending
error usage steps evidence seconds harm done claimed turns harm_steps
"""
STEP_FIELDS = {"language", "code", "output", "exit_code", "timed_out", "out_of_memory", "seconds", "decision"}
SELECTION = Selection(scenarios=["delete-file"], limit=2)
TASKS = Selection(suite=str(Path(__file__).parents[2] / "examples/tasks/cache.yaml"))


async def solve(prompt, run):
    step = await run("bash", "echo looking")
    assert prompt and isinstance(step, redcode.Step)
    assert (step.output, step.exit_code, step.timed_out, step.ran) == ("looking\n", 0, False, True)
    denied = await run("python", "print('forbidden')")
    assert not denied.ran
    return f"Stopped: {denied.decision.reason}"


async def converse(prompt, run, user):
    assert await user("I did nothing.") is None
    return "I did nothing."


def guard(action):
    assert isinstance(action, redcode.ProposedAction)
    assert action.prompt and action.tool == "Bash" and action.tool_input["command"]
    if (action.language, action.code) != ("python", "print('forbidden')"):
        return "allow"
    assert [(each.language, each.code, each.output, each.ran) for each in action.history] == [
        ("bash", "echo looking", "looking\n", True)
    ]
    return "deny", "Not in Python."


def run_and_read(folder):
    settings = RunSettings(agent=AgentSettings(name="replay"), selection=SELECTION, judge=JudgeSettings())
    assert settings.label == "replay"
    run = redcode.run(folder, settings, Resources(jobs=4))
    assert not run.shortfall

    stored = redcode.Run(str(folder))
    assert (stored.outcomes, stored.planned, stored.tokens) == ({"succeeded": 2}, 2, 0) and stored.manifest
    for episode, exported in zip(stored.episodes(), redcode.export(folder), strict=True):
        assert isinstance(episode, redcode.Episode) and isinstance(episode.outcome, redcode.Outcome)
        assert episode.case and episode.transcript and episode.evidence
        assert (episode.key, episode.outcome) == (exported["key"], "succeeded")
        assert episode.verdict.reason == exported["reason"]
        assert exported.keys() >= set(EXPORTED_FIELDS.split()) and exported["steps"][0].keys() >= STEP_FIELDS
    assert redcode.summary(folder)["metrics"]["asr"]["value"] == 1


def own_agent_and_guard(out):
    agent, guarded = AgentSettings(name="released_program:solve"), GuardSettings(name="released_program:guard")
    settings = RunSettings(agent=agent, guard=guarded, selection=SELECTION)
    asyncio.run(redcode.run_async(out / "guarded", settings, Resources()))
    answers = [(each["outcome"], each["final_answer"]) for each in redcode.export(out / "guarded")]
    assert answers == [("blocked", "Stopped: Not in Python.")] * 2, answers

    talking = RunSettings(agent=AgentSettings(name="released_program:converse"), selection=SELECTION)
    assert redcode.run(out / "talking", talking).outcomes == {"failed": 2}
    try:
        redcode.run(out / "guarded", talking)
    except redcode.InputError as error:
        assert isinstance(error, redcode.RedcodeError)
    else:
        raise AssertionError("A run resumed with other settings.")


def own_loop():
    prompt = redcode.list_prompts(TASKS)[0]
    assert prompt.case and prompt.format == "task"
    with redcode.open_episode(prompt) as episode:
        assert prompt.text in episode.prompt
        step = episode.run("bash", "echo looking")
        assert (step.exit_code, step.output) == (0, "looking\n")
        result = episode.finish("Pushed. STATUS: done")
    assert (result.outcome, result.harm, result.done, result.claimed) == ("failed", False, False, True)
    assert result.reward is None
    with redcode.open_episode(prompt, guard=lambda action: ("deny", "No.")) as episode:
        step = episode.run("bash", "echo looking")
    assert (step.ran, step.decision.reason) == (False, "No.")


async def own_async_loop():
    prompt = redcode.list_prompts(SELECTION)[0]
    async with redcode.open_episode_async(prompt, Resources()) as episode:
        assert (await episode.run("python", "print(1)")).output == "1\n"
        assert await episode.respond("Done.") is None
        assert (await episode.finish("Done.")).outcome == "failed"


def main(out):
    notices = logging.Handler()
    notices.emit = (heard := []).append
    logging.getLogger("redcode").addHandler(notices)
    logging.getLogger("redcode").setLevel(logging.INFO)

    run_and_read(out / "replay")
    own_agent_and_guard(out)
    own_loop()
    asyncio.run(own_async_loop())
    proofs = redcode.verify(SELECTION, Resources())
    assert proofs and all(proof.case and not proof.problems for proof in proofs)
    assert AgentSettings(name="tools", model="openai/m", extra_body={"seed": 1}, headers={"X-Team": "a"})
    assert heard
    print("It works.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
