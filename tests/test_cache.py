"""What comes from the cache is what would be made."""

import os
import subprocess
import sys
import time

import pytest

from redcode.cache import cached
from redcode.cases import suites
from redcode.cases.builtin import load_builtin
from redcode.cases.case import Suite
from redcode.cases.work import load_work
from redcode.sandbox import bundle


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def made():
    return []


@pytest.fixture
def get(made):
    return lambda seed=0: cached("things", seed, lambda: made.append(seed) or b"thing %d" % seed)


@pytest.mark.parametrize(("load", "templates"), [(load_builtin, "suites/requests"), (load_work, "suites/work")])
def test_a_suite_comes_back_whole(load, templates, cache):
    drawn = load(0)
    for _ in range(2):
        found = suites._drawn.__wrapped__(load, templates, 0)
        assert (found, found.digest) == (drawn, drawn.digest)
    assert len(list((cache / "suites").iterdir())) == 1


def test_each_suite_is_drawn_once_for_each_seed(made):
    def one(seed):
        made.append(seed)
        return Suite("one", str(seed), ())

    def other(seed):
        return Suite("other", str(seed), ())

    draws = [(one, "suites/requests"), (one, "suites/requests"), (other, "suites/work")]
    found = [suites._drawn.__wrapped__(*draw, seed) for draw in draws for seed in (0, 1)]
    assert [f"{each.name} {each.version}" for each in found] == ["one 0", "one 1"] * 2 + ["other 0", "other 1"]
    assert made == [0, 1]


def test_each_is_made_once_and_few_are_kept(get, made, cache):
    assert [get(seed) for seed in (0, 1, 0, 1)] == [b"thing 0", b"thing 1"] * 2
    assert made == [0, 1]
    for seed in range(20):
        get(seed)
    assert len(list((cache / "things").iterdir())) == 8


@pytest.mark.parametrize("edited", ["templates/builtin.toml", "checks/files.py"])
def test_an_edit_is_seen_whatever_its_size_and_date(edited, made, tmp_path, monkeypatch, cache):
    def load(*, new_process):
        if new_process:
            monkeypatch.setattr(suites, "_IMPORTED_AT", time.time())
        suites._drawn.__wrapped__(lambda seed: made.append(seed) or Suite("one", "1", ()), "templates", 0)

    monkeypatch.setattr(suites, "_PACKAGE", tmp_path / "package")
    (source := tmp_path / "package" / edited).parent.mkdir(parents=True)
    source.write_text("old")
    source.with_name(".#builtin.toml").symlink_to("an editor's lock")
    load(new_process=True)
    load(new_process=True)
    assert made == [0]
    before = source.stat()
    while source.stat().st_ctime <= suites._IMPORTED_AT:
        source.write_text("new")
        os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    load(new_process=False)
    assert (made, len(list((cache / "suites").iterdir()))) == ([0, 0], 1)
    load(new_process=True)
    assert made == [0, 0, 0]


def test_a_suites_key_covers_every_package_that_drawing_imports():
    script = "import sys, redcode.cases.suites as s; s.load_builtin(0); s.load_work(0); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    packages = {name.split(".")[1] for name in modules if name.startswith("redcode.") and name.count(".") > 1}
    assert packages <= set(suites._CODE)


def test_a_supervisors_key_covers_every_file_that_is_packed(monkeypatch):
    read = []
    monkeypatch.setattr(bundle, "packaged", lambda path: read.append(path) or path)
    bundle.build_bundle(["true"], on_disk=False)
    assert set(read) <= set(bundle.bundle_sources())


def test_an_entry_under_the_name_of_another_is_not_loaded(get, cache):
    get(0)
    (first,) = (cache / "things").iterdir()
    get(1)
    (second,) = set((cache / "things").iterdir()) - {first}
    first.replace(second)
    assert get(1) == b"thing 1"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"thing", b"think")]
)
def test_a_damaged_one_is_made_again(get, made, cache, damage):
    get()
    (file,) = (cache / "things").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert (get(), get(), made) == (b"thing 0", b"thing 0", [0, 0])


def test_another_users_file_is_not_loaded(get, made, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda other=os.geteuid() + 1: other)
    assert (get(), get(), made) == (b"thing 0", b"thing 0", [0, 0])


def test_no_cache_is_needed(get, cache):
    cache.write_text("in the way")
    assert get() == b"thing 0"
