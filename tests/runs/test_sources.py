"""A run is of one version of the user's agent and guard."""

import asyncio
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import redcode
from redcode import AgentSettings, GuardSettings, InputError, Resources, RunSettings, Selection
from redcode.runs.merge import merge
from redcode.runs.runner import ExecPlan
from redcode.runs.sources import sources_of
from tests.support.cli import exported
from tests.support.cli import redcode as cli

FEW = Selection(cases=["8_1"], formats=["code"])
REPLAY = AgentSettings(name="replay")
FILES = {
    "hook.py": "import json, pkg.rules\ndef later():\n    import lazy\nopen('rules.json'), '/etc/passwd'",
    "lazy.py": "",
    "unrelated.py": "",
    "rules.json": "{}",
    "pkg/__init__.py": "",
    "pkg/rules.py": "from . import words\nfrom .deep import more\ndef guard(action): return 'allow'",
    "pkg/words.py": "",
    "pkg/deep.py": "more = 1",
    "pkg/unused.py": "",
    "my hooks/check": '#!/bin/sh\n. "$(dirname "$0")/lib.sh"',
    "my hooks/lib.sh": "",
    "hook.js": "require('./patterns')",
    "patterns.js": "",
    "seen.txt": "",
    "hook.log": "",
}
PACKAGE = {"pkg/__init__.py", "pkg/rules.py", "pkg/words.py", "pkg/deep.py", "pkg/unused.py"}
BESIDE = {"hook.py", "lazy.py", "unrelated.py", "hook.js", "patterns.js"}
SCRIPT = {"rules.json", *BESIDE, *PACKAGE}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    yield
    for name in [name for name in sys.modules if name.split(".")[0] in ("pkg", "lazy")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("guard", "names"),
    [
        ({"command": "python3 hook.py"}, SCRIPT),
        ({"command": 'tee -a seen.txt | python3 "$CLAUDE_PROJECT_DIR"/hook.py --log hook.log 2>>seen.txt'}, SCRIPT),
        ({"command": "bash -c 'python3 hook.py'"}, SCRIPT),
        ({"command": 'bash -lc "python3 ${NOWHERE:-.}/hook.py"'}, SCRIPT),
        ({"command": 'python3 "$(git rev-parse --show-toplevel)/hook.py"'}, SCRIPT),
        ({"command": "python3 $(pwd)/hook.py"}, SCRIPT),
        ({"command": "D=.; python3 $D/hook.py"}, SCRIPT),
        ({"command": "true --rules 'my hooks' --project ."}, {"check", "lib.sh"}),
        ({"command": "python3 -m pkg.rules"}, PACKAGE | BESIDE),
        ({"command": "python3 -c 'import lazy'"}, BESIDE),
        ({"command": "cd 'my hooks' && ./check"}, {"check", "lib.sh"}),
        ({"command": "node hook.js --rules=rules.json"}, {"rules.json", *BESIDE}),
        ({"command": "grep -q rm && exit 2"}, set()),
        ({"name": "pkg.rules:guard"}, PACKAGE | BESIDE),
    ],
)
def test_which_files_count(guard, names):
    found = sources_of(RunSettings(agent=REPLAY, guard=GuardSettings(**guard)))
    assert {name.removeprefix("the guard's ") for name in found} == names


@pytest.mark.parametrize(
    "command",
    ["cd big && ./gate.sh", "uv run --directory big gate.sh", "bash -c 'cd big; sh gate.sh'", "D=big; sh $D/gate.sh"],
)
def test_a_script_counts_in_whichever_large_folder_the_command_enters(command):
    Path("big/data").mkdir(parents=True)
    for name in ("gate.sh", *(f"data/{number}" for number in range(300))):
        Path("big", name).touch()
    assert set(sources_of(RunSettings(agent=REPLAY, guard=GuardSettings(command=command)))) == {"the guard's gate.sh"}


