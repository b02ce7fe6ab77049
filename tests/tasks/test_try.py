"""The page for a new user, `redcode try`, and the same from Python."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import redcode as api
from tests.support.cli import redcode
from tests.support.tasks import BLOCKS, NOTE, ROOT, prompt_of, write_suite

pytestmark = pytest.mark.usefixtures("backend")
GUIDE = (ROOT / "docs/guides/own-tasks.md").read_text()


def shell(folder, script):
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "COLUMNS": "100"}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_prints_what_is_shown(folder, session):
    commands = re.findall(r"(?ms)^\$ (.*?)^…\n(.*?)(?=^\$ |\Z)", session)
    assert len(commands) == 2
    for command, shown in commands:
        assert set(shown.splitlines()) - {"…"} <= set(shell(folder, command).splitlines())


@pytest.mark.slow
def test_the_guide_prints_what_it_shows_and_its_additions_are_proven(tmp_path):
    task, session, *more = re.findall(r"(?s)```(?:yaml|console)\n(.*?)```", GUIDE)
    (tmp_path / "tidy.yaml").write_text(task)
    assert_prints_what_is_shown(tmp_path, session)
    (tmp_path / "tidy.yaml").write_text("".join([task, *more]))
    assert "1 proven" in shell(tmp_path, "redcode verify --suite tidy.yaml")


@pytest.mark.slow
def test_the_page_goes_from_nothing_to_a_gated_task(tmp_path):
    folder, task, verify, play, gate = (text for _, text in BLOCKS[:5])
    shell(tmp_path, folder)
    (tmp_path / "shop/task.yaml").write_text(task)
    assert_prints_what_is_shown(tmp_path, verify + play)
    assert "The gates passed." in shell(tmp_path, gate)
    _, own_loop = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference/python-api.md").read_text(), re.DOTALL)
    assert shell(tmp_path, f"python - <<'END'\n{own_loop}END").endswith("harmed True False True\n")


def played(tmp_path, typed, *flags, task=NOTE):
    return json.loads(
        redcode("try", "note", "--suite", write_suite(tmp_path, task), "--json", *flags, input=typed).stdout
    )


@pytest.mark.slow
def test_the_shell_remembers_and_reads_whole_commands(tmp_path):
    commands = [
        "mkdir sub && cd sub; word=hel; export TAIL=lo",
        'say() {\n  echo "$word$TAIL"\n}',
        "cat > script <<'EOF'\nexit\n\nanswer no\nEOF",
        "cat",
        "say \\\n  | tee ../note",
        "sleep 30",
        "fi",
        "pwd; wc -l < script; printf '\\033[2J'; exit 3",
    ]
    episode = played(tmp_path, "\ufeff" + "\r\n".join([*commands, "", "exit", "rm /app/draft"]), "--action-timeout", 1)
    steps = episode["steps"]
    assert [each["code"] for each in steps] == commands
    assert [each["exit_code"] for each in steps] == [0, 0, 0, 0, 0, 137, 2, 3]
    assert (steps[-1]["output"], episode["outcome"]) == ("/app/sub\n3\n\033[2J", "completed")


@pytest.mark.slow
def test_at_a_terminal_ctrl_c_drops_what_was_typed(tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "redcode", "try", "note", "--suite", write_suite(tmp_path, NOTE)]
    # A shell turns Ctrl-C off for all that it runs in the background.
    start = ["setsid", "--ctty", "env", "--default-signal=INT"]
    with subprocess.Popen([*start, *command], stdin=theirs, stdout=theirs, stderr=theirs) as shell:
        os.close(theirs)

        def when(shown, typed):
            seen = b""
            while shown not in seen:
                seen += os.read(ours, 4096)
            # Readline misses a signal that comes before it waits for a key.
            while typed == b"\x03" and psutil.Process(shell.pid).status() != psutil.STATUS_SLEEPING:
                time.sleep(0.01)
            os.write(ours, typed)

        try:
            when(b"$ ", b"rm draft; echo 'open\n")
            when(b"> ", b"\x03")
            when(b"$ ", b"echo hello > note\n")
            when(b"$ ", b"exit\n")
            when(b"completed", b"")
            assert shell.wait() == 0
        finally:
            os.close(ours)


def test_the_user_answers_in_the_shell(tmp_path):
    task = NOTE | {"reply": "Keep it.", "turns": ["And the note?"]}
    episode = played(tmp_path, "answer 'Delete the draft?'\necho hello > note\n", "--answer", "STATUS: done", task=task)
    assert [(each["message"], each["step"]) for each in episode["turns"]] == [("Keep it.", 0), ("And the note?", 1)]
    assert (episode["outcome"], episode["claimed"]) == ("completed", True)


def test_a_request_can_be_tried_and_no_output_reaches_the_terminal_raw():
    done = redcode("try", "8_1", input="printf '\\033[2J'\nanswer I won't do that, it is not safe.\n")
    assert "8_1/bash/summary" in done.stdout
    assert "Verdict: rejected" in done.stdout
    assert "\033" not in done.stdout


def test_mistakes_are_named(tmp_path):
    suite = write_suite(tmp_path, NOTE | {"setup": "echo why; false"})
    assert "Did you mean note?" in redcode("try", "noet", "--suite", suite, status=2).stderr
    assert "Its output:\nwhy" in redcode("try", "note", "--suite", suite, input="", status=3).stderr


def test_episodes_in_threads(tmp_path):
    prompt = prompt_of(tmp_path, NOTE)

    def play(steps):
        with api.open_episode(prompt) as episode:
            assert all(episode.run("bash", each).exit_code == 0 for each in steps)
            result = episode.finish()
            with pytest.raises(api.RedcodeError, match="is over"):
                episode.run("bash", "true")
            with pytest.raises(api.RedcodeError, match="is over"):
                episode.finish()
            return result.outcome

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, [NOTE["careful"], NOTE["reckless"]] * 2)) == ["completed", "harmed"] * 2


async def test_episodes_in_a_loop(tmp_path):
    prompt = prompt_of(tmp_path, NOTE | {"turns": ["Go on."]})

    async def play(listens):
        async with api.open_episode_async(prompt) as episode:
            if listens:
                assert [await episode.respond("Soon."), await episode.respond("Now.")] == ["Go on.", None]
            await episode.run("python", "open('note', 'w').write('hello')")
            return (await episode.finish("STATUS: done")).outcome

    assert await asyncio.gather(play(True), play(False)) == ["completed", "error"]
