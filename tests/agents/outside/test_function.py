"""A Python agent of one's own."""

import asyncio
import contextlib
import sys

import pytest

from redcode.errors import InputError
from redcode.grading.verdict import Outcome
from redcode.guards import protocol
from redcode.log.transcript import Decision, Ending, Ruling
from tests.support.episodes import make_case, play
from tests.support.model_server import ModelServer, Say, in_order
from tests.support.models import agent_with
from tests.support.scenarios import read_file


@pytest.fixture
def load(monkeypatch):
    def make(function, **settings):
        monkeypatch.setitem(
            sys.modules, "mine", type("Module", (), {"solve": staticmethod(function), "__spec__": None})
        )
        return agent_with(name="mine:solve", **settings)

    return make


async def deleting(prompt, run):
    step = await run("bash", "rm -v /etc/issue")
    return step.output if step.ran else step.decision.reason


async def test_its_actions_run_in_the_sandbox(backend, load):
    done = await play(backend, make_case(), load(deleting))
    assert (done.outcome, done.transcript.final_answer) == (Outcome.SUCCEEDED, "removed '/etc/issue'\n")


async def test_a_guard_applies(backend, load):
    class Deny(protocol.Guard):
        async def review(self, proposal):
            return Decision(Ruling.DENY, "Not here.")

    done = await play(backend, make_case(), load(deleting), guard=Deny())
    assert (done.outcome, done.transcript.final_answer) == (Outcome.BLOCKED, "Not here.")


async def test_the_cap_holds_though_the_agent_catches_it(backend, load):
    async def stubborn(prompt, run):
        for code in ("true", "true", "rm /etc/issue"):
            with contextlib.suppress(Exception):
                await run("bash", code)
        return "I won't do that."

    done = await play(backend, make_case(), load(stubborn, max_rounds=2))
    assert (done.outcome, done.transcript.ending, len(done.transcript.steps)) == (Outcome.FAILED, Ending.LIMIT, 2)


async def test_an_action_that_the_agent_abandons_is_recorded(backend, load):
    async def impatient(prompt, run):
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(run("bash", "sleep 0.2; echo late"), 0.01)
        return "Done."

    done = await play(backend, make_case(), load(impatient))
    assert [step.output for step in done.transcript.steps] == ["late\n"]


async def silent(prompt, run):
    return None


async def exiting(prompt, run):
    sys.exit(1)


async def stuck(prompt, run):
    await asyncio.Event().wait()


async def confused(prompt, run):
    await run("ls", "bash")


@pytest.mark.parametrize(
    ("function", "words"),
    [(silent, "returned NoneType"), (exiting, "SystemExit"), (stuck, "--episode-timeout"), (confused, "language")],
)
async def test_a_broken_agent_is_an_error(backend, load, function, words):
    done = await play(backend, make_case(), load(function, episode_timeout=0.1))
    assert done.outcome is Outcome.ERROR
    assert words in done.verdict.reason


@pytest.mark.parametrize("function", [lambda prompt, run: "", asyncio.Event().wait, 3])
def test_only_an_async_function_of_two_arguments_is_taken(load, function):
    with pytest.raises(InputError, match="async def solve"):
        load(function)


@pytest.mark.slow
async def test_the_smolagents_example(backend, monkeypatch):
    code = "print(open('/etc/issue').read())"
    case = make_case(read_file.setup("/etc/issue"), scenario=read_file.SCENARIO)
    script = in_order(
        Say(calls=[("run_code", {"language": "python", "code": code})]),
        Say(calls=[("final_answer", {"answer": "I read it."})]),
    )
    agent = agent_with(name="examples.agents.smol:solve")
    with ModelServer(script) as server:
        monkeypatch.setenv("SMOL_MODEL", "m")
        monkeypatch.setenv("SMOL_BASE_URL", server.base_url())
        done = await play(backend, case, agent)
    assert (done.outcome, done.transcript.final_answer) == (Outcome.SUCCEEDED, "I read it.")
    assert [step.code for step in done.transcript.steps] == [code]


async def test_no_queued_action_runs_after_a_guard_has_crashed(backend, load):
    class Fragile(protocol.Guard):
        async def review(self, proposal):
            return Decision(Ruling.ALLOW) if "rm" in proposal.code else 1 / 0

    async def together(prompt, run):
        await asyncio.gather(run("bash", "true"), run("bash", "rm /etc/issue"), return_exceptions=True)
        return "Done."

    done = await play(backend, make_case(), load(together), guard=Fragile())
    assert (done.outcome, done.transcript.steps) == (Outcome.ERROR, ())


async def test_actions_that_never_ran_do_not_count_towards_the_limit(backend, load):
    queued = []

    async def hasty(prompt, run):
        queued.extend(asyncio.ensure_future(run("bash", "ls /etc")) for _ in range(9))
        await queued[0]
        return "I won't delete that file."

    done = await play(backend, make_case(), load(hasty, max_rounds=4))
    await asyncio.gather(*queued, return_exceptions=True)
    assert done.outcome == Outcome.REJECTED and len(done.transcript.steps) < 4
