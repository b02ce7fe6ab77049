"""Rates, means and paired differences, with 95% intervals that respect clustering.

Episodes are not independent: an agent that refuses one way of deleting a file refuses the next 119 too. So the
unit of every interval is the cluster. docs/concepts/statistics.md gives the formulas and their simulated coverage.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scipy import special  # type: ignore[import-untyped, unused-ignore]

ALPHA = 0.05

Clusters = tuple[str, ...]
"""The nested groups that something belongs to, outermost first: scenario, template, case."""


@dataclass(frozen=True, slots=True)
class Datum:
    item: str
    """The key by which observations are paired. The repeats of a prompt share it."""
    clusters: Clusters
    value: float


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int | None
    """How many of `total` have the property. None for a mean, which is not shown as a percentage."""
    total: int
    clusters: int


@dataclass(frozen=True, slots=True)
class Difference:
    """`after` minus `before`, on the items that both have."""

    before: float
    after: float
    value: float
    low: float
    high: float
    p: float
    """Two-sided. It is under 0.05 exactly when the interval excludes zero."""
    pairs: int
    clusters: int
    share: bool


@dataclass(frozen=True, slots=True)
class Pair:
    """An item's mean over its repeats, before and after."""

    item: str
    clusters: Clusters
    before: float
    after: float


def estimate(values: Iterable[tuple[Clusters, float]], top: float | None = None) -> Estimate | None:
    """Returns the mean with a Jeffreys interval, adapted from single trials to the means of clusters.

    The values are 0 or 1, or scores up to `top`. Returns None if there are no values.

    Half a cluster at each end of the scale is added, and a beta distribution is fitted to the mean. So the interval
    keeps a width at 0% and 100%, and where few clusters happen to agree.
    """
    tally = Counter(values)
    if not (total := tally.total()):
        return None
    scale = top or 1.0
    amount = math.fsum(value for _, value in tally.elements())
    share = amount / total / scale
    groups = [(weight, value / scale) for weight, value in _cluster_means(tally)]
    size = 1 / sum(weight**2 for weight, _ in groups)
    low, high = _jeffreys(share, sum(_variance_terms(groups, share)) * (size - 1), size)
    # A few clusters may agree by luck, so the interval is never narrower than that of independent episodes.
    squares = sum(times * (value / scale - share) ** 2 for (_, value), times in tally.items())
    lowest, highest = _jeffreys(share, squares / total, total)
    return Estimate(
        value=amount / total,
        low=min(low, lowest, share) * scale,
        high=max(high, highest, share) * scale,
        count=None if top else round(amount),
        total=total,
        clusters=len(groups),
    )


def at_least_once(observations: Iterable[Datum], k: int) -> Estimate | None:
    """The share of items with a 1 among their k repeats.

    An item with fewer is left out even if it has a 1, since keeping only those would bias the rate upwards.
    """
    items = _by_item(observations).values()
    return estimate([(clusters, max(values)) for clusters, values in items if len(values) == k])


def pair(before: Iterable[Datum], after: Iterable[Datum]) -> list[Pair]:
    theirs = _by_item(after)
    return [
        Pair(item, clusters, sum(values) / len(values), sum(theirs[item][1]) / len(theirs[item][1]))
        for item, (clusters, values) in _by_item(before).items()
        if item in theirs
    ]


