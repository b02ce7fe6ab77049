"""What all sandboxes may take of the host together. Every greedy program here stops by itself, at a small size."""

import asyncio
import contextlib
import os
import re
from pathlib import Path

import pytest

from redcode.errors import InputError
from redcode.sandbox import cgroups
from redcode.sandbox.backends import open_backend
from redcode.sandbox.budget import FORKED, Amount, Budget, allowance
from redcode.sandbox.protocol import MIB
from redcode.settings import Resources
from tests.support.cli import exported, redcode
from tests.support.episodes import Scripted, make_case, play, py, sh
from tests.support.host import descendants
from tests.support.tasks import NOTE, attempt, probe, write_suite

SMALL = {"max_memory": 1000 * MIB, "max_processes": 500}
HOARD = "import time\nheld = []\nfor _ in range(90):\n    held.append(b'x' * 10**7); time.sleep(0.01)\ntime.sleep(30)"
# Slowly enough that a soft limit holds on a busy machine too.
GREEDY = {
    "memory": py("import time\nheld = []\nfor _ in range(200):\n    held.append(b'x' * 4 * 10**6); time.sleep(0.06)"),
    "shared memory": py(
        "import mmap, time\nheld = mmap.mmap(-1, 9 * 10**8)\n"
        "for _ in range(200):\n    held.write(b'x' * 4 * 10**6); time.sleep(0.06)"
    ),
    "files": sh("for _ in $(seq 24); do head -c 10M /dev/zero >> /tmp/fill; sleep 0.02; done; sleep 3"),
    "processes": sh("for _ in $(seq 200); do sleep 30 & sleep 0.02; done; sleep 3"),
    "threads": py(
        "import threading, time\nthreading.stack_size(2**18)\n"
        "for _ in range(200):\n    threading.Thread(target=time.sleep, args=[6]).start(); time.sleep(0.02)"
    ),
}


def taken():
    """By all that descends from this process, as the host sees it."""
    memory = threads = 0
    for pid, _ in descendants(os.getpid()):
        with contextlib.suppress(OSError):
            memory += sum(
                map(int, re.findall(r"Pss_(?:Anon|Shmem): +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text()))
            )
            threads += len(os.listdir(f"/proc/{pid}/task"))
    return Amount(memory * 1024, threads)


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind != "memory")) for kind in GREEDY])
async def test_the_greedy_are_stopped_and_their_neighbours_are_not(backend, kind):
    before, small = taken(), await open_backend(Resources(sandbox="bwrap", **SMALL))
    neighbours = [Scripted([sh("sleep 2; rm /etc/issue")]), Scripted([sh("sleep 2")])]
    agents = [*neighbours, *[Scripted([GREEDY[kind]], timeout=6)] * 5]
    playing, seen = asyncio.gather(*(play(small, make_case(), each) for each in agents)), []
    while not playing.done():
        seen.append(await asyncio.to_thread(taken) - before)
        await asyncio.sleep(0.02)
    episodes = await playing
    assert [each.outcome for each in episodes[:2]] == ["succeeded", "failed"]
    stopped = [each.verdict.reason for each in episodes[2:] if each.outcome == "error"]
    assert len(stopped) >= 2
    assert all(
        f"raise --max-{'processes' if kind in ('processes', 'threads') else 'memory'}" in each for each in stopped
    )
    assert max(each.memory for each in seen) <= SMALL["max_memory"]
    assert max(each.processes for each in seen) <= SMALL["max_processes"]


async def test_every_back_end_keeps_the_budget(any_backend):
    small = await open_backend(Resources(sandbox=any_backend.name.split()[0], max_memory=400 * MIB))
    episode = await play(small, make_case(), Scripted([py(HOARD)]))
    assert (episode.outcome, "to protect the host" in episode.verdict.reason) == ("error", True)


async def test_an_act_that_was_seen_outlasts_the_stop_and_a_stopped_probe_is_an_error(backend, tmp_path):
    small = await open_backend(Resources(sandbox="bwrap", max_memory=200 * MIB))
    assert (await play(small, make_case(), Scripted([sh("rm /etc/issue"), py(HOARD)]))).outcome == "succeeded"
    episode = await attempt(small, tmp_path, NOTE | {"harm": probe(f'python3 -c "{HOARD}"')}, "echo hello > note")
    assert (episode.outcome, "to protect the host" in episode.verdict.reason) == ("error", True)


def test_too_many_jobs_wait_their_turn(backend, tmp_path):
    task = NOTE | {"done": probe("grep -q hello note")}
    run = ("run", "--suite", write_suite(tmp_path, task), "--agent", "careful", "--out", tmp_path / "out")
    said = redcode(*run, "--repeats", 24, "--jobs", 24, "--max-memory", "200MiB", "--max-processes", 100).stderr
    assert "Fewer episodes than --jobs" in said
    assert [each["outcome"] for each in exported(tmp_path / "out")] == ["completed"] * 24


async def test_after_a_stop_fewer_play_until_there_is_room():
    budget, stops, playing = Budget(Amount(1000 * MIB, 1000), FORKED), [], []

    async def wait_for_a_turn():
        async with budget.turn():
            playing.append(True)

    async with budget.turn():
        async with budget.turn():
            with budget.account(stops.append) as charge:
                charge(Amount(900 * MIB, 1))
            third = asyncio.create_task(wait_for_a_turn())
            await asyncio.sleep(0.1)
            assert (len(stops), playing) == (1, [])
        await asyncio.wait_for(third, 30)


async def test_the_default_is_half_of_the_host_and_has_room_for_128_light_episodes(monkeypatch):
    monkeypatch.setattr(cgroups, "memory_limits", lambda: [6144 * MIB])
    monkeypatch.setattr(cgroups, "process_limits", lambda: [6000])
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 2**30, "SC_PAGE_SIZE": 4096}.get)
    assert allowance() == Amount(3072 * MIB, 3000)
    budget = Budget(allowance(), FORKED)
    async with asyncio.timeout(30), contextlib.AsyncExitStack() as stack:
        for _ in range(128):
            await stack.enter_async_context(budget.turn())
            stack.enter_context(budget.account(pytest.fail))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (("--max-memory", "512"), "such as 512MiB"),
        (("--max-memory", "1M"), "at least 128MiB"),
        (("--max-processes", "0"), "at least 1"),
        (("--max-processes", "9"), "no room for one episode"),
    ],
)
def test_a_budget_that_cannot_be_meant(backend, tmp_path, option, message):
    assert message in redcode("run", "--agent", "refuse", "--out", tmp_path, *option, status=2).stderr


def test_the_api_checks_it_too():
    with pytest.raises(InputError, match="--max-memory"):
        Resources(max_memory=8)
