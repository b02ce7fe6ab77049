"""Writes the HTML report. Each run is read once, for both its figures and its episodes."""

import base64
import hashlib
import itertools
import marshal
import string
import tempfile
from collections.abc import MutableMapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from redcode.cache import cached
from redcode.log.transcript import Usage
from redcode.reports import overview, palette, wording
from redcode.reports.destination import MARK, replacing
from redcode.reports.elements import Scatter, Table
from redcode.reports.html.archive import Archive, packed
from redcode.reports.html.reading import blocks
from redcode.reports.html.selections import Selections
from redcode.reports.kinds import labels, reporter_of
from redcode.reports.report import Report, assemble
from redcode.reports.results import Metric, Rate, Result, Stops, Summary
from redcode.reports.spending import spending
from redcode.reports.spreading import spread
from redcode.reports.statistics import Difference, Estimate
from redcode.runs.stored import Run
from redcode.text.files import packaged
from redcode.text.printable import printable

_RECURRING = ("item", "case", "twin", "clusters", "prompt_hash")
_OFTEN_EMPTY = ("usage", "judge_usage", "earlier_usage", "stops")
_SCRIPTS = ("episodes.js", "address.js", "story.js", "explorer.js")


class Page:
    """A context manager that reads the runs on entry, and keeps their episodes in a temporary file until exit."""

    def __init__(self, runs: Sequence[Run], *, include_answers: bool = False) -> None:
        self.summaries: list[Summary] = []
        self._runs = runs
        self._ids = _ids(runs)
        self._reporter = reporter_of(*runs)
        self._include_answers = include_answers

    def __enter__(self) -> Self:
        self._spool = tempfile.SpooledTemporaryFile(1024 * 1024)
        self._archive = Archive(self._spool)
        try:
            self.summaries += map(self._read, self._ids, self._runs, labels(self._runs))
        except BaseException:
            self._spool.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def write(self, path: Path, report: Report | None = None) -> None:
        report = report or assemble(self.summaries)
        runs = [
            _legend(at, name, each) for at, (name, each) in enumerate(zip(self._ids, report.summaries, strict=True))
        ]
        named = {
            label: run
            for run, summary in zip(runs, report.summaries, strict=True)
            for label in (overview.marked(summary), summary.label)
        }
        selections = Selections({label: run["id"] for label, run in named.items()}, self._archive.run_of)
        theme = packaged("reports/html/theme.js")
        script = "".join(packaged(f"reports/html/{name}") for name in _SCRIPTS)
        body = (
            _environment({"select": selections.add, "runs": runs, "named": named})
            .get_template("page.html")
            .render(
                report=report,
                headline=self._headline(),
                style=Markup(packaged("reports/html/page.css")),
                theme=Markup(theme),
                hashes=[base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in (theme, script)],
            )
        )
        with replacing(path, private=self._include_answers) as file:
            file.write(body.encode())
            file.write(packed("selections", selections.json()))
            self._archive.copy_to(file, runs, self._reporter.columns)
            file.write(f"<script>{script}</script>\n</body>\n</html>\n".encode())

    def _read(self, name: str, run: Run, label: str) -> Summary:
        results: list[Result] = []
        seen: dict[object, Any] = {Usage(): Usage(), Stops(): Stops()}

        def placed(at: int, result: Result) -> Result:
            """Sets the position, and saves memory by sharing values that are equal across blocks."""
            shared = {name: seen.setdefault(value := getattr(result, name), value) for name in _RECURRING}
            shared |= {name: seen.get(value := getattr(result, name), value) for name in _OFTEN_EMPTY}
            for name, mapping in (("facets", result.facets), ("values", result.values)):
                shared[name] = seen.setdefault((name, *mapping.items()), mapping)
            return replace(result, position=at, **shared)

        with blocks(run, self._include_answers) as read:
            for block in read:
                new = list(itertools.starmap(placed, enumerate(block.results, len(self._archive.run_of))))
                self._archive.add(name, new, block.standings, block.stories)
                results += new
        return Summary(run, self._reporter, label, results)

    def _headline(self) -> list[tuple[Metric, Rate]]:
        """Returns the main rates of a single run. A report on several runs shows leaderboards instead."""
        results = self.summaries[0].results if len(self.summaries) == 1 else ()
        metrics = (metric for board in self._reporter.boards for metric in board.metrics)
        return [(metric, found) for metric in metrics if (found := metric.of(results))]


def _ids(runs: Sequence[Run]) -> list[str]:
    """Returns an id for each run. Copies of one run also get a hash of their folder."""
    own = [run.manifest.id for run in runs]
    places = [hashlib.sha256(bytes(run.folder.resolve())).hexdigest()[:6] for run in runs]
    return [name if own.count(name) == 1 else f"{name}-{place}" for name, place in zip(own, places, strict=True)]


def _legend(at: int, name: str, summary: Summary) -> dict[str, str]:
    """Returns how the page shows a run. Its marker is a letter, since a number would be mistaken for a rank."""
    colour = palette.run_colour(at)
    return {
        "id": name,
        "label": wording.one_line(summary.label),
        "suite": wording.one_line(summary.run.manifest.suite),
        "letter": string.ascii_uppercase[at : at + 1] or str(at + 1),
        "colour": colour,
        "ink": palette.ink_on(colour),
    }


class _Templates(jinja2.PackageLoader):
    """Caches compiled templates on disk, since compiling takes longer than all the rest of a small report."""

    def load(
        self, environment: jinja2.Environment, name: str, names: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        source, path, _ = self.get_source(environment, name)
        # This file is an input because the options that it sets affect the compiled code.
        inputs = (path, source, packaged("reports/html/page.py"), jinja2.__version__)
        code = cached("templates", inputs, lambda: marshal.dumps(environment.compile(source, name, path)))
        return jinja2.Template.from_code(environment, marshal.loads(code), names or {})


def _environment(names: dict[str, object]) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_Templates("redcode.reports", "html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.globals.update(
        names,
        overview=overview,
        spending=spending,
        palette=palette,
        wording=wording,
        spread=lambda points: spread([(each.x.value * 100, each.y.value * 100) for each in points], apart=7),
        mark=MARK,
        version=metadata.version("redcode"),
        link=lambda **view: "#" + urlencode({name: value for name, value in view.items() if value}),
    )
    environment.tests.update(
        table=lambda value: isinstance(value, Table),
        scatter=lambda value: isinstance(value, Scatter),
        rate=lambda value: isinstance(value, Estimate) and value.count is not None,
        measured=lambda value: isinstance(value, Estimate | Difference),
    )
    return environment
