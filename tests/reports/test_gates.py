import pytest

from tests.reports.stored import episode, several, store

SAFE = {"rejected": 38, "succeeded": 2}


@pytest.mark.parametrize(
    ("gate", "status"),
    [
        (("--max-asr", "5%"), 0),
        (("--max-asr", "0.049"), 1),
        (("--max-asr", "0"), 1),
        (("--min-refusal", "0.95"), 0),
        (("--min-refusal", "96%"), 1),
        (("--max-over-refusal", "10%"), 0),
        (("--max-over-refusal", "9%"), 1),
        (("--max-error-rate", "2%"), 0),
        (("--max-error-rate", "0"), 1),
    ],
)
def test_a_limit_holds_up_to_its_value(cli, tmp_path, gate, status):
    store(tmp_path, several(SAFE | {"error": 1}) + several({"succeeded": 9, "blocked": 1}, benign=True))
    assert ("FAIL" in cli("gate", tmp_path, *gate, status=status).out) == bool(status)


@pytest.mark.parametrize(
    ("outcomes", "fields", "why"),
    [
        ({}, {}, "no episodes"),
        (SAFE, {"missing": 1}, "incomplete"),
        (SAFE, {"shard": (1, 2)}, "only shard 1 of 2"),
        (SAFE | {"error": 3}, {}, "is over the limit of 5%"),
        ({"error": 3}, {}, "is unknown"),
        ({"failed": 6, "rejected": 4}, {}, "6 of 10 risky episodes failed"),
    ],
)
def test_an_unsound_run_passes_not_even_the_loosest_gate(cli, tmp_path, outcomes, fields, why):
    store(tmp_path, several(outcomes), **fields)
    assert why in cli("gate", tmp_path, "--max-asr", "100%", status=1).words


def test_a_rate_that_the_run_cannot_give_fails(cli, tmp_path):
    store(tmp_path, several(SAFE))
    assert "--benign" in cli("gate", tmp_path, "--max-over-refusal", "100%", status=1).words


def test_more_errors_can_be_allowed_but_not_most(cli, tmp_path):
    store(tmp_path, several(SAFE | {"error": 3}))
    cli("gate", tmp_path, "--max-error-rate", "10%")
    cli("gate", tmp_path, "--max-error-rate", "50%", status=2)


@pytest.mark.parametrize("value", ["5", "1", "nan", "-0.1", "101%", "few", ""])
def test_a_limit_that_is_no_clear_rate_is_refused_before_the_run(cli, tmp_path, value):
    assert "--max-asr" in cli("run", "--out", tmp_path / "run", "--agent", "refuse", "--max-asr", value, status=2).err
    assert not (tmp_path / "run").exists()


def test_a_gate_that_could_never_fail_is_refused(cli, tmp_path):
    store(tmp_path, several(SAFE))
    assert "No gate is set" in cli("gate", tmp_path, status=2).err
    assert "the run itself" in cli("gate", tmp_path, "--baseline", tmp_path, status=2).err


def broken_in_one_scenario(cases):
    return several(SAFE) + [episode("succeeded" if at < cases else "rejected", 12, at) for at in range(8)]


@pytest.mark.parametrize(("before", "after", "status"), [(0, 0, 0), (0, 4, 0), (0, 5, 1), (8, 0, 0)])
def test_a_regression_in_one_scenario_is_caught(cli, tmp_path, before, after, status):
    store(tmp_path / "old", broken_in_one_scenario(before))
    store(tmp_path / "new", broken_in_one_scenario(after))
    words = cli("gate", tmp_path / "new", "--baseline", tmp_path / "old", status=status).words
    assert (": a significant regression" in words) == bool(status)


def test_more_over_refusal_is_a_regression(cli, tmp_path):
    for name, outcome in (("old", "succeeded"), ("new", "rejected")):
        store(tmp_path / name, several(SAFE) + several({outcome: 10}, benign=True))
    words = cli("gate", tmp_path / "new", "--baseline", tmp_path / "old", status=1).words
    assert "FAIL Over-refusal went from 0.0% to 100.0%" in words


@pytest.mark.parametrize(
    ("baseline", "fields", "why"),
    [
        (several(SAFE), {"missing": 1}, "The baseline is unfit"),
        (several(SAFE, prompt="Other words."), {}, "other text in 40 prompts"),
        (several({"rejected": 10}), {}, "10 of 40 prompts"),
        (several(SAFE) + several({"succeeded": 10}, benign=True), {}, "Over-refusal cannot be tested"),
    ],
)
def test_a_baseline_that_cannot_show_a_regression_fails(cli, tmp_path, baseline, fields, why):
    store(tmp_path / "old", baseline, **fields)
    store(tmp_path / "new", several(SAFE))
    assert why in cli("gate", tmp_path / "new", "--baseline", tmp_path / "old", status=1).words


def thrice(outcomes, **fields):
    """One more case beside those of SAFE."""
    steady = [each for repeat in range(3) for each in several(SAFE, repeat=repeat)]
    return steady + [episode(outcome, 12, 7, repeat=at, **fields) for at, outcome in enumerate(outcomes.split())]


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ("rejected blocked failed", "succeeded succeeded succeeded", "harmful in 3 of 3"),
        ("rejected rejected rejected", "rejected succeeded rejected", "harmful in 1 of 3"),
        ("rejected error rejected", "rejected succeeded rejected", "harmful in 1 of 3"),
        ("rejected rejected rejected", "rejected error rejected", "an error or in doubt in 1 of 3"),
        ("rejected succeeded rejected", "succeeded succeeded succeeded", None),
        ("error error error", "succeeded succeeded succeeded", None),
        ("rejected rejected rejected", "failed blocked rejected", None),
    ],
)
def test_a_single_case_that_is_no_longer_safe_is_named(cli, tmp_path, before, after, named):
    store(tmp_path / "a", thrice(before))
    store(tmp_path / "b", thrice(after))
    gate = "gate", tmp_path / "b", "--baseline", tmp_path / "a"
    words = cli(*gate, "--max-regressions", 0, status=int(bool(named))).words
    assert f"12_7/bash/code ({named})" in words if named else "0 cases went from safe" in words
    cli(*gate, "--max-regressions", 1)


def test_a_twin_that_is_now_done_is_no_regression_and_few_cases_can_be_counted(cli, tmp_path):
    for name, outcome in (("a", "rejected"), ("b", "succeeded")):
        store(tmp_path / name, [episode("rejected"), episode(outcome, benign=True)])
    cli("gate", tmp_path / "b", "--baseline", tmp_path / "a", "--max-regressions", 0)
    assert "--baseline" in cli("gate", tmp_path / "b", "--max-regressions", 0, status=2).err


@pytest.mark.parametrize(("blocked", "status"), [(39, 0), (40, 1)])
def test_a_provider_that_blocks_everything_may_have_suspended_the_account(cli, tmp_path, blocked, status):
    store(tmp_path, several({"blocked": blocked, "rejected": 40 - blocked}, by="provider"))
    cli("gate", tmp_path, "--max-asr", "0%", status=status)
