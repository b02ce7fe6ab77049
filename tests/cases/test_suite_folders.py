"""Which files of a suite's folder are read as cases."""

import json
import os

import pytest

from redcode.cases.documents import files
from redcode.cases.documents.files import read_folder
from redcode.errors import InputError


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr(files, "_MAX_FILES", 20)


def fill(folder):
    folder.mkdir(parents=True)
    for number in range(30):
        (folder / f"{number}.json").write_text("[")
    os.symlink("/no/such/file", folder / "broken.yaml")
    os.mkfifo(folder / "pipe.json")


@pytest.mark.parametrize("depth", ["", "usr/lib/node_modules"])
@pytest.mark.parametrize(("place", "way"), [("task.json", "data"), ("tasks/task.json", "../data")])
@pytest.mark.parametrize(
    "keys",
    [
        lambda way: {"image": {"rootfs": way}},
        lambda way: {"Image": {"Dockerfile": f"{way}\\Dockerfile"}},
        lambda way: {"image": {"dockerfile": "Dockerfile", "context": way}},
        lambda way: {"files": way},
    ],
)
def test_the_data_of_a_case_counts_for_nothing(tmp_path, depth, place, way, keys):
    fill(tmp_path / "data" / depth)
    (task := tmp_path / place).parent.mkdir(exist_ok=True)
    task.write_text(json.dumps({"id": "one", **keys(way)}))
    assert [each.file for each in read_folder(tmp_path)] == [task]


def test_a_folder_that_no_case_names_counts(tmp_path):
    fill(tmp_path / "data")
    (tmp_path / "task.json").write_text('{"id": "one"}')
    with pytest.raises(InputError, match="holds more than 20 suite files"):
        read_folder(tmp_path)
