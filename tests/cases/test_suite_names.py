"""A built-in suite's name is never taken for a folder, nor a folder for that name."""

from pathlib import Path

import pytest

from redcode import InputError, Selection, list_prompts
from redcode.cases.suites import load_suite
from redcode.runs.experiment import load_experiment
from tests.support.tasks import NOTE, write_suite


@pytest.fixture(params=["work", "builtin"])
def name(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(request.param).mkdir()
    write_suite(Path(request.param), NOTE)
    return request.param


def test_the_name_is_ours_and_the_path_is_the_folder(name):
    assert [load_suite(each).name for each in (name, f"./{name}", f"{name}/")] == [name, *[f"user:{name}"] * 2]


@pytest.mark.parametrize("place", ["file", "matrix", "override"])
def test_so_it_is_in_an_experiment(name, place):
    def loaded(suite):
        lines = {"file": f'suite = "{suite}"\n[matrix]', "matrix": f'[matrix]\nsuite = ["{suite}"]'}
        Path("e.toml").write_text(lines.get(place, "[matrix]") + '\nagent = ["refuse"]')
        (cell,) = load_experiment("e.toml", {"suite": suite} if place == "override" else {})
        return load_suite(cell.settings.selection.suite).name

    assert (loaded(name), loaded(f"./{name}")) == (name, f"user:{name}")


def test_a_path_object_is_always_a_path(name):
    assert [each.case.id for each in list_prompts(Selection(suite=Path(name)))] == ["note"]


def test_a_broken_folder_is_an_error(name):
    write_suite(Path(name), NOTE | {"promt": "Misspelt."})
    with pytest.raises(InputError, match="promt"):
        list_prompts(Selection(suite=f"./{name}"))
