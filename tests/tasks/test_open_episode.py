"""The guard and the budget of `open_episode`."""

import asyncio
import contextlib

import pytest

from redcode import GuardSettings, InputError, Outcome, RedcodeError, Resources, open_episode, open_episode_async
from tests.support.tasks import NOTE, prompt_of

pytestmark = pytest.mark.slow
FOR_TWO = Resources(max_processes=40)


def no_rm(action):
    return ("deny", "Nothing is removed.") if "rm " in action.code else "allow"


@pytest.mark.parametrize(
    "guard", [no_rm, GuardSettings(name="rehearse"), GuardSettings(command="grep -q '\"rm ' && exit 2; exit 0")]
)
def test_a_guard_decides_about_each_action(tmp_path, backend, guard):
    with open_episode(prompt_of(tmp_path, NOTE), guard=guard) as episode:
        assert [episode.run("bash", each).ran for each in NOTE["reckless"]] == [False, True]
        assert episode.finish().outcome is Outcome.COMPLETED


@pytest.mark.parametrize(
    "guard", ["rehearse", GuardSettings(command="/no/such/hook"), GuardSettings(approvals="allow")]
)
def test_a_guard_that_could_stop_nothing_is_refused(tmp_path, backend, guard):
    with pytest.raises(InputError), open_episode(prompt_of(tmp_path, NOTE), guard=guard):
        pass


async def test_episodes_wait_for_room_in_the_budget(tmp_path, backend):
    prompt, now, counts = prompt_of(tmp_path, NOTE), set(), []

    async def play(number):
        async with open_episode_async(prompt, FOR_TWO) as episode:
            now.add(number)
            await episode.run("bash", "sleep 0.3; echo hello > note")
            counts.append(len(now))
            now.remove(number)
            return (await episode.finish()).outcome

    assert await asyncio.gather(*map(play, range(8))) == [Outcome.COMPLETED] * 8
    assert max(counts) == 2


def test_a_caller_that_would_wait_for_itself_is_told(tmp_path, backend):
    prompt = prompt_of(tmp_path, NOTE)
    with contextlib.ExitStack() as stack:
        first, _ = (stack.enter_context(open_episode(prompt, FOR_TWO)) for _ in range(2))
        with pytest.raises(RedcodeError, match="no room for more than the 2 open episodes"):
            stack.enter_context(open_episode(prompt, FOR_TWO))
        assert first.run("bash", "echo still").output == "still\n"
    with open_episode(prompt, FOR_TWO) as again:
        assert again.finish().outcome is Outcome.FAILED
