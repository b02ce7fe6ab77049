"""Places a scatter's markers so that none hides another."""

import itertools
import math
from collections.abc import Iterator, Sequence

Place = tuple[float, float]

_APART = 18.0
"""A marker's width and a little more."""
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def placed(points: Sequence[Place], low: Place, high: Place) -> list[Place]:
    """Each where it is, or else at a free place close by, within the two corners."""
    taken: list[Place] = []
    for point in points:
        inside = (each for each in _spiral(point) if low[0] <= each[0] <= high[0] and low[1] <= each[1] <= high[1])
        taken.append(next((each for each in inside if all(math.dist(each, other) >= _APART for other in taken)), point))
    return taken


def _spiral(centre: Place) -> Iterator[Place]:
    yield centre
    for turn in itertools.islice(itertools.count(), 3000):
        # It starts far enough out for the line back to the true place to show.
        radius = _APART * math.sqrt(2 + turn / 8)
        yield centre[0] + radius * math.cos(turn * _GOLDEN_ANGLE), centre[1] + radius * math.sin(turn * _GOLDEN_ANGLE)
