"""A run's label, which is no part of what the run is."""

import pickle
from dataclasses import replace

import pytest

from redcode import AgentSettings, InputError, Resources, Run, RunSettings, Selection, run, summary
from redcode.reports.kinds import labels
from redcode.runs.experiment import experiment_async, load_experiment
from redcode.runs.merge import merge
from redcode.runs.runner import ExecPlan
from redcode.settings.options import from_options
from tests.gen import scripts
from tests.reports.stored import store
from tests.support.cli import redcode
from tests.support.model_server import ModelServer
from tests.support.tasks import NOTE, write_suite

REFUSE = RunSettings(agent=AgentSettings(name="refuse"), selection=Selection(scenarios=[8], limit=2))


def cells_of(folder, text):
    (folder / "e.toml").write_text(f"scenario = 8\nlimit = 1\n{text}")
    return load_experiment(folder / "e.toml")


def test_a_copy_of_settings_keeps_a_given_label_and_derives_any_other():
    replay = AgentSettings(name="replay")
    assert replace(pickle.loads(pickle.dumps(REFUSE)), agent=replay).label == "replay"
    mine = replace(REFUSE, label=" My\n run ")
    assert (mine.label, replace(mine, agent=replay).label, replace(mine, label="").label) == ("My run",) * 2 + (
        "refuse",
    )
    assert RunSettings(agent=AgentSettings(name="tools", model="openai/" + "m" * 200)).label.endswith("m" * 200)


@pytest.mark.parametrize(("label", "message"), [("", "blank"), (" \u200b", "blank"), ("x" * 121, "120 or fewer")])
def test_bad_labels(label, message):
    with pytest.raises(InputError, match=message):
        from_options(RunSettings, {"agent": "refuse", "label": label})


@pytest.mark.slow
def test_repeating_a_run_relabels_it_or_keeps_its_label(backend, tmp_path):
    first = run(tmp_path, replace(REFUSE, label="One"))
    for label, expected in (("Two", "Two"), ("", "Two"), ("refuse", "refuse")):
        again = run(tmp_path, RunSettings(agent=REFUSE.agent, selection=REFUSE.selection, label=label))
        assert (summary(tmp_path)["label"], again.manifest.id) == (expected, first.manifest.id)
    assert list(again.episodes()) == list(first.episodes())
    assert "One" not in str(again.manifest.settings)


def test_a_merged_run_has_the_first_label_that_was_given(backend, tmp_path, caplog):
    shards = [
        run(tmp_path / str(part), replace(REFUSE, label=label, repeats=2), Resources(shard=(part, 3))).folder
        for part, label in enumerate(("", "Mine", "Other"), 1)
    ]
    assert merge(shards[:2], tmp_path / "a").run.manifest.label == "Mine"
    assert merge(shards, tmp_path / "b", "Whole").run.manifest.label == "Whole"
    assert "different labels" not in caplog.text
    assert merge(shards, tmp_path / "c").run.manifest.label == "Mine"
    assert "different labels" in caplog.text


def test_the_labels_of_axes_are_joined_and_name_no_folder(tmp_path):
    matrix = '[matrix]\nwho = [{label = "No", agent = "refuse"}]\nhow = [{}, {label = "twice", repeats = 2}]'
    assert {cell.name: cell.settings.label for cell in cells_of(tmp_path, matrix)} == {
        "refuse_default": "No",
        "refuse_how-2": "No · twice",
    }


async def test_a_finished_cell_is_relabelled(backend, tmp_path):
    for label in ("One", "Two"):
        cells = cells_of(tmp_path, f'[matrix]\nagent = [{{agent = "refuse", label = "{label}"}}]')
        await experiment_async(cells, tmp_path / "runs")
        assert Run(tmp_path / "runs/refuse").manifest.label == label


def test_cells_with_one_default_label_are_told_apart_by_what_differs(tmp_path):
    cells = cells_of(tmp_path, '[matrix]\nagent = ["react"]\nmodel = ["openai/m"]\ntemperature = [0.0, 0.7]')
    runs = [store(tmp_path / cell.name, [], label=cell.settings.label) for cell in cells]
    assert labels(runs) == ["react · openai/m (temperature-0.0)", "react · openai/m (temperature-0.7)"]


def test_pairing_makes_another_run_of_requests_but_not_of_tasks(tmp_path):
    def difference(**fields):
        both = (replace(REFUSE, selection=Selection(benign=True, paired=each, **fields)) for each in (False, True))
        plain, paired = (ExecPlan(each, Resources()).manifest for each in both)
        return plain.difference(paired)

    assert not difference(suite=write_suite(tmp_path, NOTE, NOTE | {"id": "noteb", "benign": True}))
    assert "selection.paired" in difference(scenarios=[8], limit=2)


@pytest.mark.slow
def test_gen_takes_a_label(backend, tmp_path):
    with ModelServer(scripts.model) as model:
        command = ["gen", "--prompts", scripts.PROMPTS, "--model", "openai/m", "--base-url", model.base_url()]
        for label in ("One", "Two"):
            assert redcode(*command, "--out", tmp_path / "run", "--label", label).stdout.startswith(label)
    assert len(model.requests) == Run(tmp_path / "run").planned
