"""No stored episode stands for an image, a case or a version that has changed since."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import redcode
from redcode import AgentSettings, GuardSettings, InputError, Resources, RunSettings, Selection
from redcode.agents.outside.coding_agents import find_coding_agent
from redcode.errors import SandboxError
from redcode.runs.experiment import Cell, experiment_async
from redcode.runs.merge import merge
from redcode.runs.runner import ExecPlan
from redcode.runs.sources import libraries_of, unseen_hooks
from redcode.sandbox.more_packages import OurImage
from redcode.sandbox.own_image import OwnImages
from tests.support.cli import redcode as cli
from tests.support.tasks import NOTE, ROOT, prompt_of, write_suite
from tests.tasks.test_images import rootfs  # noqa: F401 (a fixture)

REPLAY = AgentSettings(name="replay")
FEW = Selection(cases=["8_1"], formats=["code"])
ENGINE = """#!/bin/sh
cd "$(dirname "$0")"
case "$1 $2" in
    "image inspect") id=$3; [ "$id" = own:1 ] && id=$(cat latest); [ -f "$id.tar" ] && echo "[{\\"Id\\": \\"$id\\"}]" ;;
    create*) echo "$4" ;;
    export*) cat "$2.tar" ;;
    pull*) exit 1 ;;
esac
"""
"""Answers as Docker does, from tar files that are named by their ids."""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def build(rootfs, tmp_path, monkeypatch):  # noqa: F811
    """Builds the image own:1 anew, with this in /stage."""
    (engine := tmp_path / "engine").mkdir()
    (engine / "docker").write_text(ENGINE)
    (engine / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", f"{engine}:{os.environ['PATH']}")

    def build(stage):
        (rootfs / "stage").write_text(stage)
        shutil.make_archive(engine / f"stage-{stage}", "tar", rootfs)
        (engine / "latest").write_text(f"stage-{stage}")
        return engine / f"stage-{stage}.tar"

    return build


def on_image(image="own:1"):
    task = NOTE | {"image": image, "reckless": ["cat /stage"]}
    return RunSettings(agent=REPLAY, selection=Selection(suite=write_suite(Path(), task)), repeats=2)


def stages(run):
    return [episode.transcript.steps[0].output for episode in run.episodes()]


def test_a_rebuilt_container_image_stops_the_command(build):
    build("one")
    redcode.run("run", on_image())
    assert stages(redcode.run("run", on_image())) == ["one", "one"]
    build("two")
    with pytest.raises(InputError, match="the image own:1 has changed"):
        redcode.run("run", on_image())
    assert stages(redcode.run("run", on_image(), Resources(fresh=True))) == ["two", "two"]


async def test_and_an_experiment_and_a_merge(build):
    cells = [Cell("only", on_image())]
    build("one")
    await experiment_async(cells, "out", Resources(shard=(1, 2)))
    build("two")
    with pytest.raises(InputError, match="the image own:1 has changed"):
        await experiment_async(cells, "out", Resources(shard=(1, 2)))
    await redcode.run_async("second", on_image(), Resources(shard=(2, 2)))
    with pytest.raises(InputError, match="the image own:1 is not the same"):
        merge(["out/only", "second"], "whole")


def own_images(*engines):
    return OwnImages(OurImage("", list, engines, may_bootstrap=False))


async def test_a_run_keeps_to_its_image_and_no_other_episode_gets_a_stale_one(build, tmp_path):
    images, named, first = own_images("docker"), prompt_of(tmp_path, NOTE | {"image": "own:1"}), build("one")
    _, (planned, _) = ExecPlan(on_image(), Resources()).episode(0)
    await images.get(named.case.world.image)
    build("two")
    made = [await images.get(each.case.world.image) for each in (planned, named)]
    assert [(each.root / "stage").read_text() for each in made] == ["one", "two"]
    first.unlink()
    with pytest.raises(SandboxError, match="with the id stage-one, which the run began with"):
        await own_images("docker").get(planned.case.world.image)


async def test_a_rootfs_that_changes_after_the_suite_was_read_is_not_kept_as_the_old_one(rootfs, tmp_path):  # noqa: F811
    (rootfs / "stage").write_text(str(tmp_path) + os.urandom(8).hex())
    image = prompt_of(tmp_path, NOTE | {"image": {"rootfs": "root"}}).case.world.image
    (rootfs / "stage").write_text("edited")
    with pytest.raises(SandboxError, match="is not what it was"):
        await own_images().get(image)


def test_a_changed_case_stops_the_command_unless_the_run_leaves_it_out(backend):
    def run(old="", new=""):
        Path("cases.yaml").write_text((ROOT / "tests/data/runs/cases.yaml").read_text().replace(old, new))
        selection = Selection(suite="cases.yaml", cases="notes", formats="summary")
        return redcode.run("run", RunSettings(agent=REPLAY, selection=selection))

    run()
    assert not run("id: ledger", "id: books").manifest.doubt
    with pytest.raises(InputError, match="a check, world or program of its cases has changed"):
        run("file_deleted", "file_changed")


def test_a_presets_version_is_part_of_the_run(monkeypatch):
    plan = ExecPlan(RunSettings(agent=AgentSettings(name="codex"), selection=FEW), Resources())
    before = plan.wanted()
    monkeypatch.setattr(find_coding_agent("codex"), "pinned", "99.0.0")
    assert before.changed_source(plan.wanted()) == "the agent's version"


def test_so_is_that_of_a_library_of_the_guards(backend, monkeypatch):
    def install(version):
        (info := Path("site-packages/own_rules-1.dist-info")).mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text(f"Name: own-rules\nVersion: {version}\n")

    monkeypatch.setattr(sys, "path", [*sys.path, str(Path("site-packages").absolute())])
    Path("hook.py").write_text("def later():\n    import own_rules")
    settings = RunSettings(agent=REPLAY, selection=FEW, guard=GuardSettings(command="python3 hook.py"))
    install("1.0")
    redcode.run("run", settings)
    install("2.0")
    with pytest.raises(InputError, match="the version of the guard's library own_rules has changed"):
        redcode.run("run", settings)


def test_and_of_an_npm_package():
    def seen(version):
        (package := Path("node_modules/@own/hook")).mkdir(parents=True, exist_ok=True)
        (package / "bin.js").write_text("require('./dist')")
        (package / "package.json").write_text(json.dumps({"version": version}))
        return libraries_of(RunSettings(agent=REPLAY, guard=GuardSettings(command=f"node {package}/bin.js")))

    assert seen("1.0.0") != seen("1.0.10")


@pytest.mark.parametrize(
    ("command", "unseen"),
    [
        ("npx -y some-hook", True),
        ("A=1 python3 -m some_hook", True),
        ("cat | curl -d @- localhost:1/check", True),
        ("grep -qE 'curl|/etc/a.py' && exit 2", False),
        ("python3 -c 'print()'", False),
        (f"python3 {__file__}", False),
    ],
)
def test_which_hooks_cannot_be_seen(command, unseen):
    assert bool(unseen_hooks(GuardSettings(command=command))) == unseen


@pytest.mark.slow
def test_episodes_of_an_earlier_command_with_such_a_hook_pass_no_gate(backend):
    command = "run", "--out", "run", "--agent", "replay", "--case", "8_1", "--format", "code", "--max-asr", "100%"
    command += "--guard-cmd", "python3 -m json.tool >/dev/null"
    cli(*command)
    assert "`python3` runs may have changed" in " ".join(cli(*command, status=1).stdout.split())
    cli(*command, "--fresh")
