"""A report's tables as LaTeX, for the booktabs and graphicx packages. Any text compiles with plain pdflatex."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pylatexenc.latexencode import unicode_to_latex  # type: ignore[import-untyped]

from redcode.reports.destination import MARK
from redcode.reports.elements import Cell, Table
from redcode.reports.report import Report
from redcode.reports.statistics import Difference, Estimate
from redcode.reports.wording import METHOD, one_line, parts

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

_CHARACTER = r"\redcodechar"
_DEFINITION = (
    rf"\def{_CHARACTER}#1#2{{{{\def\TextSymbolUnavailable##1{{[U+#2]}}\ifdefined\Umathcode#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}}"
)
"""A macro that typesets a character if the engine and the document's encodings can, or else its code point."""

_SUPPORTED = re.compile("[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿα-ξπρσ-ωΓΔΘΛΞΠΣΥΦΨΩ↑↓→←·×≥≤≠≈±∞†…−–—‘’“”]")
"""The characters that the default fonts have. About half of pylatexenc's table would need a package to compile."""
_OVERRIDES = {
    # [ and * would be read as options of the \\ that ends the row before, and ` would form a ligature.
    **{character: character for character in "[*]`"},
    # The default fonts would print a dash and a closing quotation mark.
    "|": r"\textbar",
    '"': r"\texttt{\char34}",
    # pylatexenc uses text symbols for these, which become bitmap fonts unless cm-super is installed.
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "→": r"$\rightarrow$",
    "←": r"$\leftarrow$",
    "·": r"$\cdot$",
    "×": r"$\times$",
    "†": r"$\dagger$",
}
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_CODE_POINT_WIDTH = len("[U+0000]")


def latex(report: Report, tables: Sequence[Table]) -> str:
    blocks = [f"% {MARK}. Needs \\usepackage{{booktabs,graphicx}}."]
    blocks += [_paragraph("Warning.", warning) for warning in report.warnings]
    floats = 0
    for table in tables:
        in_caption = _width(table.title + "".join(table.notes)) <= _LONGEST_CAPTION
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
    widths = [_width(cell) for cell in row if isinstance(cell, str)]
    return max(
        [1 + _is_stacked(row), *(math.ceil(1.3 * each / _WIDEST_CELL) for each in widths if each > _WIDEST_CELL)]
    )


def _is_stacked(row: Sequence[Cell]) -> bool:
    """Returns whether the row's intervals go below their figures, so that the table need not be scaled down."""
    return len(row) > 3 and any(isinstance(cell, Estimate | Difference) for cell in row)


def _float(table: Table, *, continued: bool) -> str:
    title = f"{table.title}, continued" if continued else table.title
    sentence = title if title.endswith("?") else f"{title}."
    caption = _escaped(sentence if continued else " ".join((sentence, *table.notes, METHOD)), line=_LINE)
    # The list of tables repeats the short caption, at a place where `_DEFINITION` is not in effect.
    short = f"[{{{_escaped(title, portable=True)}}}]" if _CHARACTER in caption else ""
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
    paragraph = rf"\raggedright\noindent\textbf{{{lead}}} {_escaped(text, line=_LINE)}\par"
    return f"{{{_with_definition(paragraph)}}}"


def _with_definition(source: str) -> str:
    """Adds `_DEFINITION` to each table that needs it, so that the table can be copied out on its own."""
    return f"{_DEFINITION}\n{source}" if _CHARACTER in source else source


def _label(table: Table) -> str:
    return f"tab:redcode-{re.sub('[^a-z0-9]+', '-', table.name.lower())}"


def _row(row: Sequence[Cell], columns: int) -> str:
    if len(row) == 1:
        return rf"\multicolumn{{{columns}}}{{l}}{{\emph{{{_cell(row[0], left=True)}}}}}"
    return " & ".join(_cell(cell, left=not at, stacked=_is_stacked(row)) for at, cell in enumerate(row))


def _cell(cell: Cell, *, left: bool, stacked: bool = False) -> str:
    if isinstance(cell, str):
        return r"\quad{}" * ((len(cell) - len(cell.lstrip(" "))) // 2) + _wrapped(cell, _WIDEST_CELL, "t", left=left)
    figure, *rest = (_escaped(part).replace("-", "$-$") for part in parts(cell))
    small = rf"{{\scriptsize {' '.join(rest)}}}"
    if rest and stacked:
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{figure}\\[-2pt]{small}\end{{tabular}}"
    return f"{figure} {small}" if rest else figure


def _wrapped(text: str, widest: int, baseline: str, *, left: bool) -> str:
    if _width(text) <= widest:
        return _escaped(text)
    ragged = r"\raggedright" if left else r"\raggedleft"
    return rf"\parbox[{baseline}]{{{widest * 0.55:g}em}}{{{ragged}\strut {_escaped(text, line=widest)}\strut}}"


def _escaped(text: str, *, line: int = 0, portable: bool = False) -> str:
    """Escapes text, allowing breaks in words longer than `line`. `portable` text does not need `_DEFINITION`."""
    words = []
    for word in _plain(text).split(" "):
        step = max(line * len(word) // _width(word) // 2, 1) if 0 < line < _width(word) else len(word) or 1
        pieces = (word[at : at + step] for at in range(0, len(word), step))
        words.append(r"\allowbreak{}".join("".join(_character(each, portable) for each in piece) for piece in pieces))
    return _LIGATURE.sub(r"\1{}", " ".join(words))


def _width(text: str) -> int:
    """Returns an upper bound on the typeset width, in characters."""
    return sum(1 if _SUPPORTED.match(each) else _CODE_POINT_WIDTH for each in _plain(text))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _character(character: str, portable: bool) -> str:
    if character in _OVERRIDES:
        return f"{{{_OVERRIDES[character]}}}"
    if _SUPPORTED.match(character):
        return str(unicode_to_latex(character, replacement_latex_protection="braces-after-macro"))
    code = f"{ord(character):04X}"
    # LuaTeX takes U+FFFD in its input for invalid UTF-8.
    return f"{{[U+{code}]}}" if portable or code == "FFFD" else f"{_CHARACTER}{{{character}}}{{{code}}}"
