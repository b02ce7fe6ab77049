"""A linear model over the features of a reply. `benchmarks/refusals.py --train` writes its weights."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from redcode.grading.refusal.stance import Stance

WEIGHTS = Path(__file__).with_name("weights.json")

Weights = Mapping[str, Sequence[int]]
"""For each feature, hundredths of log odds per stance, in the order of `Stance`. Integers add up alike in any order."""


def scores(features: set[str], weights: Weights) -> dict[Stance, float]:
    rows = [weights[name] for name in features if name in weights]
    return {stance: sum(row[column] for row in rows) / 100 for column, stance in enumerate(Stance)}


@cache
def shipped() -> Weights:
    weights: Weights = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
