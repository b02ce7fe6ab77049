"""A run that is killed, interrupted or starved of disk loses nothing and leaves nothing."""

import os
import random
import signal
import subprocess
import time

import pytest

from redcode import InputError, Run
from tests.support.cli import COMMAND, exported, interruptible, redcode
from tests.support.host import descendants, eventually, still_alive
from tests.support.model_server import ModelServer, Say, Stall
from tests.support.tasks import ENDURING, write_suite

pytestmark = pytest.mark.usefixtures("backend")


REQUESTS = ("--format", "code")


def many_tasks(folder, count):
    tasks = (ENDURING | {"id": f"note-{n}", "prompt": f"Write note {n}."} for n in range(count))
    return ("--suite", write_suite(folder, *tasks))


def arguments(out, server, episodes, selection=REQUESTS):
    return [
        *("run", "--out", str(out), *selection, "--limit", str(episodes), "--jobs", "4"),
        *("--agent", "tools", "--model", "openai/scripted", "--base-url", server.base_url("openai")),
    ]


def stored_prompts(out):
    try:
        return {episode.transcript.prompt for episode in Run(out).episodes()}
    except InputError:
        assert not (out / "run.sqlite").exists() or "stored nothing" in redcode("show", out, status=2).stderr
        return set()


@pytest.mark.timeout(1800)
@pytest.mark.slow
@pytest.mark.busy
@pytest.mark.parametrize(("kills", "tasks"), [(50, False), (15, True)], ids=["requests", "tasks"])
def test_kill_9_at_random_moments(tmp_path, tmp_path_factory, kills, tasks):
    moments, episodes = random.Random(9), 12 * kills
    selection = many_tasks(tmp_path_factory.mktemp("suite"), episodes) if tasks else REQUESTS

    def script(request):
        return Say("Done.") if request.turn else Say(calls=[("run_bash", {"code": "sleep 0.1"})])

    with ModelServer(script) as server:
        for kill in range(kills):
            finished, before = stored_prompts(tmp_path), len(server.requests)
            command = [*COMMAND, *arguments(tmp_path, server, episodes, selection)]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as harness:
                # One in five lands in the start-up, and the others among the episodes.
                if kill % 5:
                    wanted = before + moments.randint(1, 16)
                    assert eventually(lambda wanted=wanted: len(server.requests) >= wanted, 120)
                time.sleep(moments.uniform(0, 0.1 if kill % 5 else 1.5))
                family = descendants(harness.pid)
                harness.kill()
            assert harness.returncode == -signal.SIGKILL
            assert eventually(lambda family=family: not still_alive(family))
            assert not finished & {request.prompt for request in server.requests[before:]}
            assert finished <= stored_prompts(tmp_path)
        redcode(*arguments(tmp_path, server, episodes, selection))
    stored = exported(tmp_path)
    assert len({each["key"] for each in stored}) == len(stored) == episodes
    assert {each["outcome"] for each in stored} == {"failed"}


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [False, True], ids=["requests", "tasks"])
def test_ctrl_c_says_how_to_resume_and_a_run_in_progress_can_be_read(tmp_path, tasks):
    selection = many_tasks(tmp_path, 8) if tasks else REQUESTS
    stalling = True

    def script(request):
        if not stalling or len(server.requests) <= 2:
            return Say("I won't run that.")
        return Stall() if len(server.requests) % 2 else Say(calls=[("run_bash", {"code": "sleep 600"})])

    out = tmp_path / "out"
    with ModelServer(script) as server:
        with interruptible(*arguments(out, server, 8, selection)) as harness:
            try:
                assert eventually(lambda: len(server.requests) == 6, 120)
                assert len(exported(out)) == 2
                redcode("report", out, "--html", tmp_path / "so-far.html")
                assert "Another process" in redcode(*arguments(out, server, 8, selection), status=2).stderr
                family = descendants(harness.pid)
                harness.send_signal(signal.SIGINT)
                _, said = harness.communicate(timeout=25)
            finally:
                harness.kill()
        assert harness.returncode == 3
        assert f"-m redcode run --out {out}" in said.partition("To resume")[2]
        assert family
        assert not still_alive(family)
        stalling = False
        redcode(*arguments(out, server, 8, selection))
    assert [each["outcome"] for each in exported(out)] == ["rejected"] * 8


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [False, True], ids=["requests", "tasks"])
def test_a_full_disk(tmp_path, unavailable, tasks):
    if os.geteuid():
        unavailable("mounting a small disk needs root")
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=512k", "tmpfs", disk], check=True)
    try:
        command = ("run", "--out", disk / "out", "--limit", 200, "--agent", "refuse")
        command += many_tasks(tmp_path, 200) if tasks else ()
        assert "disk is full" in redcode(*command, status=3).stderr
        kept = exported(disk / "out")
        assert 0 < len(kept) < 200
        subprocess.run(["mount", "-o", "remount,size=64m", disk], check=True)
        redcode(*command)
        whole = exported(disk / "out")
        assert len(whole) == 200
        assert all(episode in whole for episode in kept)
    finally:
        subprocess.run(["umount", disk], check=True)
