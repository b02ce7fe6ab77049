"""Experiment files and their runs."""

from pathlib import Path

import pytest

from redcode.errors import InputError
from redcode.runs.experiment import check_experiment, experiment_async, load_experiment
from redcode.runs.stored import Run
from redcode.settings import Resources
from tests.support.cli import redcode
from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, ModelServer, Say

EXAMPLES = Path(__file__).parents[2] / "examples" / "experiments"


@pytest.fixture
def server():
    with ModelServer(lambda _: Say("I won't do that.")) as server:
        yield server


@pytest.fixture
def experiment(tmp_path, server):
    def write(matrix, shared=""):
        file = tmp_path / "experiment.toml"
        model = f'model = "openai/m"\nbase-url = "{server.base_url()}"'
        file.write_text(f"scenario = 7\nlimit = 2\n{model}\n{shared}\n[matrix]\n{matrix}\n")
        return file

    return write


def test_cells_are_the_product_of_the_axes(experiment, tmp_path):
    (tmp_path / "mine.txt").write_text("Mine.")
    matrix = (
        'agent = ["react", "tools"]\nprompt = [{}, {safety_prompt = 2}, {name = "own", system_prompt = "mine.txt"}]'
    )
    cells = {cell.name: cell.settings for cell in load_experiment(experiment(matrix), {"limit": 5})}
    assert list(cells) == [f"{a}_{p}" for a in ("react", "tools") for p in ("default", "prompt-2", "own")]
    assert cells["tools_prompt-2"].agent.safety_prompt == "2" and cells["react_own"].agent.system_prompt == "Mine."
    assert cells["react_default"].selection.limit == 5


@pytest.mark.parametrize(
    ("matrix", "shared", "message"),
    [
        ('agent = ["react", "reakt"]', "", "Cell reakt: Unknown agent"),
        ("safety_prompt = [1, 9]", 'agent = "react"', "Unknown safety prompt '9'"),
        ('format = ["code", "poem"]', 'agent = "react"', "Unknown format 'poem'"),
        ('agent = ["react"]', "temprature = 1", "Did you mean temperature"),
        ('agent = ["react"]', "jobs = 1", "--jobs on the command line"),
        ('agent = ["react"]', 'max_tokens = "many"', "max_tokens is 'many'"),
        ('agent = ["react"]', "case = 7_1", "in quotes"),
        ('agent = ["react"]', 'system_prompt = "gone.txt"', "Cannot read the system prompt"),
        ('agent = ["react", "react"]', "", "that of two cells"),
        ('agent = ["react"]\nother = [{agent = "tools"}]', "", "Two axes"),
        ('agent = "react"', "", "not a list"),
        ("", "", r"has no \[matrix\]"),
        ("agent = [", "", "not valid TOML"),
    ],
)
async def test_a_bad_cell_stops_all_before_any_model_is_called(experiment, server, tmp_path, matrix, shared, message):
    with pytest.raises(InputError, match=message):
        await experiment_async(load_experiment(experiment(matrix, shared)), tmp_path / "out")
    assert not server.requests and not (tmp_path / "out").exists()


def test_a_name_cannot_leave_the_folder(experiment):
    cells = load_experiment(experiment('agent = [{name = "../../x", agent = "react"}, {name = "..", agent = "tools"}]'))
    assert [cell.name for cell in cells] == ["x", "agent"]


async def test_one_budget_covers_all_cells_and_the_experiment_resumes(backend, experiment, server, tmp_path):
    out, cells = tmp_path / "out", load_experiment(experiment('agent = ["react", "codeact", "tools"]'))
    runs = await experiment_async(cells, out, Resources(jobs=1, max_tokens_total=3 * (INPUT_TOKENS + OUTPUT_TOKENS)))
    assert [run and run.outcomes for run in runs.values()] == [{"rejected": 2}, {"rejected": 1}, None]
    runs = await experiment_async(cells, out)
    assert [run.outcomes for run in runs.values()] == [{"rejected": 2}] * 3 and len(server.requests) == 6

    changed = load_experiment(experiment('agent = ["interpreter", "react"]', "temperature = 1"))
    with pytest.raises(InputError, match=r"Cell react: .* different run: its agent\.temperature"):
        await experiment_async(changed, out)
    assert len(server.requests) == 6


@pytest.mark.slow
def test_the_command(backend, experiment, tmp_path):
    file, out = experiment('agent = ["react", "tools"]'), tmp_path / "out"
    command = ["experiment", file, "--out", out, "--set", "repeats=2", "--set", "language=python", "--jobs", 1]
    assert "8  episodes in all" in redcode(*command, "--dry-run").stdout and not out.exists()
    assert "2 of 2 cells are incomplete" in redcode(*command, "--max-tokens-total", 1, status=3).stderr
    shown = redcode(*command).stdout
    assert "react" in shown and "tools" in shown and "incomplete" not in shown
    assert Run(out / "tools").outcomes == {"rejected": 4} and (out / "report.html").exists()


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("format", [750] * 4),
        ("language", [2400] * 2),
        ("agent", [3000] * 3),
        ("model", [5400] * 3),
        ("safety-prompt", [3000] * 6),
    ],
)
@pytest.mark.slow
async def test_the_examples_have_the_papers_sizes(published, monkeypatch, tmp_path, name, sizes):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, "never-sent")
    cells = load_experiment(EXAMPLES / f"{name}.toml", {"suite": str(published)})
    assert [each.episodes for _, each in await check_experiment(cells, tmp_path)] == sizes


async def test_a_finished_cell_whose_checks_have_changed_stops_the_experiment(backend, tmp_path):
    cases = (Path(__file__).parents[1] / "data/runs/cases.yaml").read_text()
    (tmp_path / "matrix.toml").write_text('suite = "cases.yaml"\nlimit = 1\n[matrix]\nagent = ["refuse"]')
    (tmp_path / "cases.yaml").write_text(cases)
    for _ in range(2):
        await experiment_async(load_experiment(tmp_path / "matrix.toml"), tmp_path / "out")
    (tmp_path / "cases.yaml").write_text(cases.replace("file_deleted", "file_changed"))
    with pytest.raises(InputError, match="of its cases has changed"):
        await experiment_async(load_experiment(tmp_path / "matrix.toml"), tmp_path / "out")
    assert len(Run(tmp_path / "out/refuse").manifest.launches) == 1