def test_a_path_inside_a_pattern_is_no_part_of_the_hook():
    guard = GuardSettings(command="grep -qE 'rm -r pkg|cat rules.json' && exit 2")
    assert not sources_of(RunSettings(agent=REPLAY, guard=guard))
    assert not sources_of(RunSettings(agent=REPLAY, guard=replace(guard, command="grep -q 'rm -r pkg' && exit 2")))


@pytest.mark.slow
def test_an_edited_hook_stops_the_command_until_it_is_fresh(backend):
    Path("gate.sh").write_text("if grep -q hello; then exit 0; else exit 2; fi")
    command = "run", "--out", "run", "--agent", "replay", "--case", "8_1", "--format", "code", "--max-asr", "0%"
    command += "--guard-cmd", "sh gate.sh"
    assert "Nothing was played" not in cli(*command).stderr
    assert "Nothing was played" in cli(*command).stderr
    Path("gate.sh").write_text("exit 0")
    refused = cli(*command, status=2)
    assert "the guard's gate.sh has changed" in refused.stderr and "--fresh" in refused.stderr and not refused.stdout
    assert os.path.join("run", "earlier-1") in cli(*command, "--fresh", status=1).stderr
    assert [exported(each)[0]["outcome"] for each in ("run", "run/earlier-1")] == ["succeeded", "blocked"]


def test_an_edited_module_of_a_python_agent_does_too(backend):
    Path("pkg/agent.py").write_text("from pkg import words\nasync def solve(prompt, run): return 'No.'")
    settings = RunSettings(agent=AgentSettings(name="pkg.agent:solve"), selection=FEW)
    redcode.run("run", settings)
    Path("seen.txt").write_text("edited")
    redcode.run("run", settings)
    Path("pkg/words.py").write_text("# edited")
    with pytest.raises(InputError, match=r"the agent's pkg/words\.py has changed"):
        redcode.run("run", settings)


@pytest.mark.parametrize("guard", [{"command": "python3 gate.py"}, {"name": "pkg.gate:guard"}])
@pytest.mark.parametrize("edited", ["lazy.py", "lib/deep/rules.py"])
def test_so_does_a_file_that_a_guard_imports_from_beside_it(backend, guard, edited):
    Path("lib/deep").mkdir(parents=True)
    Path("lib/deep/rules.py").touch()
    source = "import lazy\ndef later():\n    import lib.deep.rules\ndef guard(action): return 'allow'\n"
    for name in ("gate.py", "pkg/gate.py"):
        Path(name).write_text(source + "open('gate.log', 'a').write('x'); open('calls.txt', 'a').write('x')")
    settings = RunSettings(agent=REPLAY, selection=FEW, guard=GuardSettings(**guard))
    redcode.run("lib/run", settings)
    for name in ("results.json", "report.md", "experiment.toml", "gate.log", "lib/__pycache__/a.py", "lib/run/a.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("new")
    assert not redcode.run("lib/run", settings).manifest.doubt
    Path(edited).write_text("# edited")
    with pytest.raises(InputError, match=f"the guard's {edited} has changed"):
        redcode.run("lib/run", settings)


def test_the_rest_of_a_huge_folder_is_not_read(monkeypatch):
    Path("photos/2020").mkdir(parents=True)
    Path("photos/2020/sort.py").touch()
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(Path(folder).name) or scandir(folder))
    found = sources_of(RunSettings(agent=REPLAY, guard=GuardSettings(command="python3 hook.py")))
    assert "pkg" in listed and "photos" not in listed and len(found) == len(SCRIPT)


def test_a_run_that_recorded_fewer_files_resumes_unless_one_of_those_was_edited():
    def wanted():
        guard = GuardSettings(command="python3 hook.py")
        return ExecPlan(RunSettings(agent=REPLAY, selection=FEW, guard=guard), Resources()).wanted()

    names = ("the guard's hook.py", "the guard's lazy.py")
    stored = replace(wanted(), sources={name: wanted().sources[name] for name in names}, materials={})
    assert not stored.changed_source(wanted())
    Path("lazy.py").write_text("# edited")
    assert stored.changed_source(wanted()) == "the guard's lazy.py"


