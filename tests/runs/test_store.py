"""What goes wrong around a store gets a clear message, and loses nothing."""

import os
import resource
import sqlite3

import pytest

from redcode import InputError, Run
from redcode.episode.record import Row
from redcode.errors import StoreError
from redcode.runs.manifest import Manifest
from redcode.runs.store import FILE_NAME, read_store, write_store

PLAN = [(number, f"key{number}") for number in range(50)]


def manifest(**identity):
    return Manifest(kind="exec", label="", suite="", suite_version="", suite_hash="", settings={}, identity=identity)


def keys(folder):
    with read_store(folder) as store:
        return [row.key for row in store.rows()]


@pytest.fixture
def folder(tmp_path):
    with write_store(tmp_path, manifest(), PLAN) as store:
        for number in (2, 0):
            store.put(Row(f"key{number}", "failed", 5, os.urandom(20000)))
    return tmp_path


def test_a_finished_run_is_one_file_in_the_order_of_its_plan(folder):
    assert [file.name for file in folder.iterdir()] == [FILE_NAME]
    assert keys(folder) == ["key0", "key2"]
    assert (Run(folder).tokens, Run(folder).shortfall) == (10, "48 of 50 episodes have not run")


def test_a_second_writer_is_refused_and_a_reader_is_not(folder):
    with write_store(folder, manifest()) as store:
        store.put(Row("key1", "failed", 0, b""))
        with pytest.raises(InputError, match="Another process is writing"), write_store(folder, manifest()):
            pass
        assert keys(folder) == ["key0", "key1", "key2"]


def test_a_different_run_is_named():
    assert manifest().difference(manifest(seed=3)) == "its seed is the default, not 3"


def test_a_run_that_stored_nothing_gives_way(tmp_path):
    for seed in (1, 2):
        with write_store(tmp_path, manifest(seed=seed), PLAN[:seed]):
            pass
    assert (Run(tmp_path).manifest.identity, Run(tmp_path).planned) == ({"seed": 2}, 2)


def newer(file):
    with sqlite3.connect(file) as database:
        database.execute("PRAGMA user_version = 99")


def foreign(file):
    file.unlink()
    sqlite3.connect(file, isolation_level=None).execute("CREATE TABLE notes (text)")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (newer, "format 99.*Upgrade redcode"),
        (foreign, "is not a run of redcode"),
        (lambda file: file.write_bytes(b"not a database" * 100), "is damaged"),
        (lambda file: os.truncate(file, file.stat().st_size // 2), "is damaged"),
    ],
)
def test_a_store_that_cannot_be_used_is_left_as_it_is(folder, harm, message):
    harm(folder / FILE_NAME)
    before = (folder / FILE_NAME).read_bytes()
    with pytest.raises(InputError, match=message):
        keys(folder)
    with pytest.raises(InputError, match=message), write_store(folder, manifest(), PLAN):
        pass
    assert (folder / FILE_NAME).read_bytes() == before


def test_a_failed_write_loses_nothing(folder):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with write_store(folder, manifest()) as store:
        store.put(Row("key1", "failed", 0, b""))
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
        try:
            with pytest.raises(StoreError, match="What was stored is intact"):
                store.put(Row("key3", "failed", 0, os.urandom(2**21)))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert keys(folder) == ["key0", "key1", "key2"]
