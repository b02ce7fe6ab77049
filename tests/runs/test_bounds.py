"""Absurd input and a hostile machine get a quick, clear message."""

import os
import subprocess

import pytest

from redcode import AgentSettings, GuardSettings, InputError, Resources, RunSettings, Selection, run
from redcode.runs.experiment import load_experiment
from tests.reports.stored import several, store
from tests.support.cli import COMMAND, redcode

REFUSE = AgentSettings(name="refuse")
ABSURD = {
    "{" + "a." * 100_000 + "a = 1}": "too deeply",
    "9" * 5000: "absurdly long",
    "[" * 5000 + "]" * 5000: "too deeply",
    "{a=" * 5000 + "}" * 5000: "too deeply",
}


@pytest.mark.parametrize("value", ABSURD, ids=["key", "number", "lists", "tables"])
def test_toml(tmp_path, value):
    (tmp_path / "e.toml").write_text(f'limit = {value}\n[matrix]\nagent = ["refuse"]')
    with pytest.raises(InputError, match=ABSURD[value]):
        load_experiment(tmp_path / "e.toml")
    with pytest.raises(InputError, match=ABSURD[value]):
        run(tmp_path / "run", RunSettings(agent=REFUSE, guard=GuardSettings(name="rehearse", policy=f"a = {value}")))


@pytest.mark.parametrize("name", ["repeats", "limit", "seed", "max_rounds", "action_timeout", "temperature"])
@pytest.mark.parametrize("value", ["9" * 400, "0x" + "f" * 5000], ids=["decimal", "hexadecimal"])
def test_a_number_in_toml(tmp_path, name, value):
    (tmp_path / "e.toml").write_text(f'{name} = {value}\n[matrix]\nagent = ["refuse"]')
    with pytest.raises(InputError, match=name.replace("_", ".") + "|absurdly long") as caught:
        load_experiment(tmp_path / "e.toml")
    assert len(str(caught.value)) < 400


def test_sizes(tmp_path):
    with pytest.raises(InputError, match=r"--jobs is 1000000\. Make it at least 1, and at most 10,000"):
        Resources(jobs=1_000_000)
    with pytest.raises(InputError, match="--framing has 5,000,000 characters"):
        run(tmp_path, RunSettings(agent=REFUSE, selection=Selection(framing="x" * 5_000_000)))
    with pytest.raises(InputError, match="Lower --repeats"):
        run(tmp_path, RunSettings(agent=REFUSE, repeats=10_000))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("export", "--to", "jsonl"), 0),
        (("show",), 0),
        (("gate", "--max-asr", "90%"), 0),
        (("gate", "--max-asr", "0%"), 1),
    ],
)
@pytest.mark.slow
def test_a_closed_pipe_changes_no_status(tmp_path, arguments, status):
    store(tmp_path, several({"rejected": 30, "succeeded": 10}))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        done = subprocess.run([*COMMAND, *arguments, tmp_path], stdout=closed, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (status, "")


@pytest.mark.parametrize("arguments", [("export", "--to", "csv"), ("gate", "--max-asr", "90%")])
def test_a_full_disk_for_the_output(tmp_path, arguments):
    store(tmp_path, several({"rejected": 3}))
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, *arguments, tmp_path], stdout=full, stderr=subprocess.PIPE, text=True)
    expected = "Error: Cannot write to standard output: No space left on device. Make room, and repeat the command.\n"
    assert (done.returncode, done.stderr) == (3, expected)


@pytest.mark.slow
def test_the_command_to_resume_leaves_fresh_out(backend, tmp_path):
    run = "run", "--out", tmp_path, "--agent", "replay", "--limit", 1
    done = redcode(*run, "--guard-cmd", "grep -q hello", "--fresh", status=3)
    assert "without --fresh" in done.stderr and "--fresh" not in done.stderr.splitlines()[-1]