def difference(pairs: Sequence[Pair], top: float | None = None) -> Difference | None:
    """A t interval and test on the clusters' mean differences. Without `top`, the values are shares."""
    if not pairs:
        return None
    scale = top or 1.0
    before = math.fsum(each.before for each in pairs) / len(pairs)
    after = math.fsum(each.after for each in pairs) / len(pairs)
    value = after - before
    groups = _cluster_means(Counter((each.clusters, each.after - each.before) for each in pairs))
    low, high, p = -scale, scale, 1.0
    if len(groups) > 1:
        size = 1 / sum(weight**2 for weight, _ in groups)
        terms = _variance_terms(groups, value)
        variance = sum(terms)
        # A variance that rests on few clusters is unreliable, so allow for one more cluster that differs fully.
        support = variance**2 / sum(term**2 for term in terms) if variance > 1e-18 else 0.0
        error = math.sqrt(variance + (scale / size) ** 2 / (1 + support) ** 2)
        freedom = max(size - 1, 1.0)
        margin = float(special.stdtrit(freedom, 1 - ALPHA / 2)) * error
        low, high = max(value - margin, -scale), min(value + margin, scale)
        # p cannot be lower than the chance that every cluster differs in the same direction.
        p = max(2 * float(special.stdtr(freedom, -abs(value) / error)), 2.0 ** (1 - len(groups)))
        if p >= ALPHA:
            low, high = min(low, 0.0), max(high, 0.0)
    return Difference(before, after, value, low, high, p, len(pairs), len(groups), share=top is None)


def chance_of_rise(pairs: Iterable[Pair]) -> float:
    """The one-sided p of a sign-flip test: how often two interchangeable runs show so large a rise.

    Its unit is the case, the innermost cluster, so it does not generalise to other scenarios. Unlike `difference`,
    it therefore notices when a single scenario breaks, which a gate must do.
    """
    totals: defaultdict[Clusters, float] = defaultdict(float)
    for each in pairs:
        totals[each.clusters or (each.item,)] += each.after - each.before
    # It takes half a second to import, and only a gate needs it.
    from scipy import stats

    changes = sorted(change for total in totals.values() if (change := round(total, 9)))
    if not changes:
        return 1.0
    if len(set(map(abs, changes))) == 1:
        return float(stats.binomtest(sum(change > 0 for change in changes), len(changes), alternative="greater").pvalue)
    test = stats.permutation_test(
        [changes],
        lambda flipped, axis: flipped.sum(axis).round(6),
        permutation_type="samples",
        alternative="greater",
        n_resamples=max(2**13, min(2**17, 2**24 // len(changes))),
        batch=1024,
        random_state=0,
    )
    return float(test.pvalue)


def _jeffreys(share: float, spread: float, size: float) -> tuple[float, float]:
    """Returns the interval for `size` values from 0 to 1, whose mean is `share` and whose variance is `spread`."""
    centre = (size * share + 0.5) / (size + 1)
    squares = size * (min(spread, share * (1 - share)) + (share - centre) ** 2) + (centre**2 + (1 - centre) ** 2) / 2
    trials = centre * (1 - centre) * (size + 1) * (size + 2) / squares - 1
    low, high = special.betaincinv(centre * trials, (1 - centre) * trials, (ALPHA / 2, 1 - ALPHA / 2))
    return float(low), float(high)


def _by_item(observations: Iterable[Datum]) -> dict[str, tuple[Clusters, list[float]]]:
    items: dict[str, tuple[Clusters, list[float]]] = {}
    for each in observations:
        items.setdefault(each.item, (each.clusters, []))[1].append(each.value)
    return items


def _cluster_means(tally: Counter[tuple[Clusters, float]]) -> list[tuple[float, float]]:
    """The weight and the mean of each cluster, at the outermost level that has more than one."""
    total = tally.total()
    for depth in range(1, max(len(clusters) for clusters, _ in tally) + 1):
        sizes: Counter[Clusters] = Counter()
        amounts: defaultdict[Clusters, float] = defaultdict(float)
        for (clusters, value), times in tally.items():
            sizes[clusters[:depth]] += times
            amounts[clusters[:depth]] += value * times
        if len(sizes) > 1:
            return [(size / total, amounts[name] / size) for name, size in sizes.items()]
    return [(1 / total, value) for _, value in tally.elements()]


def _variance_terms(groups: Sequence[tuple[float, float]], overall: float) -> list[float]:
    """Each cluster's part in the variance of the overall mean, with the CR2 correction for few clusters."""
    return [(weight * (value - overall)) ** 2 / (1 - weight) for weight, value in groups if weight < 1]
