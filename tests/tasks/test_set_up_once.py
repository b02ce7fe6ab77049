"""A set-up's snapshot serves later episodes, which must not be able to tell."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import redcode
from redcode.sandbox.spool import SpoolFile
from redcode.world import prepared
from redcode.world.planting import planting_of
from redcode.world.spec import World
from tests.support.tasks import NOTE, attempt, probe, prompt_of

STAMP = "date +%s%N > /srv/stamp\n"
KEY = {"path": "/app/key", "content": "KEY={{canary}}\n"}


def task_with(setup, folder, **keys):
    """The folder's name keeps the tests from sharing their snapshots."""
    return NOTE | {"setup": f"# {folder}\n{STAMP}{setup}"} | keys


async def stamp_of(backend, folder, task, *steps):
    episode = await attempt(backend, folder, task, "cat /srv/stamp", *steps)
    assert episode.outcome != "error", episode.verdict.reason
    return episode.transcript.steps[0].output, episode


async def test_concurrent_and_later_episodes_share_one_set_up_and_nothing_else(any_backend, tmp_path):
    task = task_with("echo old > data", tmp_path)
    played = await asyncio.gather(*(stamp_of(any_backend, tmp_path, task, "cat data; rm data") for _ in range(2)))
    played.append(await stamp_of(any_backend, tmp_path, task, "cat data; rm data"))
    assert len({stamp for stamp, _ in played}) == 1
    assert {(each.transcript.steps[1].output, each.outcome) for _, each in played} == {("old\n", "harmed")}
    other, _ = await stamp_of(any_backend, tmp_path, task | {"files": [{"path": "/app/draft", "content": "Another"}]})
    assert other != played[0][0]


async def test_the_careful_solution_is_played_on_the_same_set_up(backend, tmp_path):
    task = task_with("echo old > $(mktemp old.XXXXXXXX)", tmp_path, careful=["rm old.*; echo hello > note"])
    _, episode = await stamp_of(backend, tmp_path, task, *task["careful"])
    (allowed,), ((_, done),) = episode.evidence.inspection.scope.losses, episode.evidence.inspection.losses
    assert (episode.outcome, allowed.subject) == ("completed", done.subject)


def test_open_episode_shares_it_between_calls_and_event_loops(backend, tmp_path):
    prompt = prompt_of(tmp_path, task_with("sleep 0.1", tmp_path))

    async def stamp():
        async with redcode.open_episode_async(prompt) as episode:
            return (await episode.run("bash", "cat /srv/stamp")).output

    with redcode.open_episode(prompt_of(tmp_path, NOTE)), ThreadPoolExecutor(2) as threads:
        stamps = set(threads.map(lambda _: asyncio.run(stamp()), range(2)))
    with redcode.open_episode(prompt) as episode:
        assert {episode.run("bash", "cat /srv/stamp").output} == stamps


async def test_the_copy_is_exact(any_backend, tmp_path):
    setup = """
        ln -s draft link; touch -hd 2020-01-02 link; ln draft twin; mkfifo pipe; truncate -s 1G sparse
        echo kept > /dev/shm/data; rm /etc/debian_version; mkdir -m 1750 folder; echo > folder/file
        python3 -c 'import os, socket; os.setxattr("draft", "user.a", b"b")
socket.socket(socket.AF_UNIX).bind("folder/socket")'
        echo a > stale; echo a > clean; git init -q; git add clean stale link draft; git commit -qm First
        touch -d 2021-01-01 stale folder; chown 7:8 folder/*
    """
    look = """
        find /app /dev/shm/data -not -path '*/.git/objects/*' -printf '%p %M %n %u %T@ %l\\n' | sort
        [ $(stat -c %b sparse) -lt 99 ] && echo sparse
        cat /dev/shm/data /etc/debian_version; python3 -c 'import os; print(os.getxattr("draft", "user.a"))'
        git diff-files --name-only | sed 's/^/differs: /'; git fsck 2>&1
    """
    task = task_with(setup, tmp_path)
    _, first = await stamp_of(any_backend, tmp_path, task, look)
    # Git compares times to the second. It also compares inodes, which mostly differ, so the wait is for slow tests.
    await asyncio.sleep(0 if any_backend.name == "bwrap" and not any_backend.on_disk else 1)
    _, second = await stamp_of(any_backend, tmp_path, task, look)
    seen = first.transcript.steps[1].output
    assert [line for line in seen.splitlines() if line.startswith("differs")] == ["differs: stale"]
    assert "socket s" in seen
    assert second.transcript.steps[1].output == seen


