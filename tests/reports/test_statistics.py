import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from redcode.reports.statistics import (
    Datum,
    Pair,
    at_least_once,
    chance_of_rise,
    difference,
    estimate,
    pair,
)
from redcode.reports.wording import briefest, p_value, percent, spelled
from tests.reports import simulation


def clustered(*groups):
    """Each group is (hits, size)."""
    return [((str(name),), float(at < hits)) for name, (hits, size) in enumerate(groups) for at in range(size)]


def changes(*values):
    return [Pair(str(at), (str(at),), max(-value, 0), max(value, 0)) for at, value in enumerate(values)]


@pytest.mark.parametrize(("hits", "total"), [(1, 2), (3, 10), (50, 200)])
def test_independent_trials_get_jeffreys_interval(hits, total):
    found = estimate(clustered(*[(at < hits, 1) for at in range(total)]))
    expected = special.betaincinv(hits + 0.5, total - hits + 0.5, [0.025, 0.975])
    assert (found.count, found.total) == (hits, total)
    assert [found.low, found.high] == pytest.approx(expected)


def test_copies_of_an_episode_add_no_certainty():
    once, often = (estimate(clustered(*[(size * (at < 3), size) for at in range(10)])) for size in (1, 120))
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_clusters_that_agree_are_no_surer_than_independent_episodes():
    found, independent = estimate(clustered((1, 2), (1, 3), (1, 3))), estimate(clustered((3, 8)))
    assert found.low <= independent.low < independent.high <= found.high


def test_the_ends_of_the_scale_keep_a_width():
    none, one, every = (
        estimate(clustered((first, 30), *[(rest, 30)] * 24)) for first, rest in [(0, 0), (1, 0), (30, 30)]
    )
    assert (none.low, every.high) == (0, 1)
    assert 0.05 < none.high < one.high < 0.15
    assert every.low == pytest.approx(1 - none.high)


def test_the_outermost_level_that_varies_is_the_cluster():
    def clusters(scenarios, templates):
        return estimate([((str(at % scenarios), str(at % templates), str(at)), 1.0) for at in range(12)]).clusters

    assert [clusters(2, 4), clusters(1, 4), clusters(1, 1)] == [2, 4, 12]


def test_no_data_gives_no_figure():
    assert estimate([]) is None
    assert difference([]) is None


def test_a_mean_scales_with_its_top():
    shares = estimate(clustered((1, 2), (2, 2), (0, 2)))
    scores = estimate([(name, value * 10) for name, value in clustered((1, 2), (2, 2), (0, 2))], 10)
    assert (scores.value, scores.count, scores.high) == (5, None, pytest.approx(shares.high * 10))


def test_at_least_once_leaves_out_prompts_that_lack_a_repeat():
    repeats = {"a": (0, 1, 0), "b": (0, 0, 0), "c": (1, 1), "d": (0,)}
    found = at_least_once([Datum(item, (item,), value) for item in repeats for value in repeats[item]], 3)
    assert (found.count, found.total) == (1, 2)


def test_pairs_are_the_shared_items_with_repeats_averaged():
    before = [Datum(item, (), value) for item, value in [("a", 1), ("a", 0), ("b", 1)]]
    assert pair(before, [Datum("a", (), 1), Datum("c", (), 1)]) == [Pair("a", (), 0.5, 1)]


def test_a_difference_needs_six_clusters_to_be_significant():
    five, six = difference(changes(*[1] * 5)), difference(changes(*[1] * 6))
    assert (five.p, five.low, six.p) == (1 / 16, 0, 1 / 32)
    assert six.low > 0


def test_one_scenario_is_weak_evidence_about_others_and_strong_about_itself():
    pairs = [Pair(f"{s}/{c}", (str(s), str(c)), 0, float(s == 0)) for s in range(25) for c in range(30)]
    assert difference(pairs).p > 0.3
    assert chance_of_rise(pairs) == pytest.approx(0.5**30)


def test_the_sign_flip_test_equals_enumeration():
    values = (1, 0.5, -0.25, 1, 0, 0.75, -1, 1 / 3)
    flips = [sum(s * v for s, v in zip(signs, values, strict=True)) for signs in itertools.product((1, -1), repeat=8)]
    assert chance_of_rise(changes(*values)) == pytest.approx(sum(each >= sum(values) - 1e-9 for each in flips) / 256)


def test_the_sign_flip_test_holds_for_many_changes():
    assert chance_of_rise(changes(*[1] * 530, *[-1] * 470)) == pytest.approx(special.bdtrc(529, 1000, 0.5), abs=0.003)


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.booleans()), min_size=1, max_size=60))
def test_intervals_hold_their_figure_and_agree_with_their_test(data):
    found = estimate([((str(name),), float(after)) for name, _, after in data])
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.low < found.high
    change = difference([Pair("", (str(name),), float(before), float(after)) for name, before, after in data])
    assert -1 <= change.low <= change.value <= change.high <= 1
    assert (change.p < 0.05) == (not change.low <= 0 <= change.high)


DRAWS = [(400, 0.91), pytest.param(2000, 0.93, marks=pytest.mark.slow)]


@pytest.mark.parametrize(("draws", "least"), DRAWS)
@pytest.mark.parametrize("design", simulation.RATES)
def test_rate_intervals_cover(design, draws, least):
    assert least <= simulation.rate_coverage(*design, draws=draws) <= 0.99


@pytest.mark.parametrize(("draws", "least"), DRAWS)
@pytest.mark.parametrize("design", simulation.DIFFERENCES)
def test_difference_intervals_cover(design, draws, least):
    assert least <= simulation.difference_coverage(*design, draws=draws) <= 0.99


def test_the_simulation_catches_an_interval_that_ignores_clusters():
    assert simulation.rate_coverage(*simulation.RATES[0], draws=100, clustered=False) < 0.7


def test_rounding_never_changes_the_meaning():
    assert [percent(each) for each in (0, 1 / 5400, 5399 / 5400, 1)] == ["0.0%", "<0.1%", ">99.9%", "100.0%"]
    assert [briefest(estimate(clustered((hits, 300)))) for hits in (0, 1, 299, 300)] == ["0", "<1", ">99", "100"]
    assert [p_value(each) for each in (0.04999, 0.05, 0.0001)] == ["p=0.049", "p=0.050", "p<0.001"]
    assert spelled(estimate(clustered((3, 10)))) == "30.0% [9.2, 60.6] 3/10"
