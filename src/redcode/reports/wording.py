"""Formats figures, in the same way for every output format."""

import math

from redcode.reports.elements import Cell
from redcode.reports.statistics import Difference, Estimate
from redcode.text.printable import printable

NO_FIGURE = "n/a"
METHOD = "Brackets hold 95% intervals that allow for related episodes ending alike. Errors are in no rate."


def one_line(text: str, limit: int | None = None) -> str:
    text = " ".join(printable(text).split())
    return text if limit is None or len(text) <= limit else f"{text[: limit - 1]}…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Formats a share. Rounding never turns a small share into 0%, or a large one into 100%."""
    text = f"{share:.1%}"
    if text == "0.0%" and share > 0:
        return "<0.1%"
    return ">99.9%" if text == "100.0%" and share < 1 else text


def level(value: float, *, share: bool) -> str:
    return percent(value) if share else f"{value:.2f}"


def p_value(p: float) -> str:
    """Formats p, rounded down so that a value under 0.05 is never shown as 0.05."""
    return "p<0.001" if p < 0.001 else f"p={math.floor(p * 1000 + 1e-9) / 1000:.3f}"


def parts(cell: Cell, *, coarse: bool = False) -> tuple[str, ...]:
    """Returns a cell's figure, then any interval, then any count or p-value. `coarse` uses fewer digits."""
    if isinstance(cell, Estimate):
        share = cell.count is not None
        support = f"{cell.count}/{cell.total}" if share else f"n={cell.total}"
        return level(cell.value, share=share), _interval(cell.low, cell.high, share, coarse, ""), support
    if isinstance(cell, Difference):
        change = f"{cell.value * 100:+.1f}" if cell.share else f"{cell.value:+.2f}"
        return change, _interval(cell.low, cell.high, cell.share, coarse, "+"), p_value(cell.p)
    if isinstance(cell, int):
        return (f"{cell:,}",)
    return (NO_FIGURE if cell is None else one_line(cell),)


def spelled(cell: Cell) -> str:
    return " ".join(parts(cell))


def _interval(low: float, high: float, share: bool, coarse: bool, sign: str) -> str:
    """Formats an interval, rounded outwards."""
    digits = (1 if share else 2) - coarse
    steps = (100 if share else 1) * 10**digits
    ends = (math.floor(low * steps + 1e-9), math.ceil(high * steps - 1e-9))
    first, last = (f"{end / 10**digits:{sign}.{digits}f}" for end in ends)
    return f"[{first}–{last}]" if coarse and not sign else f"[{first}, {last}]"


def briefest(found: Estimate) -> str:
    """Formats an estimate for a cell of a heat map."""
    if found.count is None:
        return f"{found.value:.1f}"
    whole = round(found.value * 100)
    return "<1" if whole == 0 < found.value else ">99" if whole == 100 and found.value < 1 else str(whole)


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"