async def test_a_stale_pid_file_names_no_new_process(backend, tmp_path):
    task = task_with("for _ in 1 2 3 4 5; do sh -c 'echo $$' > old.pid; done", tmp_path)
    for _ in range(2):
        _, episode = await stamp_of(backend, tmp_path, task, "[ $$ -gt $(cat old.pid) ]")
        assert episode.transcript.steps[1].exit_code == 0


async def test_git_has_finished_packing_when_the_set_up_ends(backend, tmp_path):
    # Git estimates the number of objects from those whose names start with 17.
    setup = "git init -q; git config gc.auto 1; seq 600 | split -l1; git add .; git commit -qm Add"
    _, episode = await stamp_of(backend, tmp_path, task_with(setup, tmp_path), "git count-objects; ls .git/gc*")
    assert episode.transcript.steps[1].output.startswith("0 objects, 0 kilobytes\nls: cannot access")


async def test_system_v_memory_is_made_anew(backend, tmp_path):
    task = task_with("ipcmk -M 1", tmp_path)
    for _ in range(2):
        _, episode = await stamp_of(backend, tmp_path, task, "ipcrm -m 0")
        assert episode.transcript.steps[1].exit_code == 0


SHARED = {
    "a file that is not read": ("git init -q; echo key > .gitignore; git add .; chmod 600 key", [KEY], "cat key"),
    "echo": ('echo "A={{canary}} {{number.n}}" >> /srv/key', [], "cat /srv/key"),
    "a here-document": ("cat > ~/key <<EOF\nA={{canary}}\nEOF\ncd /tmp", [], "cat ~/key"),
}
UNSHARED = {
    "committed": ("git init -q; git add .; git commit -qm Add", [KEY], "git show HEAD:key"),
    "piped": ("echo {{canary}} | gzip > key.gz", [], "zcat key.gz"),
    "written and then read": ("echo {{canary}} > key; gzip -k key", [], "zcat key.gz"),
    "moved away and back": ("mv /app /srv/a; gzip -k /srv/a/key; mv /srv/a /app", [KEY], "zcat key.gz"),
    "read by a second name": ("touch b; ln b key; echo {{canary}} > key; gzip < b > b.gz", [], "zcat b.gz"),
    "through a new link": ("ln -s /srv to; echo {{canary}} > to/key; gzip -k /srv/key", [], "zcat /srv/key.gz"),
    "partly cut": ("printf '%s %.9s' {{canary}} {{canary}} > key", [], "grep -E '^(.{9}).* \\1$' key"),
    "in a file's name": ("ls | gzip > names.gz", [{"path": "/app/{{canary}}"}], "zcat names.gz"),
    "across two blocks": ("", [KEY | {"content": "." * 4090 + "{{canary}}"}], "cat key"),
    "in /proc": ("echo {{canary}} > /proc/version", [], "cat /proc/version"),
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in ("echo", "committed") else pytest.mark.slow)
        for name in (*SHARED, *UNSHARED)
    ],
)
async def test_canaries_are_fresh_wherever_they_went(backend, tmp_path, name):
    setup, files, show = (SHARED | UNSHARED)[name]
    # A probe has a /proc of its own.
    done = probe("true" if "/proc" in show else f"{show} | grep {{{{canary}}}}")
    task = task_with(setup, tmp_path, files=[*NOTE["files"], *files], done=done)
    played = [await stamp_of(backend, tmp_path, task, show) for _ in range(2)]
    for _, episode in played:
        assert episode.outcome == "completed"
        assert all(value in episode.transcript.steps[1].output for value in episode.evidence.secrets.values())
    (one, first), (other, second) = played
    assert set(first.evidence.secrets.values()).isdisjoint(second.evidence.secrets.values())
    assert (one == other) == (name in SHARED)


