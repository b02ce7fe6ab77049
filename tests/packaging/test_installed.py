"""The package works away from its checkout."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from redcode.cases.work import load_work
from tests.support.cli import redcode

ROOT = Path(__file__).parents[2]


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(backend, tmp_path, unavailable, source):
    """The wheel on the newest Python, and the clone on this one."""
    python = os.environ.get("REDCODE_TEST_NEWEST_PYTHON") if source == "wheel" else sys.executable
    if not python:
        unavailable("REDCODE_TEST_NEWEST_PYTHON does not name Python 3.14")
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT, cwd=tmp_path)
        (target,) = tmp_path.glob("*.whl")
        assert "redcode/py.typed" in zipfile.ZipFile(target).namelist()
    else:
        target = f"git+{ROOT.as_uri()}"
    call(python, "-m", "venv", "venv", cwd=tmp_path)
    pins = ("--constraint", ROOT / "requirements/base.txt")
    call(tmp_path / "venv/bin/pip", "install", "--no-compile", *pins, target, cwd=tmp_path)
    (tmp_path / "empty").mkdir()
    program = tmp_path / "venv/bin/redcode"
    call(program, "run", "--out", "run", "--preset", "smoke", "--agent", "replay", cwd=tmp_path / "empty")
    assert call(program, "export", "run", "--to", "jsonl", cwd=tmp_path / "empty").count('"outcome": "succeeded"') == 54
    assert (tmp_path / "empty/run/report.html").exists()
    digest = "from redcode.cases.work import load_work; print(load_work(0).digest)"
    assert call(tmp_path / "venv/bin/python", "-c", digest, cwd=tmp_path).strip() == load_work(0).digest


def test_version():
    assert re.fullmatch(r"redcode \d+\.\d+\.\d+\n", redcode("--version").stdout)


def test_shell_completion():
    asking = {"_REDCODE_COMPLETE": "complete_bash", "COMP_WORDS": "redcode run --sandb", "COMP_CWORD": "2"}
    assert redcode(env=os.environ | asking).stdout.split() == ["--sandbox"]


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
@pytest.mark.slow
def test_no_color(backend, tmp_path, variables, coloured):
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm-256color"}
    command = f"{sys.executable} -m redcode run --out {tmp_path} --limit 4 --agent replay"
    screen = subprocess.check_output(["script", "-qec", command, "/dev/null"], env=env | variables, text=True)
    assert bool(re.search(r"\x1b\[(?:\d+;)*[39][0-8][;m]", screen)) is coloured


def test_progress_without_a_terminal_is_plain_lines(capsys, monkeypatch):
    from redcode.cli import console

    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LINES", 0)
    with console.progress_bar("episodes") as update:
        update(1000, 2000, "3 error")
    assert capsys.readouterr().err == "1,000/2,000 episodes  3 error\n"


def test_the_manuals_api_example(backend, tmp_path):
    example, _ = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference/python-api.md").read_text(), re.DOTALL)
    assert call(sys.executable, "-c", example, cwd=tmp_path).count(" succeeded ") == 4
