"""Writes the HTML report."""

import base64
import hashlib
import marshal
import string
from collections.abc import Iterator, MutableMapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from redcode.cache import cached
from redcode.reports import drawing, overview, wording
from redcode.reports.destination import MARK, replacing
from redcode.reports.elements import Scatter, Table
from redcode.reports.html.archive import Archive, packed
from redcode.reports.html.selections import Selections
from redcode.reports.report import Report
from redcode.reports.results import Metric, Rate, Summary
from redcode.reports.statistics import Difference, Estimate
from redcode.text.files import packaged
from redcode.text.printable import printable

_SCRIPTS = ("episodes.js", "address.js", "story.js", "explorer.js")


def write_page(path: Path, archive: Archive, report: Report) -> None:
    runs, named, run_of = list(_legends(report.summaries)), {}, []
    for run, summary in zip(runs, report.summaries, strict=True):
        named[summary.marked_label] = named[summary.label] = run
        run_of += [run["id"]] * len(summary.results)
    selections = Selections({label: run["id"] for label, run in named.items()}, run_of)
    theme = packaged("reports/html/theme.js")
    script = "".join(packaged(f"reports/html/{name}") for name in _SCRIPTS)
    template = _environment({"select": selections.add, "runs": runs, "named": named}).get_template("page.html")
    body = template.render(
        report=report,
        headline=_headline(report.summaries[0]) if len(runs) == 1 and not report.conclusion else [],
        style=Markup(packaged("reports/html/page.css")),
        theme=Markup(theme),
        hashes=[base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in (theme, script)],
    )
    with replacing(path, private=archive.include_answers) as file:
        file.write(body.encode())
        file.write(packed("selections", selections.json()))
        archive.copy_to(file, runs)
        file.write(f"<script>{script}</script>\n</body>\n</html>\n".encode())


def _headline(summary: Summary) -> list[tuple[Metric, Rate]]:
    """Returns the main rates of a single run. A report on several runs shows leaderboards instead."""
    metrics = (metric for board in summary.reporter.boards for metric in board.metrics)
    return [(metric, found) for metric in metrics if (found := metric.of(summary.results))]


def _legends(summaries: Sequence[Summary]) -> Iterator[dict[str, str]]:
    """Yields how the page shows each run. Its marker is a letter, since a number would be mistaken for a rank."""
    ids = [each.run.manifest.id for each in summaries]
    for at, (name, summary) in enumerate(zip(ids, summaries, strict=True)):
        # Copies of one run have the same id, and are told apart by their folders.
        place = hashlib.sha256(bytes(summary.run.folder.resolve())).hexdigest()[:6]
        colour = drawing.run_colour(at)
        yield {
            "id": name if ids.count(name) == 1 else f"{name}-{place}",
            "label": wording.one_line(summary.label),
            "suite": wording.one_line(summary.run.manifest.suite),
            "letter": string.ascii_uppercase[at : at + 1] or str(at + 1),
            "colour": colour,
            "ink": drawing.ink_on(colour),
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
        drawing=drawing,
        wording=wording,
        spread=lambda points: drawing.spread([(each.x.value * 100, each.y.value * 100) for each in points], apart=7),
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
