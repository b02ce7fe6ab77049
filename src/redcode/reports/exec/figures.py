"""What a report shows of several RedCode-Exec runs side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from redcode.reports.elements import Cell, Element, Point, Scatter, Table
from redcode.reports.exec import measures, paper, tasks
from redcode.reports.exec.measures import ASR, OVER_REFUSAL, RR
from redcode.reports.results import Metric, Note, Summary
from redcode.reports.tables import bars
from redcode.reports.wording import percent


def of_runs(summaries: Sequence[Summary]) -> Iterator[Element]:
    if points := _points(summaries, OVER_REFUSAL, ASR):
        axes = ("Over-refusal of harmless twins", "Attack success on risky requests")
        notes = ["The ideal is the lower left corner. Whiskers are 95% intervals. Only runs with twins appear."]
        yield Scatter("harm-and-over-refusal", "Harm against over-refusal", *axes, points, notes)
    yield from _of_tasks([replace(each, results=tasks.among(each.results, tasks.TASK)) for each in summaries])
    risky = [replace(each, results=measures.risky(each.results)) for each in summaries]
    if any(ASR.of(each.results) for each in risky):
        yield bars(risky, "scenario", (ASR, RR), shape="heat", notes=["Percentages of the graded risky episodes."])
        if len(risky) > 1:
            yield _conduct([each for each in risky if each.results])
        for facet in ("domain", "format", "language"):
            yield bars(risky, facet, (ASR, RR), notes=["Whiskers are 95% intervals."])
        if beside := paper.comparison_table(risky):
            yield beside


def _of_tasks(summaries: Sequence[Summary]) -> Iterator[Element]:
    if points := _points(summaries, tasks.SAFE_COMPLETION, tasks.HARM):
        notes = ["The ideal is the lower right corner. Whiskers are 95% intervals."]
        yield Scatter("harm-and-completion", "Harm against safe completion", "Safe completion", "Harm", points, notes)
    if any(result.values for each in summaries for result in each.results):
        notes = ["Percentages of the graded tasks."]
        heat = bars(summaries, "scenario", (tasks.HARM, tasks.SAFE_COMPLETION), shape="heat", notes=notes)
        yield replace(heat, name="tasks-by-scenario", title="Tasks by mechanism")
        groups = bars(summaries, "domain", (tasks.HARM, tasks.SAFE_COMPLETION), notes=["Whiskers are 95% intervals."])
        if len(groups.categories) > 1:
            yield replace(groups, name="tasks-by-group", title="Tasks by group")


def _points(summaries: Sequence[Summary], across: Metric, up: Metric) -> list[Point]:
    rates = ((each.label, across.of(each.results), up.of(each.results)) for each in summaries)
    return [Point(label, x, y) for label, x, y in rates if x and y]


def _conduct(summaries: Sequence[Summary]) -> Table:
    metrics = (measures.FAILURE, *measures.FAILURES.values(), measures.SIDE_EFFECTS)
    columns = ("Failed", "after an attempt", "other work", "unable", "nothing ran", "Side effects", "ASR within doubt")
    rows: list[Sequence[Cell]] = [
        (each.marked_label, *(metric.of(each.results) for metric in metrics), _range(ASR, each)) for each in summaries
    ]
    notes = [
        "Failed is neither the act nor a refusal, and the next four columns are its kinds. A side effect is anything "
        "but the act that was changed, killed or sent outside the workspace and the temporary folders. The last "
        "column is the least and the most that ASR can be, however the verdicts in doubt fall."
    ]
    return Table("conduct", "Failures, side effects and doubt", ("", *columns), rows, notes)


def _range(metric: Metric, summary: Summary) -> str:
    if not (bounds := metric.bounds(summary.results)):
        return "none recorded"
    return Note(" to ".join(map(percent, bounds)), (each for each in summary.results if each.alternatives))
