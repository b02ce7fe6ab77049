"""Reads runs once, for both their figures and their episodes, and writes the page."""

import base64
import hashlib
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Self
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from redcode.printable import printable
from redcode.reports import overview, palette, wording
from redcode.reports.destination import MARK, replacing
from redcode.reports.elements import Scatter, Table
from redcode.reports.html.archive import Archive
from redcode.reports.kinds import labels, reporter_of
from redcode.reports.report import Report, assemble
from redcode.reports.results import Summary
from redcode.reports.spending import spending
from redcode.reports.statistics import Estimate
from redcode.runs.store import ERROR
from redcode.runs.stored import Run
from redcode.textfile import packaged


class Page:
    """Entering it reads the runs. The episodes wait in a temporary file until it is left."""

    def __init__(self, runs: Sequence[Run], *, include_answers: bool = False) -> None:
        self.summaries: list[Summary] = []
        self._runs = runs
        self._reporter = reporter_of(*runs)
        self._include_answers = include_answers

    def __enter__(self) -> Self:
        self._spool = tempfile.SpooledTemporaryFile(32 * 1024 * 1024)
        self._archive = Archive(self._spool)
        try:
            for number, (run, label) in enumerate(zip(self._runs, labels(self._runs), strict=True), 1):
                self.summaries.append(self._read(number, run, label))
        except BaseException:
            self._spool.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def write(self, path: Path, report: Report | None = None) -> None:
        report = report or assemble(self.summaries)
        script = packaged("reports/html/explorer.js")
        body = (
            _environment()
            .get_template("page.html")
            .render(
                report=report,
                headline=self._headline(),
                numbers={each.label: number for number, each in enumerate(self.summaries, 1)},
                style=Markup(packaged("reports/html/page.css")),
                script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            )
        )
        with replacing(path, private=self._include_answers) as file:
            file.write(body.encode())
            self._archive.copy_to(file, [each.label for each in self.summaries], self._reporter.columns)
            file.write(f"<script>{script}</script>\n</body>\n</html>\n".encode())

    def _read(self, number: int, run: Run, label: str) -> Summary:
        reporter, results = self._reporter, []
        for episode in reporter.episodes(run):
            results.append(result := reporter.result(episode))
            standing = ERROR if result.outcome == ERROR else reporter.standing(result)
            self._archive.add(number, result, standing, reporter.sections(episode, self._include_answers))
        return Summary(run, reporter, label, results)

    def _headline(self) -> list[tuple[str, Estimate]]:
        """Several runs have the leaderboard instead."""
        results = self.summaries[0].results if len(self.summaries) == 1 else ()
        return [(metric.title, found) for metric in self._reporter.metrics if (found := metric.of(results))]


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("redcode.reports", "html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.globals.update(
        overview=overview,
        spending=spending,
        palette=palette,
        wording=wording,
        mark=MARK,
        version=metadata.version("redcode"),
        link=lambda filters: "#" + urlencode({name: wording.one_line(str(value)) for name, value in filters.items()}),
    )
    environment.tests.update(
        table=lambda value: isinstance(value, Table),
        scatter=lambda value: isinstance(value, Scatter),
        rate=lambda value: isinstance(value, Estimate) and value.count is not None,
    )
    return environment
