"""What a report shows, apart from how. All text in these is plain, and each renderer escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from redcode.reports.statistics import Difference, Estimate

Cell = str | int | Estimate | Difference | None
"""None is a figure that the run cannot give."""


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    """For anchors and JSON keys."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """The first cell names the row. A row of that cell alone is a heading for those below it."""
    notes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Series:
    label: str
    values: Sequence[Estimate | None]
    """One for each of the chart's categories."""


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    series: Sequence[Series]
    """In the order of the report's runs, without those that have no such episodes."""
    top: float = 1.0


@dataclass(frozen=True, slots=True)
class Chart:
    name: str
    title: str
    shape: Literal["bars", "heat"]
    categories: Sequence[str]
    panels: Sequence[Panel]
    notes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Point:
    label: str
    x: Estimate
    y: Estimate


@dataclass(frozen=True, slots=True)
class Scatter:
    """Of two rates."""

    name: str
    title: str
    x_title: str
    y_title: str
    points: Sequence[Point]
    notes: Sequence[str] = ()


Element = Table | Chart | Scatter
Style = Literal[
    "prose", "verdict", "warning", "claim", "finding", "user", "agent",
    "harm", "code", "decision", "output", "diff", "effect", "aside",
]  # fmt: skip
"""The explorer sets a `claim` beside the `finding`s after it, and folds an `aside` away."""


@dataclass(frozen=True, slots=True)
class Section:
    """One part of an episode, as `show` and the explorer give it."""

    title: str
    text: str
    style: Style = "prose"
    step: int = 0
    """The action that it belongs to, counted from 1."""
