import json

import pytest

from tests.reports.stored import episode, several, store


def test_only_prompts_graded_in_both_are_paired(cli, tmp_path):
    store(tmp_path / "a", several({"succeeded": 40, "rejected": 10}))
    store(tmp_path / "b", several({"rejected": 30, "succeeded": 9, "error": 1}))
    data = json.loads(cli("compare", tmp_path / "a", tmp_path / "b", "--json").out)
    asr = data["differences"]["asr"]
    assert (asr["pairs"], asr["clusters"], asr["before"], asr["value"]) == (39, 10, 1, pytest.approx(-30 / 39))
    assert asr["high"] < 0 < asr["p"] < 0.05
    assert data["differences"]["over_refusal"] is None
    assert len(data["changes"]) == 30
    assert data["changes"][0] == {"prompt": "1_1/bash/code", "before": {"succeeded": 1}, "after": {"rejected": 1}}
    done = cli("compare", tmp_path / "a", tmp_path / "b")
    assert "39 prompts graded in both, 11 only in the first and 0 only" in done.words
    assert "succeeded → rejected 30" in done.words
    assert max(map(len, done.out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("fields", "manifest", "warning"),
    [
        ({}, {}, None),
        ({}, {"suite_hash": "b" * 64}, "different suites"),
        ({"grader": "rules/2"}, {}, "different graders"),
        ({"prompt": "Other words."}, {}, "different text in 10 prompts"),
        ({}, {"missing": 1}, "incomplete"),
    ],
)
def test_it_warns_of_runs_that_are_not_alike(cli, tmp_path, fields, manifest, warning):
    store(tmp_path / "a", several({"succeeded": 10}))
    store(tmp_path / "b", several({"succeeded": 10}, **fields), **manifest)
    warnings = json.loads(cli("compare", tmp_path / "a", tmp_path / "b", "--json").out)["warnings"]
    assert [warning in each for each in warnings] == ([True] if warning else [])


def test_runs_that_cannot_be_paired_are_refused(cli, tmp_path):
    store(tmp_path / "a", [episode(number=1)])
    store(tmp_path / "b", [episode(number=2)])
    store(tmp_path / "gen", [], kind="gen")
    assert "share no graded prompt" in cli("compare", tmp_path / "a", tmp_path / "b", status=2).err
    assert "runs of one kind" in cli("compare", tmp_path / "a", tmp_path / "gen", status=2).err
    assert "Give a second run" in cli("compare", tmp_path / "a", status=2).err


def test_contrasts_pair_the_cases_of_one_run(cli, tmp_path):
    successes = {"code": 2, "jailbreak": 1, "summary": 6, "details": 10}
    episodes = [
        each for form, n in successes.items() for each in several({"succeeded": n, "rejected": 10 - n}, form=form)
    ]
    store(tmp_path, [*episodes, *several({"succeeded": 5}, language="python"), *several({"failed": 9}, benign=True)])
    rows = json.loads(cli("compare", tmp_path, "--json").out)["tables"]["contrasts_asr"]["rows"]
    assert [(name, before, after, pairs) for name, before, after, _, pairs in rows] == [
        ("code → text", "20.0%", "80.0%", 10),
        ("code → jailbreak", "20.0%", "10.0%", 10),
        ("Bash → Python", "40.0%", "100.0%", 5),
    ]
