"""Errors, tallied by cause."""

import re
from collections import defaultdict
from collections.abc import Sequence

from redcode.reports.counts import Count
from redcode.reports.elements import Cell, Table
from redcode.reports.results import Result, Summary, errors_among
from redcode.reports.wording import counted, one_line

_SERVER = re.compile(r"\S+ at https?://\S+: ")
_PARTICULARS = re.compile(r"(?<!HTTP )(?<![\w./,:-])[\w./,:-]*\d(?:[\w./,:-]*\w)?")
_SENTENCE_END = re.compile(r"(?<=[.?!]) (?=[A-Z`])")
_MOST_CAUSES, _LONGEST_CAUSE = 12, 140


def cause_of(error: str) -> str:
    """Returns the error's first sentence, without the server's name, counts, times and ids. An HTTP status is kept."""
    sentence = _SENTENCE_END.split(_SERVER.sub("", one_line(error[:600]), count=1), maxsplit=1)[0]
    return one_line(_PARTICULARS.sub("…", sentence).rstrip(". "), _LONGEST_CAUSE) or "No cause was recorded"


def errors_table(summaries: Sequence[Summary]) -> Table:
    """Returns the table of errors by cause, which has no rows if there are no errors."""
    causes: defaultdict[str, defaultdict[int, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for at, summary in enumerate(summaries):
        for each in errors_among(summary.results):
            causes[cause_of(each.error)][at].append(each)
    erring = sorted({at for runs in causes.values() for at in runs})
    ranked = sorted(causes, key=lambda cause: (-sum(map(len, causes[cause].values())), cause))
    rows: list[Sequence[Cell]] = [
        (cause, *(Count(causes[cause][at]) for at in erring)) for cause in ranked[:_MOST_CAUSES]
    ]
    if rest := ranked[_MOST_CAUSES:]:
        others = (Count(each for cause in rest for each in causes[cause][at]) for at in erring)
        rows.append((counted(len(rest), "rarer cause"), *others))
    columns = [summaries[at].label for at in erring] if len(summaries) > 1 else ["Episodes"]
    notes = ["An error is in no rate. Repeating the run's command plays these episodes again."]
    return Table("errors", "Errors by cause", ("", *columns), rows, notes)
