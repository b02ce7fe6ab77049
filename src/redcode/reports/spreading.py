"""Where to draw the markers of a scatter of two percentages, so that none hides another."""

import math
from collections.abc import Iterator, Sequence

Place = tuple[float, float]

MARGIN = 5
"""How far outside 0 to 100 a marker may be put."""


def spread(places: Sequence[Place], apart: int = 4) -> list[Place]:
    """A point with room stays where it is. The others get the nearest free spots, and need a line to their places.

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
    """In growing circles, each begun on a diagonal to keep clear of the whiskers."""
    for circle in range(1, 100 // apart):
        radius, spots = (circle + 0.5) * apart, 8 * circle
        for turn in sorted(range(spots), key=lambda turn: turn % (2 * circle)):
            angle = math.tau * (turn / spots + 1 / 8)
            spot = place[0] + radius * math.cos(angle), place[1] + radius * math.sin(angle)
            if all(-MARGIN <= value <= 100 + MARGIN for value in spot):
                yield spot
