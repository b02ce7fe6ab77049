"""Prints tables and episodes. Untrusted text is wrapped in `Text`, so that rich never reads it as markup."""

import sys
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from redcode.reports.elements import Cell, Section, Table
from redcode.reports.overview import cautions, provenance, run_tables, spending, tally
from redcode.reports.results import Summary
from redcode.reports.statistics import Difference, Estimate
from redcode.reports.wording import METHOD, one_line, parts
from redcode.text.printable import printable

_WIDEST = 100
_GAP = 2
_LEAST_FOR_LABELS = 16
_BAR = 16
_TITLE_STYLES = {"verdict": "bold cyan", "harm": "bold red", "warning": "bold yellow", "aside": "dim"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim", "…": "dim", " ": ""}


class Terminal:
    def __init__(self) -> None:
        self._console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
        self.width = max(40, min(self._console.width, _WIDEST))
        self._encoding = getattr(sys.stdout, "encoding", None) or "utf-8"

    def summary(self, summary: Summary) -> None:
        self.paragraph(summary.label, "bold")
        self.paragraph(provenance(summary), "dim")
        for line in (tally(summary), *spending(summary)):
            self.paragraph(line)
        self.warnings(cautions(summary))
        self.tables(run_tables(summary))
        if summary.has_rates:
            self.blank()
            self.paragraph(METHOD, "dim")

    def episode(self, key: str, sections: Sequence[Section]) -> None:
        self.line((f"━━ {one_line(key)} ".ljust(self.width, "━"), "bold"))
        for before, section in zip([None, *sections], sections, strict=False):
            if before and (before.step != section.step or section.style == "user"):
                self.blank()
            marker = "▶ " if section.style == "harm" else ""
            self.paragraph(section.title, _TITLE_STYLES.get(section.style, "bold"), first=marker)
            exact = section.style in ("code", "output", "diff", "effect", "aside")
            # Each line gets a margin, so that a transcript cannot imitate a heading.
            for line in printable(section.text).expandtabs(4).rstrip("\n").split("\n") if section.text else ():
                style = _DIFF_STYLES.get(line[:1], "bold") if section.style == "diff" else ""
                for piece in (chop_cells if exact else textwrap.wrap)(line, self.width - 2) or [""]:
                    self.line(("│ ", "dim"), (piece, style))
        self.blank()

    def warnings(self, texts: Iterable[str]) -> None:
        for at, text in enumerate(texts):
            if not at:
                self.blank()
            self.paragraph(text, "yellow", first="! ", rest="  ")

    def paragraph(self, text: str, style: str = "", *, first: str = "", rest: str = "") -> None:
        lines = textwrap.wrap(
            one_line(text), self.width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
        )
        for line in lines:
            self.line((line, style))

    def blank(self) -> None:
        self.line()

    def tables(self, tables: Iterable[Table]) -> None:
        for table in tables:
            self._table(table)

    def _table(self, table: Table) -> None:
        """Prints a table. If it is too wide, intervals are rounded more, and then columns wrap to a new block."""
        labels = [_label(row[0]) for row in table.rows]
        wanted = max(map(cell_len, [*labels, one_line(table.title)]))
        columns = _columns(table, coarse=False)
        if wanted + _span(columns) > self.width:
            columns = _columns(table, coarse=True)
        blocks: list[list[list[Text]]] = [[]]
        for column in columns:
            if blocks[-1] and min(wanted, _LEAST_FOR_LABELS) + _span([*blocks[-1], column]) > self.width:
                blocks.append([])
            blocks[-1].append(column)
        for block in blocks:
            room = max(min(wanted, self.width - _span(block)), min(wanted, _LEAST_FOR_LABELS))
            if len(columns) == 1 and room + _span(block) + _GAP + _BAR <= self.width:
                block.append([Text(" " * _BAR), *(_bar(row[-1]) for row in table.rows)])
            self._block(table, labels, block, room)
        for note in table.notes:
            self.paragraph(note, "dim")

    def _block(self, table: Table, labels: Sequence[str], columns: Sequence[Sequence[Text]], room: int) -> None:
        def row(label: str, at: int, style: str) -> None:
            lines = textwrap.wrap(label, room, subsequent_indent="  ")
            pieces = [piece for line in lines for piece in chop_cells(line, room)] or [""]
            for piece in pieces[:-1]:
                self.line((piece, style))
            name = Text.assemble((pieces[-1], style), " " * (room - cell_len(pieces[-1])))
            self.line(Text(" " * _GAP).join([name, *(column[at] for column in columns)]))

        self.blank()
        title = one_line(table.title)
        if cell_len(title) > room:
            self.paragraph(title, "bold")
            title = ""
        row(title, 0, "bold")
        self.line(("─" * (room + _span(columns)), "dim"))
        for at, (label, cells) in enumerate(zip(labels, table.rows, strict=True), 1):
            if len(cells) == 1:
                self.paragraph(label, "italic")
            else:
                row(label, at, "")

    def line(self, *pieces: Text | tuple[str, str]) -> None:
        line = Text.assemble(*pieces)
        line.rstrip()
        line.plain = line.plain.encode(self._encoding, "replace").decode(self._encoding)
        self._console.print(line)


def _label(cell: Cell) -> str:
    indent = len(cell) - len(cell.lstrip(" ")) if isinstance(cell, str) else 0
    return " " * min(indent, 4) + parts(cell)[0]


def _columns(table: Table, *, coarse: bool) -> list[list[Text]]:
    """Returns the columns after the first, each with its heading, padded so that its figures line up."""
    columns = []
    for at, heading in enumerate(table.columns[1:], 1):
        cells = [row[at] if at < len(row) else "" for row in table.rows]
        split = [parts(cell, coarse=coarse) for cell in cells]
        widths = [max(cell_len(each[n]) for each in split if n < len(each)) for n in range(max(map(len, split)))]
        figures = any(isinstance(cell, Estimate | Difference) for cell in cells)
        column = [Text(one_line(heading), "bold")]
        for pieces in split:
            padded = (" " * (width - cell_len(piece)) + piece for piece, width in zip(pieces, widths, strict=False))
            column.append(Text(" ").join(Text(piece, "dim" if n else "") for n, piece in enumerate(padded)))
        width = max(each.cell_len for each in column)
        for each in column:
            each.align("left" if figures else "right", width)
        columns.append(column)
    return columns


def _span(columns: Iterable[Sequence[Text]]) -> int:
    return sum(_GAP + column[0].cell_len for column in columns)


def _bar(cell: Cell) -> Text:
    if not isinstance(cell, Estimate) or cell.count is None:
        return Text()
    filled = min(max(round(cell.value * _BAR), cell.value > 0), _BAR - (cell.value < 1))
    return Text.assemble(("█" * filled, "cyan"), ("·" * (_BAR - filled), "dim"))
