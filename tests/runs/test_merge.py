import shutil
from dataclasses import replace

import pytest

from redcode import AgentSettings, InputError, Resources, Run, RunSettings, Selection, run
from redcode.runs.merge import merge
from redcode.runs.store import ERROR, read_store, write_store
from tests.support.cli import redcode

SETTINGS = RunSettings(
    agent=AgentSettings(name="replay"),
    selection=Selection(preset="smoke", scenarios=(7, 8), languages=("bash",)),
    repeats=4,
)
COMMAND = ("run", "--agent", "replay", "--preset", "smoke", "--scenario", "7,8", "--language", "bash", "--repeats", 4)


@pytest.fixture(scope="module")
def played(backend, tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    run(folder / "whole", SETTINGS)
    for part in (1, 2, 3):
        run(folder / str(part), SETTINGS, Resources(shard=(part, 3)))
    return folder


@pytest.fixture
def runs(played, tmp_path):
    """The whole run and its shards 1, 2 and 3, to change at will."""
    return shutil.copytree(played, tmp_path / "runs")


def verdicts(folder):
    return [(episode.key, episode.outcome, episode.verdict.evidence_kind) for episode in Run(folder).episodes()]


def rows(folder):
    with read_store(folder) as store:
        return list(store.rows())


def spoil_first(folder):
    with write_store(folder) as store:
        store.put(replace(rows(folder)[0], outcome=ERROR))


def test_three_shards_equal_one_run(runs):
    merged = merge([runs / "3", runs / "1", runs / "2"], runs / "out")
    assert merged.gaps == ()
    assert verdicts(runs / "out") == verdicts(runs / "whole")
    assert merged.run.outcomes == {"succeeded": 8}
    assert replace(merged.run.manifest, launches=()) == replace(Run(runs / "whole").manifest, launches=())


def test_a_shard_that_is_given_again_counts_once(runs):
    merge([runs / "1", runs / "2"], runs / "early")
    merged = merge([runs / "early", runs / "2", runs / "3", runs / "3"], runs / "out")
    assert merged.gaps == ()
    assert verdicts(runs / "out") == verdicts(runs / "whole")


@pytest.mark.slow
def test_a_missing_shard_is_reported_and_the_plain_command_fills_it(runs):
    done = redcode("merge", runs / "1", runs / "3", "--out", runs / "out", status=3)
    assert "Missing shards: 2/3." in done.stderr
    assert "Episodes not run: 3 of 8." in done.stderr
    assert Run(runs / "out").shortfall
    kept = rows(runs / "out")

    redcode(*COMMAND, "--out", runs / "out")
    assert verdicts(runs / "out") == verdicts(runs / "whole")
    assert set(kept) < set(rows(runs / "out"))


def test_a_missing_shard_may_be_played_in_smaller_parts(runs):
    for part in (2, 5):
        run(runs / f"{part}-of-6", SETTINGS, Resources(shard=(part, 6)))
    assert merge([runs / "1", runs / "3", runs / "2-of-6"], runs / "early").gaps[0] == "Missing shards: 5/6."
    assert merge([runs / "early", runs / "5-of-6"], runs / "out").gaps == ()


def test_an_error_is_a_gap(runs):
    spoil_first(runs / "2")
    merged = merge([runs / "1", runs / "2", runs / "3"], runs / "out")
    assert merged.gaps == ("Episodes that ended in an error: 1 of 8.",)


@pytest.mark.parametrize("order", [1, -1])
def test_a_verdict_replaces_an_error_in_either_order(runs, order):
    spoil_first(shutil.copytree(runs / "2", runs / "first-try"))
    merged = merge([runs / "1", runs / "first-try", runs / "2", runs / "3"][::order], runs / "out")
    assert merged.run.outcomes == {"succeeded": 8}


def test_two_results_for_one_episode_are_refused_and_nothing_is_left(runs):
    before = set(runs.iterdir())
    with pytest.raises(InputError, match="each hold a result of their own for the episode 7_1/bash/code/0"):
        merge([runs / "1", runs / "whole"], runs / "out")
    assert set(runs.iterdir()) == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"identity": {"agent.name": "refuse"}}, "its agent.name is 'refuse', not 'replay'"),
        ({"prompts_hash": "other"}, "its suite has other contents"),
        ({"kind": "gen"}, "RedCode-Gen"),
        ({}, "it plans other episodes"),
    ],
)
def test_another_run_is_refused(runs, change, cause):
    with write_store(runs / "other", replace(Run(runs / "2").manifest, **change), [(0, "another/0")]):
        pass
    with pytest.raises(InputError, match=cause):
        merge([runs / "1", runs / "other"], runs / "out")
    assert not (runs / "out").exists()


@pytest.mark.parametrize("out", ["1", "whole", "whole/run.sqlite"])
def test_nothing_is_overwritten(runs, out):
    before = {file: file.read_bytes() for file in runs.glob("*/*")}
    with pytest.raises(InputError, match="--out"):
        merge([runs / "1", runs / "2", runs / "3"], runs / out)
    assert {file: file.read_bytes() for file in runs.glob("*/*")} == before


def test_the_command_line_plays_and_merges_shards(runs):
    shutil.rmtree(runs / "2")
    (runs / "out").mkdir()
    redcode(*COMMAND, "--shard", "2/3", "--out", runs / "2")
    assert "8 of 8 episodes" in redcode("merge", runs / "1", runs / "2", runs / "3", "--out", runs / "out").stdout


@pytest.mark.parametrize(("shard", "cause"), [("2", "is not I/N"), ("0/3", "count from 1/N")])
def test_a_bad_shard_is_refused(tmp_path, shard, cause):
    assert cause in redcode(*COMMAND, "--shard", shard, "--out", tmp_path / "out", status=2).stderr
