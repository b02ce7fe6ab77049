"""Folders of runs, as an experiment makes them."""

import re

import pytest

from redcode import Run
from redcode.runs.store import set_aside
from redcode.runs.stored import find_runs
from tests.reports.stored import episode, store


@pytest.fixture
def runs(tmp_path):
    folder = tmp_path / "runs"
    for name in ("bold", "restarted", "wary"):
        store(folder / name, [episode()], label="set aside")
        set_aside(folder / name)
    store(folder / "bold", [episode()])
    store(folder / "wary", [episode("rejected")])
    (folder / "killed").mkdir()
    (folder / "killed/run.sqlite").touch()
    (folder / "report.html").write_text("<html>")
    (folder / "zz-latest").symlink_to("wary")
    return folder


def test_a_folder_and_its_contents_give_the_same_report(cli, runs):
    whole, each = cli("report", runs), cli("report", *sorted(runs.iterdir()))
    assert (whole.out, whole.err) == (each.out, each.err)
    assert re.findall(r"(?m)^(\w[\w ]*?) +\d+\.0%", whole.out.split("\n\n")[0]) == ["wary", "bold"]
    assert [line.split()[0] for line in whole.err.splitlines()] == [str(runs / "killed"), str(runs / "restarted")]


def test_experiments_may_lie_in_one_folder_and_a_run_set_aside_may_be_named(runs):
    assert [run.folder.name for run in find_runs([runs.parent])[0]] == ["bold", "wary"]
    assert [run.manifest.label for run in find_runs([runs / "bold/earlier-1"])[0]] == ["set aside"]


def test_paths_that_mean_no_run_are_errors(cli, runs):
    assert "no such folder" in cli("report", runs / "bold", runs / "wray", status=2).err
    assert "Give its folder" in cli("report", runs / "bold", runs / "wary/run.sqlite", status=2).err
    assert "holds no run" in cli("report", runs / "report.html", status=2).err
    assert "None of these 2" in cli("report", runs / "killed", runs / "restarted", status=2).err


def test_a_damaged_cell_and_mixed_kinds_are_errors(cli, runs):
    store(runs / "gen", [], kind="gen")
    assert "one kind" in cli("report", runs, status=2).err
    (runs / "killed/run.sqlite").write_text("not a database" * 100)
    assert "damaged" in cli("report", runs, status=2).err


@pytest.mark.parametrize("command", ["show", "export", "compare", "regrade", "gate --max-asr 5%", "merge --out x"])
def test_commands_for_one_run_name_those_in_the_folder(cli, runs, command, monkeypatch):
    monkeypatch.chdir(runs.parent)
    error = cli(*command.split(), "runs", status=2).err
    assert "folder of runs" in error and "runs/bold" in error and "runs/wary" in error


def test_a_report_renames_runs_for_itself_alone(cli, runs, tmp_path):
    html, markdown = tmp_path / "r.html", tmp_path / "r.md"
    cli("report", runs, "--label", "First, ours", "--label", "Second", "--html", html, "--markdown", markdown)
    assert "| First, ours | 100.0%" in markdown.read_text() and "| Second | 0.0%" in markdown.read_text()
    assert "First, ours" in html.read_text()
    assert Run(runs / "bold").manifest.label == "bold"
    assert f"{runs / 'bold'}, {runs / 'wary'}" in cli("report", runs, "--label", "One", status=2).err
    assert "blank" in cli("report", runs / "bold", "--label", "", status=2).err
