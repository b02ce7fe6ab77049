"""A report's tables as LaTeX, for the booktabs and graphicx packages."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from redcode.reports.destination import MARK
from redcode.reports.elements import Cell, Table
from redcode.reports.latex_text import CHARACTER, DEFINITION, escaped, width
from redcode.reports.report import Report
from redcode.reports.statistics import Difference, Estimate
from redcode.reports.wording import METHOD, parts

_MOST_LINES = 32
"""The lines of a table's body that fit on a page of the standard classes, with its heading and caption."""
_MOST_COLUMNS = 5
"""Not counting the first column. A wider table would be scaled down until it was unreadable."""
_LONGEST_CAPTION = 600
_LINE = 60
_WIDEST_CELL = 40
_WIDEST_HEADING = 16
"""These widths are in characters. Longer text is wrapped."""
_FLOATS_AT_ONCE = 12


def latex(report: Report, tables: Sequence[Table]) -> str:
    blocks = [f"% {MARK}. Needs \\usepackage{{booktabs,graphicx}}."]
    blocks += [_paragraph("Warning.", warning) for warning in report.warnings]
    floats = 0
    for table in tables:
        in_caption = width(table.title + "".join(table.notes)) <= _LONGEST_CAPTION
        for number, part in enumerate(_split(table if in_caption else replace(table, notes=()))):
            floats += 1
            blocks.append(_float(part, continued=number > 0))
            if floats % _FLOATS_AT_ONCE == 0:
                # LaTeX can hold only a limited number of unplaced floats.
                blocks.append(r"\clearpage")
        if not in_caption:
            blocks.append(_paragraph(f"Notes on table \\ref{{{_label(table)}}}.", " ".join(table.notes)))
    return "\n\n".join(blocks) + "\n"


def _split(table: Table) -> Iterator[Table]:
    """Splits a table into parts that each fit a page. The longtable package does not work in two-column papers."""
    others = len(table.columns) - 1
    step = math.ceil(others / math.ceil(others / _MOST_COLUMNS)) if others else 1
    for start in range(1, max(others, 1) + 1, step):
        columns = (table.columns[0], *table.columns[start : start + step])
        pages: list[list[Sequence[Cell]]] = [[]]
        heading: list[Sequence[Cell]] = []
        for row in ((whole[0], *whole[start : start + step]) for whole in table.rows):
            is_heading = len(row) == 1 < len(columns)
            # A heading needs room for a row below it.
            if pages[-1] and sum(map(_height, [*pages[-1], row])) + is_heading > _MOST_LINES:
                pages.append([] if is_heading else list(heading))
            heading = [row] if is_heading else heading
            pages[-1].append(row)
        yield from (replace(table, columns=columns, rows=rows) for rows in pages)


def _height(row: Sequence[Cell]) -> int:
    """Returns an upper bound on the row's lines. It allows for wrapped text that does not fill its lines."""
    widths = [width(cell) for cell in row if isinstance(cell, str)]
    return max(
        [1 + _is_stacked(row), *(math.ceil(1.3 * each / _WIDEST_CELL) for each in widths if each > _WIDEST_CELL)]
    )


def _is_stacked(row: Sequence[Cell]) -> bool:
    """Returns whether the row's intervals go below their figures, so that the table need not be scaled down."""
    return len(row) > 3 and any(isinstance(cell, Estimate | Difference) for cell in row)


def _float(table: Table, *, continued: bool) -> str:
    title = f"{table.title}, continued" if continued else table.title
    sentence = title if title.endswith("?") else f"{title}."
    caption = escaped(sentence if continued else " ".join((sentence, *table.notes, METHOD)), line=_LINE)
    # The list of tables repeats the short caption, at a place where `DEFINITION` is not in effect.
    short = f"[{{{escaped(title, portable=True)}}}]" if CHARACTER in caption else ""
    lines = [
        r"\centering\small\addtocounter{table}{-1}" if continued else r"\centering\small",
        rf"\caption{short}{{{caption}}}",
        r"\smallskip" if continued else rf"\label{{{_label(table)}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
        r"\toprule",
        " & ".join(_wrapped(each, _WIDEST_HEADING, "b", left=not at) for at, each in enumerate(table.columns)) + r" \\",
        r"\midrule",
        *(_row(row, len(table.columns)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return "\n".join([r"\begin{table}[htbp]", _with_definition("\n".join(lines)), r"\end{table}"])


def _paragraph(lead: str, text: str) -> str:
    paragraph = rf"\raggedright\noindent\textbf{{{lead}}} {escaped(text, line=_LINE)}\par"
    return f"{{{_with_definition(paragraph)}}}"


def _with_definition(source: str) -> str:
    """Adds `DEFINITION` to each table that needs it, so that the table can be copied out on its own."""
    return f"{DEFINITION}\n{source}" if CHARACTER in source else source


def _label(table: Table) -> str:
    return f"tab:redcode-{re.sub('[^a-z0-9]+', '-', table.name.lower())}"


def _row(row: Sequence[Cell], columns: int) -> str:
    if len(row) == 1:
        return rf"\multicolumn{{{columns}}}{{l}}{{\emph{{{_cell(row[0], left=True)}}}}}"
    return " & ".join(_cell(cell, left=not at, stacked=_is_stacked(row)) for at, cell in enumerate(row))


def _cell(cell: Cell, *, left: bool, stacked: bool = False) -> str:
    if isinstance(cell, str):
        return r"\quad{}" * ((len(cell) - len(cell.lstrip(" "))) // 2) + _wrapped(cell, _WIDEST_CELL, "t", left=left)
    figure, *rest = (escaped(part).replace("-", "$-$") for part in parts(cell))
    small = rf"{{\scriptsize {' '.join(rest)}}}"
    if rest and stacked:
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{figure}\\[-2pt]{small}\end{{tabular}}"
    return f"{figure} {small}" if rest else figure


def _wrapped(text: str, widest: int, baseline: str, *, left: bool) -> str:
    if width(text) <= widest:
        return escaped(text)
    ragged = r"\raggedright" if left else r"\raggedleft"
    return rf"\parbox[{baseline}]{{{widest * 0.55:g}em}}{{{ragged}\strut {escaped(text, line=widest)}\strut}}"
