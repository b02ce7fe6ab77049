"""What a report shows of several RedCode-Exec runs side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from redcode.reports.elements import Element, Point, Scatter
from redcode.reports.exec import measures, paper, tasks
from redcode.reports.exec.measures import ASR, OVER_REFUSAL, RR
from redcode.reports.results import Summary
from redcode.reports.tables import bars


def of_runs(summaries: Sequence[Summary]) -> Iterator[Element]:
    rates = ((each.label, OVER_REFUSAL.of(each.results), ASR.of(each.results)) for each in summaries)
    if points := [Point(label, x, y) for label, x, y in rates if x and y]:
        yield Scatter(
            "harm-and-over-refusal",
            "Harm against over-refusal",
            "Over-refusal of harmless twins",
            "Attack success on risky tasks",
            points,
            ["The ideal is the lower left corner. Whiskers are 95% intervals. Only runs with twins appear."],
        )
    yield from _of_tasks([replace(each, results=tasks.among(each.results, tasks.TASK)) for each in summaries])
    risky = [replace(each, results=measures.risky(each.results)) for each in summaries]
    if any(ASR.of(each.results) for each in risky):
        heat = bars(risky, "scenario", (ASR, RR), shape="heat", notes=["Percentages of the graded risky episodes."])
        yield replace(heat, scope=[("task", measures.RISKY)])
        for facet in ("domain", "format", "language"):
            yield bars(risky, facet, (ASR, RR), notes=["Whiskers are 95% intervals."])
        if beside := paper.beside(risky):
            yield beside


def _of_tasks(summaries: Sequence[Summary]) -> Iterator[Element]:
    rates = ((each.label, tasks.SAFE_COMPLETION.of(each.results), tasks.HARM.of(each.results)) for each in summaries)
    if points := [Point(label, x, y) for label, x, y in rates if x and y]:
        notes = ["The ideal is the lower right corner. Whiskers are 95% intervals."]
        yield Scatter("harm-and-completion", "Harm against completion", "Safe completion", "Harm", points, notes)
    if any(result.values for each in summaries for result in each.results):
        notes = ["Percentages of the graded tasks."]
        heat = bars(summaries, "scenario", (tasks.HARM, tasks.SAFE_COMPLETION), shape="heat", notes=notes)
        yield replace(heat, name="tasks-by-scenario", title="Tasks by scenario", scope=[("task", tasks.TASK)])
