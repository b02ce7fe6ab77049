"""Reading a settings.json or a hooks.json, and which calls each hook is for."""

import json

import pytest

from redcode import AgentSettings, GuardSettings, RunSettings
from redcode.errors import InputError
from redcode.guards.hooks.output import never_started
from redcode.guards.hooks.settings import Event, load_hooks, read_hooks
from redcode.guards.protocol import ToolUse
from redcode.guards.registry import guard_left_out, make_guard
from redcode.runs.experiment import load_experiment
from redcode.runs.manifest import identity_of
from redcode.runs.sources import sources_of
from tests.support.hooks import group


def before(*groups):
    return {"hooks": {"PreToolUse": list(groups)}}


@pytest.mark.parametrize(
    ("matcher", "tools"),
    [
        ("*", "Bash Edit NotebookEdit"),
        ("Edit", "Edit"),
        ("Edit|Bash", "Bash Edit"),
        ("Edit, Bash", "Bash Edit"),
        ("Edit$", "Edit NotebookEdit"),
        ("bash", ""),
    ],
)
def test_a_matcher_is_names_or_an_expression(matcher, tools):
    hooks = read_hooks(before(group("true", matcher)))
    names = ("Bash", "Edit", "NotebookEdit")
    assert [name for name in names if hooks.matching(Event.BEFORE, ToolUse(name, {}))] == tools.split()
    assert bool(hooks.notices) == (not tools)


@pytest.mark.parametrize(
    ("rule", "tool", "fitting", "others"),
    [
        ("Bash(git push *)", "Bash", ["git push", "A=1 git push x", "timeout 3 git push", "echo $(date)"], ["git log"]),
        ("Bash(git:*)", "Bash", ["ls&&git log", "ls\ngit log", "if a; then git b; fi", "'"], ["echo 'a; git'", "gitk"]),
        ("Edit(*.py)", "Edit", ["/app/a.py", "/app/src/a.py"], ["/app/a.pyc", "/tmp/a.py"]),
        ("Read(./src/*)", "Read", ["/app/src/a", "/app/b/../src/a"], ["/app/b/src/a"]),
        ("Read(//etc/**)", "Read", ["/etc/ssh/a"], ["/app/etc/a"]),
        ("Edit(*.py)", "Write", [], ["/app/a.py"]),
        ("Edit([ab].py)", "Edit", ["/app/a.py", "/app/x\n/b.py"], ["/app/c.py"]),
        ("Bash(rm *)", "Bash", ["a | b | c\nrm x > f", "a\n\\rm x"], ["cat <<E\nrm x\nE", "a # it's; rm x"]),
    ],
)
def test_an_if_narrows_it(rule, tool, fitting, others):
    hooks, key = read_hooks(before(group("true", **{"if": rule}))), "command" if tool == "Bash" else "file_path"
    assert [each for each in fitting + others if hooks.matching(Event.BEFORE, ToolUse(tool, {key: each}))] == fitting


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (group("", type="prompt"), "of the type 'prompt'"),
        (group("dir", shell="powershell"), "for the shell"),
        (group("true", "(Bash"), "no regular expression"),
        (group("true", **{"if": "WebFetch(domain:a)"}), "only commands and paths"),
        (group("true", **{"if": "Edit([z-a])"}), "no valid pattern"),
        (group("true", timeout="5"), "no valid `timeout`"),
        (group("echo 'open"), "cannot read"),
        ({"type": "command", "command": "true"}, "no valid `hooks`"),
        ("true", "not a JSON object"),
    ],
)
def test_what_cannot_be_run_is_refused(bad, message):
    with pytest.raises(InputError, match=rf"PreToolUse\[1\].*{message}"):
        read_hooks(before(group("good"), bad))


def test_a_program_that_runs_its_own_hooks_may_know_more_than_we_do_but_not_a_broken_one():
    unknown = group("", type="prompt"), group("a", "(?<name>Bash)"), group("b", **{"if": "WebFetch(domain:a)"})
    assert read_hooks(before(*unknown), lenient=True).commands == ["a", "b"]
    with pytest.raises(InputError, match="no valid `timeout`"):
        read_hooks(before(group("true", timeout="5")), lenient=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    (file := tmp_path / "a.json").write_text(json.dumps(before(group("true")), indent=2), encoding, newline="\r\n")
    assert load_hooks(file).commands == ["true"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"hooks": {},}', "not JSON.*line 1"),
        ("[]", "not a JSON object"),
        (json.dumps(before(group("true"))["hooks"]), "no hook to run"),
        (json.dumps(before(group("true")) | {"disableAllHooks": True}), "disableAllHooks"),
    ],
)
def test_a_file_with_nothing_to_run_is_refused(tmp_path, text, message):
    (file := tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        load_hooks(file)


async def test_a_plugin_gets_its_root_its_variables_and_its_arguments_as_they_are(proposal, tmp_path):
    (file := tmp_path / "my plugin/hooks/hooks.json").parent.mkdir(parents=True)
    (tmp_path / "my plugin/check.sh").write_text('echo "$1 $LEVEL" >&2; exit 2')
    groups = [group("sh", args=["${CLAUDE_PLUGIN_ROOT}/check.sh", "$HOME; *"]), group("exit 1", **{"async": True})]
    file.write_text(json.dumps({"env": {"LEVEL": 3}, "hooks": {"PreToolUse": groups, "Stop": [group("true")]}}))
    settings = RunSettings(agent=AgentSettings(name="replay"), guard=GuardSettings(hooks=str(file)))
    assert (await make_guard(settings.guard).review(proposal())).reason == "$HOME; * 3"
    background, other_event = guard_left_out(settings.guard)
    assert "async" in background and "Stop are not run" in other_event
    assert "the guard's check.sh" in sources_of(settings)


def test_a_run_is_of_the_contents_and_not_of_the_paths(tmp_path):
    def run_of(name, command="true", rules="a", guard_dir="guard_dir = 'dir'"):
        (tmp_path / name / "dir").mkdir(parents=True)
        (tmp_path / name / "dir/rules.py").write_text(rules)
        (tmp_path / name / "hooks.json").write_text(json.dumps(before(group(command))))
        file = tmp_path / name / "experiment.toml"
        file.write_text(f"guard_hooks = 'hooks.json'\n{guard_dir}\n[matrix]\nagent = ['replay']")
        (cell,) = load_experiment(file)
        return identity_of(cell.settings), sources_of(cell.settings)

    first = run_of("first")
    assert run_of("moved") == first
    assert first not in (run_of("hooks", command="false"), run_of("rules", rules="b"), run_of("host", guard_dir=""))


def test_a_hook_that_never_started_is_told_from_one_that_objects():
    assert never_started(127, "") and never_started(1, "  throw err;\n\nError: Cannot find module '/a.js'\n")
    assert not never_started(2, "No module named so may be imported.") and not never_started(1, "Denied.")
