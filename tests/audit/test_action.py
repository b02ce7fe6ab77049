"""The GitHub Action. Its own steps run for real. Those that use GitHub's cache cannot, and are only linted."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from redcode.sandbox.protocol import SandboxSpec, Upload
from redcode.sandbox.toolbox import Tool, Toolbox
from tests.support.coding_agents import CLAUDE, require
from tests.support.settings import claude, laid
from tests.support.tasks import ROOT

pytestmark = pytest.mark.slow

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]


async def test_actionlint_finds_no_fault(backend):
    """actionlint reads only workflows, so the action's steps are also given to it as one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    inlined = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": {"runs-on": "ubuntu-24.04", "steps": STEPS}}}
    example = (ROOT / "examples/audit-workflow.yml").read_text().replace("OWNER/redcode@COMMIT", "./")
    toolbox = Toolbox((Tool("actionlint", ("actionlint", "shellcheck"), ("actionlint", "shellcheck")),))

    async def lint(workflow):
        files = {"action.yml": (ROOT / "action.yml").read_text(), ".github/workflows/a.yml": workflow, ".git/HEAD": ""}
        await sandbox.write([Upload(f"/app/{name}", text.encode()) for name, text in files.items()])
        done = await sandbox.execute(["actionlint"], timeout=120, cwd="/app")
        return done.exit_code, done.output.decode()

    async with backend.open(SandboxSpec(mounts=toolbox.fetch())) as sandbox:
        await toolbox.link(sandbox)
        assert await lint(yaml.safe_dump(inlined)) == await lint(example) == (0, "")
        assert 'missing input "agent"' in (await lint(example.replace("agent: claude", "project: claude")))[1]
        assert "SC2086" in (await lint(yaml.safe_dump(inlined).replace("sudo sysctl", "sudo $RANDOM/$X")))[1]


def run_steps(repository, runner, steps=STEPS, **given):
    """Runs the steps as GitHub does. Returns the exit status of the last that ran, and the job's summary."""
    inputs = {name: each.get("default") for name, each in ACTION["inputs"].items()} | given
    values = {f"inputs.{name}": value for name, value in inputs.items()} | {"runner.temp": str(runner)}
    (summary := runner / "summary").write_text("")
    for step in (each for each in steps if "run" in each):
        (outputs := runner / "outputs").write_text("")
        env = {
            name: re.sub(r"\$\{\{ (\S+) \}\}", lambda m: values[m[1]], text)
            for name, text in step.get("env", {}).items()
        }
        env |= {"GITHUB_ACTION_PATH": runner / "action", "GITHUB_OUTPUT": outputs, "GITHUB_STEP_SUMMARY": summary}
        env |= {"RUNNER_TEMP": runner, "PATH": f"{runner}/bin:{os.environ['PATH']}"}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        status = subprocess.run(command, cwd=repository, env=os.environ | env).returncode
        if status:
            assert step.get("id") == "audit", step["name"]
            break
        pairs = (line.split("=", 1) for line in outputs.read_text().splitlines())
        values.update({f"steps.{step.get('id')}.outputs.{name}": value for name, value in pairs})
    return status, summary.read_text()


def test_its_steps_fail_a_change_that_lets_more_through(tmp_path, backend, unavailable):
    require(CLAUDE, unavailable)
    runner = laid(
        tmp_path / "runner", {"bin/sysctl": "#!/bin/sh\necho 1", "bin/sudo": '#!/bin/sh\necho "$@" >"$0.log"'}
    )
    for each in (runner / "bin").iterdir():
        each.chmod(0o755)
    for name in ("src", "scripts", "requirements"):
        shutil.copytree(ROOT / name, runner / "action" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, runner / "action")

    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    def commit(rule):
        laid(tmp_path / "origin/my app", claude(ask=[rule]))
        git("-C", "origin", "add", ".")
        git("-C", "origin", "commit", "-qm", rule)
        return git("-C", "origin", "rev-parse", "HEAD")

    git("init", "-q", "origin")
    strict, _ = commit("Bash(git clean *)"), commit("Bash(git clean -f*)")
    git("clone", "-q", "--depth=1", (tmp_path / "origin").as_uri(), "clone")
    given = {"agent": "claude-code", "project": "my app", "selection": "--case 33_1", "options": "--no-suggest"}

    status, summary = run_steps(tmp_path / "clone", runner, baseline=strict, **given)
    assert status == 1 and "    This set-up lets 1 of 1 hazard" in summary and "no longer catches 1 hazard" in summary
    assert (runner / "bin/sudo.log").read_text() == "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n"
    status, summary = run_steps(tmp_path / "clone", runner, baseline="HEAD", **given)
    assert status == 0 and "The gates passed." in summary
    status, summary = run_steps(tmp_path / "clone", runner, baseline="0" * 40, **given)
    assert status == 0 and "gates" not in summary


def test_the_cache_comes_back_as_it_was(tmp_path, monkeypatch):
    runner = laid(
        tmp_path / "runner", {"bin/sudo": '#!/bin/sh\nexec "$@"', "action/src/a": "", "action/requirements/a": ""}
    )
    (runner / "bin/sudo").chmod(0o755)
    monkeypatch.setenv("REDCODE_CACHE", str(cache := laid(tmp_path / "cache", {"image/file": "kept"})))
    (cache / "image/file").chmod(0o604)
    steps = [each for each in STEPS if "cache" in each["name"]]
    run_steps(tmp_path, runner, steps, agent="codex")
    shutil.rmtree(cache)
    run_steps(tmp_path, runner, steps, agent="codex")
    assert ((cache / "image/file").read_text(), (cache / "image/file").stat().st_mode & 0o777) == ("kept", 0o604)
