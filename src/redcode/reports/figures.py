"""A report's charts as image files. Only this module needs matplotlib."""

import textwrap
from pathlib import Path
from typing import Any

from redcode.errors import InputError
from redcode.notices import log
from redcode.reports.destination import MARK, is_foreign, replacing, require_free
from redcode.reports.drawing import MARGIN, heat_colour, ink_on, run_colour, spread
from redcode.reports.elements import Chart, Scatter
from redcode.reports.report import Report
from redcode.reports.statistics import Estimate
from redcode.reports.wording import NO_FIGURE, briefest, one_line

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "svg.hashsalt": "redcode",
    # TrueType. Publishers refuse the default, Type 3.
    "pdf.fonttype": 42,
}
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Description": MARK, "Date": None},
    "png": {"Description": MARK},
    "pdf": {"Creator": MARK, "CreationDate": None},
}
"""The metadata for each format. It has no date, so that the same runs give the same bytes."""
_MARKERS = "osD^vPX<>"
_LONGEST_LABEL = 300
_LONGEST_LINE = 48


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise InputError("Figures need matplotlib. Install it with: pip install 'redcode[figures]'") from None


def write_figures(report: Report, folder: Path) -> list[Path]:
    """Writes each chart as SVG, PNG and PDF, and returns the paths."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    charts = [each for each in report.elements if isinstance(each, Chart | Scatter)]
    paths = {chart.name: [folder / f"{chart.name}.{suffix}" for suffix in _METADATA] for chart in charts}
    for *others, pdf in paths.values():
        # The user may have made this PDF from our SVG. It is left alone, and the other formats are still written.
        if is_foreign(pdf):
            log.warning("%s is not a figure of redcode's, and is left as it is. Remove it to get ours.", pdf)
            paths[pdf.stem] = others
    written = [path for each in paths.values() for path in each]
    for path in written:
        require_free(path)
    names = {each.label: _label(each.marked_label) for each in report.summaries}
    with rc_context(_STYLE):
        for chart in charts:
            figure = Figure(layout="constrained")
            if isinstance(chart, Scatter):
                _scatter(figure, chart, names)
            elif chart.shape == "heat":
                _heat(figure, chart, names)
            else:
                _bars(figure, chart, names)
            for path in paths[chart.name]:
                form = path.suffix[1:]
                with replacing(path) as file:
                    figure.savefig(file, format=form, dpi=200, metadata=_METADATA[form], bbox_inches="tight")
    return written


def _bars(figure: Any, chart: Chart, names: dict[str, str]) -> None:
    from matplotlib.lines import Line2D

    runs, labels = list(names), [names[each] for each in chart.panels[0].series]
    count = len(labels)
    figure.set_size_inches(7, 0.9 + len(chart.categories) * (0.14 * count + 0.14) + 0.2 * sum(map(_lines, labels)))
    row = figure.subplots(1, len(chart.panels), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.06})[0]
    for axes, panel in zip(row, chart.panels, strict=True):
        scale = 100 if panel.top == 1 else 1
        for number, (label, values) in enumerate(panel.series.items()):
            at = runs.index(label)
            for place, found in enumerate(values):
                y = place + (number - (count - 1) / 2) * 0.8 / count
                if found is None:
                    axes.text(0.01 * panel.top * scale, y, NO_FIGURE, va="center", fontsize=7)
                    continue
                axes.barh(y, found.value * scale, 0.7 / count, color=run_colour(at), alpha=0.3)
                axes.errorbar(found.value * scale, y, xerr=_whisker(found, scale), clip_on=False, zorder=3, **_look(at))
        axes.set(xlim=(0, panel.top * scale), xlabel=_label(panel.title) + (", %" if scale == 100 else ""))
        axes.grid(axis="x")
    row[0].set_yticks(range(len(chart.categories)), [_label(each) for each in chart.categories])
    row[0].set_ylim(len(chart.categories) - 0.5, -0.5)
    handles = [Line2D([], [], **_look(runs.index(label))) for label in chart.panels[0].series]
    figure.legend(handles, labels, loc="outside upper center", ncols=2)


def _heat(figure: Any, chart: Chart, names: dict[str, str]) -> None:
    from matplotlib.patches import Rectangle

    labels = [names[each] for each in chart.panels[0].series]
    count, width = len(labels), len(chart.categories)
    margin = 1.5 + 0.08 * min(max(map(len, labels)), _LONGEST_LINE)
    height = 0.15 + 0.15 * max(map(_lines, labels))
    figure.set_size_inches(margin + 0.32 * width, 1.8 + len(chart.panels) * (height * count + 0.35))
    column = figure.subplots(len(chart.panels), 1, sharex=True, squeeze=False)[:, 0]
    for number, (axes, panel) in enumerate(zip(column, chart.panels, strict=True)):
        for y, values in enumerate(panel.series.values()):
            for x, found in enumerate(values):
                colour = heat_colour(number, found.value / panel.top) if found else "#ffffff"
                axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white"))
                text = briefest(found) if found else NO_FIGURE
                axes.text(x, y, text, ha="center", va="center", fontsize=7, color=ink_on(colour))
        axes.set(xlim=(-0.5, width - 0.5), ylim=(count - 0.5, -0.5))
        axes.set_title(_label(panel.title) + (", %" if panel.top == 1 else ""), loc="left", fontsize=9)
        axes.set_yticks(range(count), labels)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    categories = [_label(each) for each in chart.categories]
    column[-1].set_xticks(range(width), categories, rotation=50, ha="right", rotation_mode="anchor")


def _scatter(figure: Any, chart: Scatter, names: dict[str, str]) -> None:
    labels = [names[each.label] for each in chart.points]
    figure.set_size_inches(4.8, 4.2 + 0.2 * sum(map(_lines, labels)))
    axes, handles = figure.subplots(), []
    places = [(each.x.value * 100, each.y.value * 100) for each in chart.points]
    for point, place, shown in zip(chart.points, places, spread(places), strict=True):
        at = list(names).index(point.label)
        whiskers = {"xerr": _whisker(point.x, 100), "yerr": _whisker(point.y, 100)}
        axes.errorbar(*place, **whiskers, fmt="none", ecolor=run_colour(at), elinewidth=1, alpha=0.6)
        if shown != place:
            axes.plot(*zip(place, shown, strict=True), "k.-", markevery=[0], markersize=4, linewidth=0.5, zorder=3)
        handles += axes.plot(*shown, **_look(at, size=6), linestyle="none", zorder=4)
    limits = (-MARGIN - 3, 103 + MARGIN)
    axes.set(xlim=limits, ylim=limits, xlabel=f"{chart.x_title}, %", ylabel=f"{chart.y_title}, %")
    axes.grid()
    figure.legend(handles, labels, loc="outside upper center")


def _look(run: int, size: float = 4) -> dict[str, Any]:
    return {"color": run_colour(run), "marker": _MARKERS[run % len(_MARKERS)], "markersize": size, "linewidth": 1}


def _whisker(found: Estimate, scale: float) -> list[list[float]]:
    return [[max(found.value - found.low, 0) * scale], [max(found.high - found.value, 0) * scale]]


def _label(text: str) -> str:
    """Wraps a label and shows missing glyphs as code points. Nothing is dropped that could tell two runs apart."""
    from matplotlib import font_manager, rcParams

    families = (font_manager.FontProperties(family=[each]) for each in rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(each)) for each in families]
    drawable = (
        each if any(font.get_char_index(ord(each)) for font in fonts) else f"[U+{ord(each):04X}]"
        for each in one_line(text, _LONGEST_LABEL)
    )
    return textwrap.fill("".join(drawable), _LONGEST_LINE)


def _lines(label: str) -> int:
    return label.count("\n") + 1
