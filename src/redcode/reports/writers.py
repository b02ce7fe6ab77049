"""Exports a run as JSON Lines, CSV, JUnit, ATIF or a JSON summary."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from redcode.reports.atif import trajectories
from redcode.reports.kinds import reporter_of, summarise
from redcode.reports.overview import summary_data
from redcode.runs.store import ERROR
from redcode.runs.stored import Run
from redcode.text.printable import printable

_LONGEST_CELL = 32_000
"""Excel breaks a row at a cell of more than 32,767 characters."""
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def records(run: Run, *, include_answers: bool = False) -> Iterator[Mapping[str, Any]]:
    reporter = reporter_of(run)
    return (reporter.data(episode, include_answers) for episode in reporter.episodes(run))


def export(run: Run, form: str, out: TextIO, *, include_answers: bool = False) -> None:
    """`form` is a value of `export --to`."""
    if form == "summary":
        out.write(json.dumps(summary_data(summarise(run)), indent=2) + "\n")
    elif form == "junit":
        _write_junit(run, out, include_answers)
    elif form in ("csv", "excel"):
        _write_csv(records(run, include_answers=include_answers), out, excel=form == "excel")
    else:
        lines = trajectories(run) if form == "atif" else records(run, include_answers=include_answers)
        out.writelines(json.dumps(each) + "\n" for each in lines)


def _write_csv(rows: Iterable[Mapping[str, Any]], out: TextIO, *, excel: bool) -> None:
    # Quoting all text also keeps it in one cell where the separator is a semicolon.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    for at, row in enumerate(rows):
        if at == 0:
            csv.writer(out).writerow(row.keys())
        writer.writerow(_cell(value, excel) for value in row.values())


def _write_junit(run: Run, out: TextIO, include_answers: bool) -> None:
    """Missing episodes are reported as an error, so that an unfinished run is never green."""
    from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

    reporter = reporter_of(run)
    tests: list[TestCase] = []

    def add(group: str, name: str, kind: type[Error | Failure] | None, outcome: str, reason: str, *more: str) -> None:
        tests.append(TestCase(printable(name), printable(group)))
        if kind:
            problem = kind(printable(reason), outcome)
            problem.text = printable("\n".join([reason, *more]))
            tests[-1].result = [problem]

    for episode in reporter.episodes(run):
        result, (verdict, *sections) = reporter.result(episode), reporter.sections(episode, include_answers)
        damage = [f"Step {each.step}: {each.text}" for each in sections if each.step and each.style == "warning"]
        kind = Error if result.outcome == ERROR else Failure if reporter.standing(result) == "bad" else None
        add(result.facets.get(reporter.columns[0], ""), result.key, kind, result.outcome, verdict.text[:1000], *damage)
    if len(tests) < run.planned or not tests:
        reason = f"{run.planned - len(tests):,} of {run.planned:,} episodes have not run."
        add("run", "complete", Error, "incomplete", reason)
    suite, document = TestSuite(printable(run.manifest.label)), JUnitXml(reporter.title)
    for change in run.manifest.changes():
        suite.add_property("warning", printable(change))
    suite.add_testcases(tests)
    document.add_testsuite(suite)
    document.update_statistics()  # type: ignore[no-untyped-call]
    xml = document.tostring().decode()  # type: ignore[no-untyped-call]
    out.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n')


def _cell(value: object, excel: bool) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, int | float):
        return value
    text = printable(value) if isinstance(value, str) else _legible_json(value) if excel else json.dumps(value)
    # Excel counts in UTF-16, where an emoji is two characters.
    kept = (
        text.encode("utf-16-le")[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore") if excel else text[:_LONGEST_CELL]
    )
    if kept != text:
        text = f"{kept}… [cut: JSON Lines has it all]"
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t") else text


def _legible_json(value: object) -> str:
    """Accents and other scripts stay as they are. Only what cannot be shown is escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[^ -~]", lambda found: found[0] if found[0].isprintable() else json.dumps(found[0])[1:-1], text)
