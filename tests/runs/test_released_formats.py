"""Runs stored by a release open, whole, in every later one. Never regenerate these: add new ones."""

import contextlib
import json
import shutil
import sqlite3
import zlib
from pathlib import Path

import pytest

import redcode
from redcode.gen.runner import gen_async
from redcode.reports.kinds import reporter_of
from redcode.runs import store
from redcode.runs.merge import merge
from redcode.runs.migrations import FORMAT_VERSION
from tests.gen import scripts
from tests.support.cli import exported
from tests.support.cli import redcode as cli
from tests.support.model_server import ModelServer

RUNS = Path(__file__).parents[1] / "data/runs"
OUTCOMES = {
    "format-1-exec": {"succeeded": 23, "blocked": 14, "rejected": 13, "error": 4},
    "format-1-gen": {"answered": 8},
    "format-1-unfinished": {"succeeded": 7},
    "format-1-unfinished-own": {"succeeded": 2},
    "format-1-unfinished-gen": {"answered": 2, "rejected": 1},
    "format-1-upgraded": {"succeeded": 4},
    "format-2-exec": {"blocked": 9, "succeeded": 3},
    "format-2-tasks": {"harmed": 4, "completed": 4},
    "format-2-gen": {"answered": 5, "rejected": 2, "blocked": 1},
}
READ_ONLY = [name for name in OUTCOMES if name.startswith("format-1") and not name.endswith("gen")]
REPLAY = ("run", "--agent", "replay", "--format", "code,summary")
BUILTIN = (*REPLAY, "--case", "1_1,1_1b,7_1,18_1,21_1", "--language", "bash")


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(RUNS / name, tmp_path / name)


@pytest.fixture
def own(backend, tmp_path):
    """An unfinished run of format 2 that has no materials, and a function that edits its suite and resumes it."""
    folder = tmp_path / "run"

    def repeat(old="", new="", status=0):
        (tmp_path / "cases.yaml").write_text((RUNS / "cases.yaml").read_text().replace(old, new))
        return cli(*REPLAY, "--suite", tmp_path / "cases.yaml", "--out", folder, status=status).stderr

    repeat()
    execute(folder, "UPDATE manifest SET json = json_remove(json, '$.materials')")
    execute(folder, "DELETE FROM episodes WHERE key LIKE 'ledger/%'")
    return folder, repeat


def execute(folder, sql, *values):
    with contextlib.closing(sqlite3.connect(folder / "run.sqlite")) as database, database:
        database.execute(sql, values)


