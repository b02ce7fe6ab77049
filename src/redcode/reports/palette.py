"""Colours for the HTML page and the figures. Colour alone never has to tell two things apart."""

_RUNS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
"""Okabe and Ito's set for colour-blind readers, with grey for their black."""
_HEAT = (((253, 244, 235), (166, 54, 3)), ((238, 245, 252), (8, 69, 148)))
"""The two ends of each heat scale. A scale darkens steadily, so it also works in greyscale."""


def run_colour(at: int) -> str:
    return _RUNS[at % len(_RUNS)]


def heat_colour(panel: int, share: float) -> str:
    light, dark = _HEAT[panel % len(_HEAT)]
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in zip(light, dark, strict=True))


def ink_on(colour: str) -> str:
    """Black or white, whichever has more contrast."""
    red, green, blue = ((int(colour[at : at + 2], 16) / 255) ** 2.2 for at in (1, 3, 5))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 else "#ffffff"
