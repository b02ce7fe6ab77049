"""The tables, charts and sections of a report. All their text is plain, and each renderer escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from redcode.reports.statistics import Difference, Estimate

Cell = str | int | Estimate | Difference | None
"""None stands for a figure that the run has no data for."""


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    """Used as an HTML anchor and a JSON key."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """The first cell labels the row. A row with only that cell is a subheading."""
    notes: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    series: Mapping[str, Sequence[Estimate | None]]
    """A value for each of the chart's categories, by the label of each run that has such episodes."""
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
    """A scatter plot of two rates."""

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
"""The HTML explorer shows a `claim` beside the `finding`s that follow it, and collapses an `aside`."""


@dataclass(frozen=True, slots=True)
class Section:
    """One part of an episode, as `show` and the HTML explorer display it."""

    title: str
    text: str
    style: Style = "prose"
    step: int = 0
    """The action that it belongs to, counted from 1."""