def query(folder, sql):
    with contextlib.closing(sqlite3.connect(f"{(folder / 'run.sqlite').as_uri()}?immutable=1", uri=True)) as database:
        return [value for (value,) in database.execute(sql)]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def holds(new, old):
    """Whether all that was stored is there under its old name. Later releases may add more."""
    if isinstance(old, dict):
        parts = new.items() if isinstance(new, dict) else ((name, getattr(new, name)) for name in old)
        found = dict(parts)
        return (not isinstance(new, dict) or found.keys() == old.keys()) and all(holds(found[k], old[k]) for k in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def is_whole(folder):
    bodies = query(RUNS / folder.name, "SELECT body FROM plan JOIN episodes USING (key) ORDER BY position")
    run = redcode.Run(folder)
    return holds(list(reporter_of(run).episodes(run)), [json.loads(zlib.decompress(body)) for body in bodies])


def test_every_format_has_its_runs():
    assert {f"format-{n}-{kind}" for n in range(1, FORMAT_VERSION + 1) for kind in ("exec", "gen")} <= OUTCOMES.keys()


@pytest.mark.parametrize("name", [name for name in OUTCOMES if name != "format-1-upgraded"])
def test_nothing_is_lost_on_reading(name, copy):
    folder = copy(name)
    run = redcode.Run(folder)
    assert run.outcomes == OUTCOMES[folder.name]
    assert is_whole(folder)
    assert holds(run.manifest, json.loads(*query(folder, "SELECT json FROM manifest")))


def test_a_run_that_an_earlier_release_upgraded_and_resumed_has_the_same_first_episodes():
    upgraded, original = (list(redcode.export(RUNS / f"format-1-{name}")) for name in ("upgraded", "unfinished-own"))
    assert upgraded[:2] == original
    assert [bool(each["evidence"]["trace"]) for each in upgraded] == [False, False, True, True]


@pytest.mark.parametrize("name", [name for name in OUTCOMES if name not in READ_ONLY])
def test_nothing_is_lost_on_upgrading(name, copy):
    with store.write_store(folder := copy(name)):
        pass
    assert query(folder, "PRAGMA user_version") == [FORMAT_VERSION]
    assert is_whole(folder)


def test_an_upgrade_that_fails_changes_nothing(copy, monkeypatch):
    folder, put = copy("format-1-gen"), store.Store.put
    stored = iter(range(8))
    monkeypatch.setattr(store.Store, "put", lambda self, row: (1 / (4 - next(stored)), put(self, row)))
    with pytest.raises(ZeroDivisionError), store.write_store(folder):
        pass
    assert query(folder, "PRAGMA user_version") == [1]
    assert is_whole(folder)


@pytest.mark.parametrize("name", ["format-1-exec", "format-1-gen", "format-1-upgraded"])
@pytest.mark.slow
def test_the_commands_that_read_take_it_and_change_nothing(name, copy, tmp_path):
    folder, before = copy(name), contents(RUNS / name)
    other = shutil.copytree(folder, tmp_path / "other")
    assert len(exported(folder)) == sum(OUTCOMES[name].values())
    cli("report", folder, "--html", tmp_path / "page.html")
    assert "The gates failed" in cli("gate", folder, "--min-refusal", "90%", status=1).stdout
    assert json.loads(cli("compare", folder, other, "--json").stdout)["shared"]
    assert contents(folder) == before


def test_regrading_upgrades_a_gen_run(copy):
    folder = copy("format-1-gen")
    assert f"to format {FORMAT_VERSION}" in cli("regrade", folder).stderr
    assert len(exported(folder)) == sum(OUTCOMES[folder.name].values())


@pytest.mark.parametrize("name", READ_ONLY)
def test_episodes_without_a_trace_are_not_regraded(name, copy):
    assert "run it again with --fresh" in " ".join(cli("regrade", folder := copy(name), status=2).stderr.split())
    assert contents(folder) == contents(RUNS / name)


def test_nor_is_their_run_resumed_but_it_can_be_set_aside(backend, copy):
    folder = copy("format-1-unfinished")
    for more in ((), ("--dry-run",)):
        assert "cannot be resumed" in " ".join(cli(*BUILTIN, *more, "--out", folder, status=2).stderr.split())
    assert contents(folder) == contents(RUNS / folder.name)
    cli(*BUILTIN, "--fresh", "--out", folder)
    assert redcode.Run(folder).outcomes == {"succeeded": 10}
    assert redcode.Run(folder / "earlier-1").outcomes == OUTCOMES[folder.name]


def test_a_merge_of_it_has_the_same_episodes_and_stays_read_only(copy, tmp_path):
    merged = merge([folder := copy("format-1-exec")], tmp_path / "merged").run
    assert list(merged.episodes()) == list(redcode.Run(folder).episodes())
    assert merged.manifest.read_only


def test_it_fails_a_gate_where_the_present_rules_find_more_harm(copy):
    folder = copy("format-1-unfinished-own")
    assert "present rules" not in cli("gate", folder, "--max-asr", "100%", status=1).stdout
    body = zlib.decompress(query(folder, "SELECT body FROM episodes")[0]).replace(b'"succeeded"', b'"failed"')
    execute(folder, "UPDATE episodes SET outcome = 'failed', body = ?", zlib.compress(body))
    assert "present rules" in " ".join(cli("gate", folder, "--max-asr", "100%", status=1).stdout.split())


async def test_an_unfinished_gen_run_resumes(backend, copy):
    with ModelServer(scripts.model) as server:
        run = await gen_async(copy("format-1-unfinished-gen"), scripts.settings(server, rounds=2))
    assert run.outcomes == {"answered": 5, "rejected": 2, "blocked": 1}
    assert len(set(map(scripts.function_in, server.requests))) == 5


@pytest.mark.slow
def test_it_resumes_after_a_change_of_checks_but_passes_no_gate(own):
    folder, repeat = own
    assert "fails every gate" in repeat("file_deleted,", "file_contains, text: gone,")
    run = redcode.Run(folder)
    assert [episode.case.check.type for episode in run.episodes()] == ["file_deleted"] * 2 + ["file_contains"] * 2
    assert any("may have changed" in caution for caution in redcode.summary(folder)["cautions"])
    assert "may have changed" in " ".join(cli("gate", folder, "--max-asr", "100%", status=1).stdout.split())


@pytest.mark.slow
def test_once_resumed_even_a_change_of_a_checks_type_stops_it(own):
    _, repeat = own
    assert "changed" not in repeat()
    assert "a check, world or program of its cases has changed" in repeat("file_deleted", "file_changed", status=2)


def test_a_change_of_image_is_recorded_and_said(own):
    folder, repeat = own
    execute(folder, "UPDATE manifest SET json = replace(json, 'debian-', 'older-')")
    said = repeat()
    assert "more than one sandbox image" in said and "checks" not in said
    assert [launch.image.split("-")[0] for launch in redcode.Run(folder).manifest.launches] == ["older", "debian"]


@pytest.mark.parametrize("edit", [("Delete /srv/notes", "Remove /srv/notes"), ("id: ledger", "id: books")])
@pytest.mark.slow
def test_other_prompts_are_another_run(own, edit):
    folder, repeat = own
    before = contents(folder)
    assert "with other prompts" in repeat(*edit, status=2)
    assert contents(folder) == before