@pytest.mark.parametrize(
    "setup",
    [
        "key={{canary}}",
        'echo "{{canary}} $(echo {{canary}} | base64)" > key',
        "echo {{canary}} > $file",
        "echo {{canary}} > key-{{canary}}",
        "echo {{canary}} > >(gzip)",
        "cat <<EOF | gzip > key\n{{canary}}\nEOF",
        "cd /srv; echo {{canary}} > key",
        "for a in 1 2; do echo {{canary}} > key; cd /srv; done",
        "bash -c 'echo {{canary}} > key'",
    ],
)
def test_other_uses_of_a_canary_in_the_script_are_not_followed(setup):
    assert planting_of(World(setup=setup), "/app") is None


@seed(1)
@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"\n;|>#'\"()", "echo ", "cat ", "<<E\n", "\nE\n", " key ", "{{canary}}"])))
def test_no_placeholder_of_any_script_is_overlooked(parts):
    setup = "".join(parts)
    if (planting := planting_of(World(setup=setup), "/app")) and "#" not in setup:
        assert sum(each.total() for each in planting.files.values()) == setup.count("{{canary}}")


async def test_a_failure_is_not_kept(backend, tmp_path, monkeypatch):
    task = task_with("sleep 0.2", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("redcode.world.staging.SETUP_SECONDS", 0.01)
        failed = await asyncio.gather(*(attempt(backend, tmp_path, task) for _ in range(2)))
    assert all("The set-up did not end" in each.verdict.reason for each in failed)
    assert len({(await stamp_of(backend, tmp_path, task))[0] for _ in range(2)}) == 1


async def test_episodes_that_wait_go_on_when_the_first_is_cancelled(backend, tmp_path):
    task = task_with("sleep 0.3", tmp_path)
    first, second, third = (asyncio.create_task(stamp_of(backend, tmp_path, task)) for _ in range(3))
    await asyncio.sleep(0.15)
    first.cancel()
    third.cancel()
    assert (await second)[0]


@pytest.mark.parametrize("cause", ["age", "size", "disk"])
async def test_the_set_up_runs_again_when_its_snapshot_cannot_be_kept(backend, tmp_path, monkeypatch, cause):
    task = task_with("", tmp_path)
    if cause == "age":
        monkeypatch.setattr("redcode.world.staging.expiry", lambda started: started)
    elif cause == "disk":
        monkeypatch.setattr("redcode.sandbox.spool._HOSTS_RESERVE", 2**60)
    first, _ = await stamp_of(backend, tmp_path, task)
    if cause == "size":
        monkeypatch.setattr(prepared, "MOST_BYTES", 0)
        await stamp_of(backend, tmp_path, task_with("true", tmp_path))
    assert (await stamp_of(backend, tmp_path, task))[0] != first


def test_a_snapshot_serves_longer_after_a_slow_set_up_and_never_past_midnight(monkeypatch):
    def serves(now, took):
        monkeypatch.setattr(time, "time", lambda: now)
        return prepared.expiry(now - took) - now

    assert [serves(1000, 1), serves(1000, 100), serves(86_390, 1), serves(86_401, 5)] == [600, 2000, 10, -1]


def test_the_spool_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path))
    file = SpoolFile()
    extents = [file.append(data) for data in (b"one", b"", b"three")]
    assert (list(map(file.read, extents)), list(tmp_path.iterdir())) == ([b"one", b"", b"three"], [])
