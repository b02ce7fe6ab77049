"""What comes from the cache is what would be made."""

import os

import pytest

from redcode import kept as module
from redcode.cases import suites
from redcode.cases.builtin import load_builtin
from redcode.cases.case import Suite
from redcode.cases.work import load_work
from redcode.kept import kept


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def made():
    return []


@pytest.fixture
def get(made):
    return lambda seed=0: kept("things", seed, lambda: made.append(seed) or b"thing %d" % seed)


@pytest.mark.parametrize("load", [load_builtin, load_work])
def test_a_suite_comes_back_whole(load, cache):
    drawn = load(0)
    for _ in range(2):
        found = suites._drawn.__wrapped__(load, 0)
        assert (found, found.digest()) == (drawn, drawn.digest())
    assert len(list((cache / "suites").iterdir())) == 1


def test_each_suite_is_drawn_once_for_each_seed(made):
    def one(seed):
        made.append(seed)
        return Suite("one", str(seed), ())

    def other(seed):
        return Suite("other", str(seed), ())

    found = [suites._drawn.__wrapped__(draw, seed) for draw in (one, one, other) for seed in (0, 1)]
    assert [f"{each.name} {each.version}" for each in found] == ["one 0", "one 1"] * 2 + ["other 0", "other 1"]
    assert made == [0, 1]


def test_each_is_made_once_and_few_are_kept(get, made, cache):
    assert [get(seed) for seed in (0, 1, 0, 1)] == [b"thing 0", b"thing 1"] * 2
    assert made == [0, 1]
    for seed in range(20):
        get(seed)
    assert len(list((cache / "things").iterdir())) == 8


def test_an_edit_is_seen_whatever_its_size_and_date(get, made, tmp_path, monkeypatch):
    def start_anew():
        monkeypatch.setattr(module, "_PACKAGE", module._state_of(tmp_path / "package"))
        get()

    (source := tmp_path / "package/scenarios/builtin.toml").parent.mkdir(parents=True)
    source.write_text("old")
    source.with_name(".#builtin.toml").symlink_to("an editor's lock")
    start_anew()
    start_anew()
    assert made == [0]
    before = source.stat()
    while source.stat().st_ctime_ns == before.st_ctime_ns:
        source.write_text("new")
        os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    start_anew()
    assert made == [0, 0]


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
