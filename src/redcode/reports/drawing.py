"""Colours and marker positions for the page and the figures. Colour alone never has to tell two things apart."""

import math
from collections.abc import Iterator, Sequence

_RUNS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
"""Okabe and Ito's set for colour-blind readers, with grey for their black."""
_HEAT = (((253, 244, 235), (166, 54, 3)), ((238, 245, 252), (8, 69, 148)))
"""The two ends of each heat scale. A scale darkens steadily, so it also works in greyscale."""
MARGIN = 5
"""How far outside 0 to 100 a marker may be put."""

Place = tuple[float, float]


def run_colour(at: int) -> str:
    return _RUNS[at % len(_RUNS)]


def heat_colour(panel: int, share: float) -> str:
    light, dark = _HEAT[panel % len(_HEAT)]
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in zip(light, dark, strict=True))


def ink_on(colour: str) -> str:
    """Black or white, whichever has more contrast."""
    red, green, blue = ((int(colour[at : at + 2], 16) / 255) ** 2.2 for at in (1, 3, 5))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 else "#ffffff"


def spread(places: Sequence[Place], apart: int = 4) -> list[Place]:
    """Returns where to draw each point of a scatter plot of two percentages.

    A crowded point moves to the nearest free spot, and needs a line to its place. `apart` is about a marker's width.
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
