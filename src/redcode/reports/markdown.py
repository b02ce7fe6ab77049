"""A report's tables as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from redcode.reports.destination import MARK
from redcode.reports.elements import Cell, Table
from redcode.reports.overview import provenance, tally
from redcode.reports.report import Report
from redcode.reports.wording import METHOD, one_line, spelled

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$#!]|^[-+=]|(?<=\d)[.)](?= )")
_LINK = re.compile(r"\S*(?:://|www\.|@)\S*", re.IGNORECASE)


def markdown(report: Report, tables: Sequence[Table]) -> str:
    blocks = [f"<!-- {MARK} -->", f"# {_text(report.title)}"]
    blocks += [f"**{_text(report.conclusion)}**"] if report.conclusion else []
    runs = (f"- **{_text(s.label)}**: {_text(provenance(s))}. {_text(tally(s))}." for s in report.summaries)
    blocks += ["\n".join(runs), *(f"> **Warning.** {_text(each)}" for each in report.warnings), METHOD]
    for table in tables:
        blocks += [f"## {_text(table.title)}", "\n".join(_lines(table)), *map(_text, table.notes)]
    return "\n\n".join(blocks) + "\n"


def _lines(table: Table) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    others = len(table.columns) - 1
    yield line(map(_text, table.columns))
    yield line([":--", *["--:"] * others])
    for row in table.rows:
        yield line(map(_cell, row) if len(row) > 1 else [f"**{_cell(row[0])}**", *[""] * others])


def _cell(cell: Cell) -> str:
    if not isinstance(cell, str):
        return spelled(cell).replace("<", "\\<").replace(">", "\\>")
    return "&nbsp;" * 2 * (len(cell) - len(cell.lstrip(" "))) + _text(cell)


def _text(text: str) -> str:
    """Escapes text. Addresses and mentions go in code spans, since a backslash does not stop GitHub's links."""
    return " ".join(
        f"`{word}`"
        if _LINK.fullmatch(word) and not set(word) & set("`|\\<")
        else _SPECIAL.sub(r"\\\g<0>", f"{word} ").rstrip().replace("://", "\\://")
        for word in one_line(text).split(" ")
    )
