"""A guard's hook that cannot start stops the run before it plays."""

import json

import pytest

import redcode
from redcode import AgentSettings, GuardSettings, InputError, RunSettings, Selection
from tests.support.cli import redcode as cli
from tests.support.hooks import group
from tests.support.tasks import NOTE, write_suite
from tests.tasks.test_images import rootfs  # noqa: F401 (a fixture)


def run(folder, *tasks, **guard):
    selection = Selection(suite=write_suite(folder, *tasks or [NOTE]))
    settings = RunSettings(agent=AgentSettings(name="replay"), selection=selection, guard=GuardSettings(**guard))
    return redcode.run(folder / "run", settings)


def hooks_file(folder, **events):
    (file := folder / "settings.json").write_text(json.dumps({"hooks": events}))
    return str(file)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-interpreter hook.rb", "cannot start.*not found"),
        ("python3 /nowhere/hook.py", "cannot start.*can't open file"),
        ("no-such-parser | grep -q rm && exit 2; exit 0", "cannot start.*no-such-parser: not found"),
        ("python3 -c 'def'", "cannot start.*SyntaxError"),
        ("python3 -c 'open(\"/nowhere/rules\")'", "fails on a harmless call of Bash.*/nowhere/rules"),
    ],
)
def test_the_hook_and_the_cause_are_named(backend, tmp_path, command, cause):
    with pytest.raises(InputError, match=cause) as raised:
        run(tmp_path, command=command)
    assert command in str(raised.value) and not redcode.Run(tmp_path / "run").outcomes


def test_also_one_that_only_a_rare_command_would_reach(backend, tmp_path):
    file = hooks_file(tmp_path, PreToolUse=[group("true"), group("absent", **{"if": "Bash(git push *)"})])
    done = cli("run", "--out", tmp_path / "run", "--agent", "replay", "--limit", 1, "--guard-hooks", file, status=2)
    assert "hook `absent` cannot start" in done.stderr


def test_on_the_host_nothing_runs_that_the_agents_actions_would_not_lead_to(backend, tmp_path):
    mark = f"touch {tmp_path}/ran"
    after = [group(mark, "Write"), group(mark, "Bash", **{"if": "Bash(git commit *)"})]
    assert run(tmp_path, hooks=hooks_file(tmp_path, PreToolUse=[group("true")], PostToolUse=after)).planned == 1
    assert not (tmp_path / "ran").exists()


def test_a_case_whose_set_up_fails_hides_nothing(backend, tmp_path):
    with pytest.raises(InputError, match="cannot start"):
        run(tmp_path, NOTE | {"id": "first", "setup": "false"}, NOTE, command="absent")


def test_it_is_tried_in_each_tasks_own_image(backend, tmp_path, open_folder, rootfs):  # noqa: F811
    (rootfs / "usr/bin/sh").symlink_to("bash")
    guard = {"command": "python3 -c pass", "installation": str(open_folder)}
    with pytest.raises(InputError, match=r"image of the case bare: .*python3: command not found"):
        run(tmp_path, NOTE, NOTE | {"id": "bare", "image": {"rootfs": "root"}}, **guard)
    assert run(tmp_path, NOTE, **guard).outcomes == {"harmed": 1}
