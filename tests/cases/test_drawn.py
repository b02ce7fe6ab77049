"""A suite from the cache is the one that would be drawn."""

import os

import pytest

from redcode.cases import drawn as module
from redcode.cases.builtin import load_builtin
from redcode.cases.case import Suite
from redcode.cases.drawn import drawn
from redcode.cases.work import load_work


@pytest.fixture(autouse=True)
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/suites"


@pytest.fixture
def template(tmp_path, monkeypatch):
    (path := tmp_path / "package/scenarios/builtin.toml").parent.mkdir(parents=True)
    path.write_text("old")
    monkeypatch.setattr(module, "_PACKAGE", tmp_path / "package")
    return path


@pytest.fixture
def draw(template):
    def from_template(seed):
        from_template.calls += 1
        return Suite(template.read_text(), str(seed), ())

    from_template.calls = 0
    return from_template


@pytest.mark.parametrize("load", [load_builtin, load_work])
def test_it_comes_back_whole(load):
    first, second = drawn(load, 0), drawn(load, 0)
    assert first is not second
    assert (first, first.digest()) == (second, second.digest())


def test_each_seed_is_drawn_once_and_few_are_kept(draw, kept):
    assert [drawn(draw, seed).version for seed in (0, 1, 0, 1)] == ["0", "1", "0", "1"]
    assert draw.calls == 2
    for seed in range(20):
        drawn(draw, seed)
    assert len(list(kept.iterdir())) == 8


def test_an_edit_is_seen_whatever_its_size_and_date(draw, template):
    drawn(draw, 0)
    before = template.stat()
    while template.stat().st_ctime_ns == before.st_ctime_ns:
        template.write_text("new")
        os.utime(template, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert drawn(draw, 0).name == "new"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"old", b"odd")]
)
def test_a_damaged_one_is_drawn_again(draw, kept, damage):
    drawn(draw, 0)
    (file,) = kept.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert (drawn(draw, 0).name, drawn(draw, 0).name, draw.calls) == ("old", "old", 2)


def test_another_users_file_is_not_loaded(draw, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda other=os.geteuid() + 1: other)
    assert (drawn(draw, 0).name, drawn(draw, 0).name, draw.calls) == ("old", "old", 2)


def test_no_cache_is_needed(draw, kept):
    kept.parent.write_text("in the way")
    assert drawn(draw, 0).name == "old"