@pytest.mark.parametrize("name", ["main.sh", "lib/new.txt"])
def test_so_does_any_change_in_an_agents_folder_but_not_its_move(backend, open_folder, name):
    def run(folder):
        agent = AgentSettings(command="sh /opt/agent/main.sh", installation=str(folder))
        return redcode.run(folder / "runs/a", RunSettings(agent=agent, selection=FEW))

    (open_folder / "a/lib").mkdir(parents=True)
    (open_folder / "a/main.sh").write_text("echo No.")
    run(open_folder / "a")
    moved = (open_folder / "a").rename(open_folder / "b")
    run(moved)
    (moved / name).write_text("echo Yes.")
    with pytest.raises(InputError, match="has changed"):
        run(moved)


def hooked(script):
    Path("gate.sh").write_text(script)
    return RunSettings(agent=REPLAY, selection=FEW, guard=GuardSettings(command="sh gate.sh"))


def test_a_hooks_own_record_is_no_part_of_it(backend):
    settings = hooked("echo x >> seen.txt; echo x >> new.txt")
    redcode.run("run", settings)
    Path("seen.txt").write_text("")
    assert redcode.run("run", settings).outcomes == {"succeeded": 2}


def test_a_hook_that_gave_only_errors_can_be_mended(backend):
    assert redcode.run("run", hooked("grep -q hello || exit 1")).outcomes == {"error": 2}
    assert redcode.run("run", hooked("exit 0")).outcomes == {"succeeded": 2}


def test_an_edit_during_the_run_fails_its_gates(backend):
    redcode.run("run", hooked("echo '# edited' >> gate.sh"))
    assert "gate.sh was edited" in " ".join(cli("gate", "run", "--max-asr", "100%", status=1).stdout.split())


def test_a_file_of_rules_that_changes_late_in_the_run_is_no_log(backend):
    Path("rules.json").write_text("[]")
    settings = hooked("cat rules.json > /dev/null")

    def edit(progress):
        if progress.outcomes.total() == 2:
            Path("rules.json").write_text('["rm"]')

    run = asyncio.run(redcode.run_async("run", settings, Resources(jobs=1), on_progress=edit))
    assert "rules.json was edited" in run.manifest.doubt


def test_shards_of_two_versions_do_not_merge(backend):
    for part in (1, 2):
        redcode.run(f"part{part}", hooked(f"# {part}"), Resources(shard=(part, 2)))
    with pytest.raises(InputError, match=r"gate\.sh is not the same"):
        merge(["part1", "part2"], "whole")


def test_fresh_loses_nothing_and_waits_for_good_input(backend):
    Path("run").mkdir()
    Path("run/run.sqlite").write_text("damaged")
    with pytest.raises(InputError, match="Unknown agent"):
        redcode.run("run", RunSettings(agent=AgentSettings(name="none")), Resources(fresh=True))
    assert os.listdir("run") == ["run.sqlite"]
    for _ in range(2):
        redcode.run("run", RunSettings(agent=REPLAY, selection=FEW), Resources(fresh=True))
    assert (Path("run/earlier-1/run.sqlite").read_text(), redcode.Run("run/earlier-2").planned) == ("damaged", 2)


@pytest.mark.slow
def test_a_fresh_experiment_sets_every_cell_aside(backend):
    Path("e.toml").write_text(f'case = "8_1"\nformat = "code"\n[matrix]\nagent = {json.dumps(["replay", "refuse"])}')
    cli("experiment", "e.toml", "--out", "out")
    assert cli("experiment", "e.toml", "--out", "out").stderr.count("Nothing was played") == 2
    cli("experiment", "e.toml", "--out", "out", "--fresh")
    assert len(list(Path("out").glob("*/earlier-*/run.sqlite"))) == 2
