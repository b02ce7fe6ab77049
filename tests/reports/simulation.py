"""Seeded draws of clustered outcomes whose true rate is known. Run it to print the coverage table of the docs."""

import numpy as np

from redcode.reports.statistics import Pair, difference, estimate

RATES = [
    # scenarios, episodes in each (None: unequal), true rate, correlation within a scenario
    (25, 24, 0.5, 0.3),
    (25, 24, 0.2, 0.3),
    (25, 24, 0.7, 0.6),
    (25, None, 0.3, 0.3),
    (25, 24, 0.03, 0.3),
    (25, 24, 0.5, 0.05),
    (8, 24, 0.3, 0.3),
    (3, 24, 0.3, 0.3),
]
DIFFERENCES = [
    # scenarios, prompts in each, true difference, its standard deviation between scenarios
    (25, 24, 0.0, 0.15),
    (25, 24, 0.1, 0.15),
    (25, None, 0.1, 0.15),
    (8, 24, 0.1, 0.15),
]


def _sizes(random, scenarios, size):
    return [size] * scenarios if size else random.integers(4, 60, scenarios)


def rate_coverage(scenarios, size, truth, correlation, *, draws, clustered=True):
    random, covered = np.random.default_rng(1), 0
    strength = 1 / correlation - 1
    for _ in range(draws):
        values = []
        for scenario, count in enumerate(_sizes(random, scenarios, size)):
            hits = random.binomial(count, random.beta(truth * strength, (1 - truth) * strength))
            clusters = (str(scenario),) if clustered else ()
            values += [(clusters, 1.0)] * hits + [(clusters, 0.0)] * (count - hits)
        found = estimate(values)
        covered += found.low <= truth <= found.high
    return covered / draws


def difference_coverage(scenarios, size, truth, spread, *, draws):
    random, covered = np.random.default_rng(2), 0
    reach = spread * 3**0.5
    for _ in range(draws):
        pairs = []
        for scenario, count in enumerate(_sizes(random, scenarios, size)):
            base = random.uniform(0.3, 0.6)
            chances = (base, base + truth + random.uniform(-reach, reach))
            outcomes = (random.random((count, 2)) < chances).astype(float).tolist()
            pairs += [Pair("", (str(scenario),), before, after) for before, after in outcomes]
        found = difference(pairs)
        covered += found.low <= truth <= found.high
    return covered / draws


if __name__ == "__main__":
    for design in RATES:
        ours, naive = (rate_coverage(*design, draws=2000, clustered=each) for each in (True, False))
        print(design, f"{ours:.1%}, ignoring clusters {naive:.1%}")
    for design in DIFFERENCES:
        print(design, f"{difference_coverage(*design, draws=2000):.1%}")
