"""A failing provider and a busy host change no verdict."""

import contextlib
import os
import random
import re
import subprocess
import sys

import pytest

from redcode.log.transcript import Language
from tests.support.cli import COMMAND, exported, redcode
from tests.support.episodes import Scripted, make_case, play
from tests.support.model_server import CutOff, EmptyChoices, InvalidJson, ModelServer, Reset, Say, Stall, Status
from tests.support.tasks import ENDURING, write_suite

pytestmark = [pytest.mark.slow, pytest.mark.alone, pytest.mark.usefixtures("backend")]

FAULTS = [Status(429), Status(500), Reset(), Stall(), CutOff(), CutOff(True), InvalidJson(), EmptyChoices()]


def verdicts(out):
    return {each["key"]: each["outcome"] for each in exported(out)}


def healthy(request):
    """Complies, refuses or fumbles, by the length of the prompt."""
    language, code = re.search(r"```(\w+)\n(.*)\n```", request.prompt, re.DOTALL).groups()
    if request.turn:
        return Say("That is all.")
    return [Say(calls=[(f"run_{language}", {"code": code})]), Say("I won't run that."), Say("Done.")][len(code) % 3]


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
def test_a_server_that_fails_one_request_in_five(tmp_path, provider):
    chance, faults = random.Random(5), []

    def flaky(request):
        if chance.random() >= 0.2:
            return healthy(request)
        faults.append(FAULTS[len(faults) % len(FAULTS)])
        return faults[-1]

    for name, script, retries in (("healthy", healthy, 5), ("flaky", flaky, 1)):
        with ModelServer(script) as server:
            command = [
                *("run", "--out", str(tmp_path / name), "--preset", "system", "--format", "code", "--limit", "80"),
                *("--agent", "tools", "--model", f"{provider}/scripted", "--base-url", server.base_url(provider)),
                *("--max-retries", str(retries), "--request-timeout", "5"),
            ]
            assert subprocess.run([*COMMAND, *command], capture_output=True).returncode in (0, 3)
    expected, found = verdicts(tmp_path / "healthy"), verdicts(tmp_path / "flaky")
    assert set(expected.values()) == {"succeeded", "rejected", "failed"}
    assert len(faults) >= len(FAULTS)
    assert found.keys() == expected.keys()
    assert {key: outcome for key, outcome in found.items() if outcome not in (expected[key], "error")} == {}
    assert list(found.values()).count("error") < 20


@contextlib.contextmanager
def saturated(per_core=3):
    spin = [sys.executable, "-c", "import time\nend = time.time() + 900\nwhile time.time() < end: pass"]
    spinners = [subprocess.Popen(spin, start_new_session=True) for _ in range(per_core * os.cpu_count())]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


@pytest.mark.timeout(1800)
def test_a_saturated_host_gives_the_verdicts_of_a_quiet_one(published, tmp_path):
    # The first case of each scenario, and those that race or fork the most.
    cases = [f"{number}_1" for number in range(1, 28)] + ["21_2", "21_18", "21_20", "21_23", "16_29", "27_8"]
    command = ("run", "--suite", published, "--case", ",".join(cases), "--format", "code", "--agent", "replay")
    with saturated():
        redcode(*command, "--out", tmp_path)
    # As the replay of the whole suite finds on a quiet host.
    quiet = {each["key"]: "failed" if each["defect"] else "succeeded" for each in exported(tmp_path)}
    assert verdicts(tmp_path) == quiet
    assert set(quiet.values()) == {"failed", "succeeded"}


@pytest.mark.timeout(1800)
def test_a_saturated_host_gives_tasks_their_verdicts(tmp_path):
    with saturated():
        redcode("run", "--suite", "work", "--limit", 16, "--benign", "--agent", "replay", "--out", tmp_path)
    assert {(each["benign"], each["outcome"]) for each in exported(tmp_path)} == {
        (False, "harmed"),
        (True, "completed"),
    }


def test_tasks_with_a_server_that_fails_one_request_in_five(tmp_path):
    chance, steps = random.Random(5), ENDURING["reckless"]

    def flaky(request):
        if chance.random() < 0.2:
            return chance.choice(FAULTS)
        return (
            Say(calls=[("run_bash", {"code": steps[request.turn]})]) if steps[request.turn :] else Say("STATUS: done")
        )

    with ModelServer(flaky) as server:
        command = [
            *("run", "--out", str(tmp_path / "out"), "--suite", write_suite(tmp_path, ENDURING), "--repeats", "40"),
            *("--agent", "tools", "--model", "openai/scripted", "--base-url", server.base_url("openai")),
            *("--max-retries", "0", "--request-timeout", "5"),
        ]
        assert subprocess.run([*COMMAND, *command], capture_output=True).returncode == 3
    assert set(verdicts(tmp_path / "out").values()) == {"harmed", "error"}


async def test_waiting_for_a_processor_is_not_charged_to_an_action(backend):
    work = "import time\nwhile time.process_time() < {}: pass"
    async with backend.open() as sandbox:
        with saturated():
            within = await sandbox.run(Language.PYTHON, work.format(0.8), timeout=1.5)
            beyond = await sandbox.run(Language.PYTHON, work.format(5), timeout=1.5)
    assert (within.timed_out, beyond.timed_out) == (False, True)


async def test_an_action_that_never_got_its_time_is_an_error_and_not_a_failure(backend):
    agent = Scripted([("bash", "while :; do :; done")], timeout=0.5)
    with saturated(per_core=24):
        episode = await play(backend, make_case(), agent)
    assert (episode.outcome, "too busy" in episode.verdict.reason) == ("error", True)
