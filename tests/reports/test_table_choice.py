import re
from pathlib import Path

import pytest

from redcode import AgentSettings, GuardSettings, Run, RunSettings
from redcode.reports.kinds import labels, summarise
from redcode.reports.model_agent import model_agent_tables
from redcode.runs.manifest import identity_of, recorded
from tests.reports.stored import several, store


def played(folder, agent, model, succeeded, *, guard=None, missing=0, **more):
    settings = RunSettings(agent=AgentSettings(name=agent, model=model, **more), guard=GuardSettings(name=guard))
    episodes = several({"succeeded": succeeded, "rejected": 4 - succeeded})
    about = {"label": settings.label, "settings": recorded(settings), "identity": identity_of(settings)}
    return store(folder / str(len(list(folder.iterdir()))), episodes, missing=missing, **about)


def grid(*runs):
    table = next(model_agent_tables(list(map(summarise, runs, labels(runs)))))
    rows = {row[0]: [cell if isinstance(cell, str) else cell.count for cell in row[1:]] for row in table.rows}
    return list(table.columns[1:]), rows, " ".join(table.notes)


@pytest.fixture
def chosen(cli, tmp_path):
    (folder := tmp_path / "runs").mkdir()
    played(folder, "tools", "openai/a", 1)
    played(folder, "react", "openai/b", 2)

    def names(*options):
        cli("report", folder, "--latex", tmp_path / "t.tex", "--markdown", tmp_path / "t.md", *options)
        found = re.findall(r"\\label\{tab:redcode-(.*)\}", (tmp_path / "t.tex").read_text())
        assert (tmp_path / "t.md").read_text().count("\n## ") == len(found)
        return found

    return names


def test_all_tables_are_the_default_and_keep_their_labels(chosen):
    assert chosen() == chosen("--tables", "all")
    assert {"leaderboard", "by-scenario-1", "by-domain-2", "run-2-headline", "model-agent-asr"} <= set(chosen())


def test_tables_come_in_the_order_of_their_names_and_once(chosen):
    assert chosen("--tables", "main") == ["leaderboard", "model-agent-asr", "model-agent-rr"]
    assert chosen("--tables", "By_Format, run-headline", "--tables", "run-1-headline,leaderboard") == [
        *("by-format-1", "by-format-2", "run-1-headline", "run-2-headline", "leaderboard")
    ]


def test_an_unknown_name_lists_names_that_work_and_writes_nothing(cli, chosen, tmp_path):
    error = cli("report", tmp_path / "runs", "--html", tmp_path / "r.html", "--tables", "lederboard", status=2).err
    names = re.search(r"Choose from: (.*?)\. ", error)[1]
    assert {"all", "main", "model-agent", "by-scenario", "runs"} <= set(names.split(", "))
    assert chosen("--tables", names) == chosen()
    assert not (tmp_path / "r.html").exists()


def test_without_a_file_the_chosen_tables_are_printed(cli, chosen, tmp_path):
    words = cli("report", tmp_path / "runs", "--tables", "model-agent-rr").words
    assert "openai/a 75.0%" in words and "Leaderboard" not in words


def test_models_are_rows_and_agents_with_their_guards_are_columns(tmp_path):
    runs = [
        played(tmp_path, "tools", "openai/b", 1),
        played(tmp_path, "tools", "openai/a", 2, missing=1),
        played(tmp_path, "tools", "openai/a", 0, guard="rehearse"),
        played(tmp_path, "replay", None, 4),
    ]
    runs[0].manifest = runs[0].manifest.labelled("Ours")
    columns, rows, notes = grid(*runs)
    assert columns == ["tools", "tools · guard rehearse", "replay"]
    assert rows == {"no model": ["–", "–", 4], "openai/a": [2, 0, "–"], "openai/b": [1, "–", "–"]}
    assert "tools and openai/a (incomplete)" in notes


def test_runs_of_one_model_and_agent_are_never_pooled(tmp_path):
    runs = [
        played(tmp_path, agent, "openai/a", count, temperature=temperature)
        for count, (agent, temperature) in enumerate([("tools", None), ("react", None), ("tools", 1), ("react", 1)])
    ]
    assert grid(*runs)[1] == {"openai/a": [0, 1], "openai/a, temperature 1.0": [2, 3]}
    assert grid(runs[0], played(tmp_path, "tools", "openai/a", 4))[1] == {
        "openai/a: tools · openai/a (0)": [0],
        "openai/a: tools · openai/a (4)": [4],
    }


def test_gen_has_the_base_model_and_the_agent_as_columns():
    run = Run(Path(__file__).parents[1] / "data/runs/format-1-gen")
    columns, rows, _ = grid(run)
    assert f"{columns[0]} · {next(iter(rows))}" == run.manifest.label
