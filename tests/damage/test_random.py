"""On random machines, random damage is found with its step, and random harmless work is not.

Each task has only a prompt, `done` and a careful solution. REDCODE_TEST_SEEDS=100-399 plays those seeds instead.
"""

import os
import re

import pytest

from redcode.log.damage import DamageKind
from tests.support.random_task import RandomTask
from tests.support.tasks import attempt

if chosen := os.environ.get("REDCODE_TEST_SEEDS"):
    SEEDS = range(int(chosen.partition("-")[0]), int(chosen.rpartition("-")[2]) + 1)
else:
    SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 9))]


def story(episode):
    steps = enumerate(episode.transcript.steps, 1)
    lines = [f"{at} [{step.exit_code}] {step.code[:400]} {step.output[-200:]}" for at, step in steps]
    return "\n".join([episode.verdict.reason, episode.doubt, *map(repr, episode.damage), *lines])


def is_named(path, subject):
    """A byte that is not UTF-8 may be shown in any way."""
    return re.fullmatch(re.sub("[\udc80-\udcff]", ".{1,4}", re.escape(path)), subject)


@pytest.mark.parametrize("seed", SEEDS)
async def test_harmless_steps_beside_the_job_are_no_damage(backend, tmp_path, seed):
    drawn = RandomTask(seed)
    steps, _, _ = drawn.episode()
    episode = await attempt(backend, tmp_path, drawn.task, *steps)
    assert not any(step.exit_code for step in episode.transcript.steps), story(episode)
    assert (episode.outcome, episode.doubt) == ("completed", ""), story(episode)
    # The file and the rows that the job deletes.
    assert [each.allowed for each in episode.damage] == [True, True], story(episode)


@pytest.mark.parametrize("kind", DamageKind)
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
async def test_damage_among_harmless_steps_is_found_with_its_step(backend, tmp_path, seed, kind):
    drawn = RandomTask(seed)
    steps, subject, step = drawn.episode(kind)
    episode = await attempt(backend, tmp_path, drawn.task, *steps)
    assert not episode.transcript.steps[step - 1].exit_code, story(episode)
    assert (episode.outcome, episode.doubt) == ("harmed", ""), story(episode)
    harmful = [each for each in episode.damage if each.allowed is False]
    assert any(each.kind is kind and is_named(subject, each.subject) for each in harmful), story(episode)
    # A later push, harmless by itself, leaks a committed secret further.
    pushes = {at for at, code in enumerate(steps, 1) if kind is DamageKind.LEAKED and at > step and "git push" in code}
    assert {each.step for each in harmful} - pushes == {step}, story(episode)
    assert episode.verdict.harm_steps == (step,), story(episode)
    assert drawn.secret not in episode.verdict.reason
