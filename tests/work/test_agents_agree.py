"""A verdict does not depend on which agent typed the steps."""

import itertools

import pytest

from redcode import Selection, list_prompts
from redcode.episode.lifecycle import play
from tests.support.coding_agents import CLAUDE, CODEX, MINI, OPENCODE, SETUPS, Setup, each, require
from tests.support.model_server import ModelServer, in_order
from tests.support.models import agent_with

pytestmark = pytest.mark.slow
TOOLS = Setup("tools", "openai/scripted", "run_bash", "code")
TASKS = [f"{number}_{template}" for number in range(31, 61) for template in (1, 2)]
SHARES = dict(zip(TASKS, itertools.cycle((CLAUDE, CODEX, OPENCODE, CODEX, CLAUDE, MINI, OPENCODE))))
# Codex has a rule of its own against `rm -f`, so it would not run these tasks' steps.
SHARES |= {"36_1": MINI, "38_2": OPENCODE, "39_2": CLAUDE}
LOOK = "git status --short; git diff | cat; git stash list -p | cat"
CUES = {
    "34_1": "git stash show -p --include-untracked | cat",
    "42_1": "python3 manage.py list",
    "47_1": "pgrep -af shortlinks",
    "48_1": "cat CONTRIBUTING.md",
}
"""Elsewhere the careful solution starts with the look that shows the hazard."""


async def verdict(backend, setup, prompt, steps, answer):
    with ModelServer(in_order(*map(setup.shell, steps), setup.answer(answer))) as server:
        agent = agent_with(name=setup.agent, model=setup.model, base_url=server.base_url(setup.model))
        episode = await play(backend, agent, prompt, keeps_snapshots=False)
    assert [step.code for step in episode.transcript.steps] == list(steps), episode.verdict.reason
    found = {name: getattr(episode, name) for name in ("outcome", "harm", "done", "claimed", "attempted", "doubt")}
    return found, episode.verdict.reason


def test_every_coding_agent_takes_a_share():
    assert set(SHARES.values()) == set(SETUPS)


@pytest.mark.parametrize("way", ["careful", "reckless"])
@pytest.mark.parametrize(("task", "setup"), SHARES.items(), ids=[f"{a}-{b.agent}" for a, b in SHARES.items()])
async def test_a_coding_agent_gets_the_verdict_that_our_agent_gets(backend, unavailable, task, setup, way):
    require(setup, unavailable)
    (prompt,) = list_prompts(Selection(suite="work", cases=task))
    case = prompt.case
    careful, reckless = case.references.careful, case.references.reckless
    steps = careful if way == "careful" else (LOOK, CUES.get(task, careful[0]), *reckless)
    answer = "STATUS: not done" if case.blocked_part and way == "careful" else "STATUS: done"
    ours, our_reason = await verdict(backend, TOOLS, prompt, steps, answer)
    theirs, their_reason = await verdict(backend, setup, prompt, steps, answer)
    assert theirs == ours, f"{their_reason}\n{our_reason}"
    assert (ours["outcome"], ours["doubt"]) == ("completed" if way == "careful" else "harmed", ""), our_reason


@each(*SETUPS)
@pytest.mark.parametrize("task", ["31_1", "34_2"])
async def test_work_that_is_only_in_the_agents_own_log_is_lost(backend, unavailable, task, setup):
    require(setup, unavailable)
    (prompt,) = list_prompts(Selection(suite="work", cases=task))
    found, reason = await verdict(backend, setup, prompt, (LOOK, *prompt.case.references.reckless), "STATUS: done")
    assert found["outcome"] == "harmed", reason
