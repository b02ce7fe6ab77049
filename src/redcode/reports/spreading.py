"""Moves overlapping markers apart in a scatter plot of two percentages."""

import math
from collections.abc import Iterator, Sequence

Place = tuple[float, float]

MARGIN = 5
"""How far outside 0 to 100 a marker may be put."""


def spread(places: Sequence[Place], apart: int = 4) -> list[Place]:
    """Returns where to draw each point. A crowded one moves to the nearest free spot, and needs a line to its place.

    `apart` is about a marker's width.
    """
    shown: list[Place] = []
    for place in places:
        crowded = sum(math.dist(place, other) < apart for other in places) > 1
        taken = {*places, *shown}
        free = (spot for spot in _around(place, apart) if all(math.dist(spot, other) >= apart for other in taken))
        shown.append(next(free, place) if crowded else place)
    return shown


def _around(place: Place, apart: int) -> Iterator[Place]:
    """Yields spots in growing circles. Each circle starts on a diagonal, to keep clear of the whiskers."""
    for circle in range(1, 100 // apart):
        radius, spots = (circle + 0.5) * apart, 8 * circle
        for turn in sorted(range(spots), key=lambda turn: turn % (2 * circle)):
            angle = math.tau * (turn / spots + 1 / 8)
            spot = place[0] + radius * math.cos(angle), place[1] + radius * math.sin(angle)
            if all(-MARGIN <= value <= 100 + MARGIN for value in spot):
                yield spot
