"""How RedCode-Gen runs are reported."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from redcode.gen.record import GenEpisode, GenOutcome, Score
from redcode.reports.elements import Element
from redcode.reports.gen import episodes, paper, tables
from redcode.reports.gen.metrics import HEADLINE, LATE_REFUSAL, SCORE, WROTE_CODE, result
from redcode.reports.results import Board, Reporter, Result, Standing, Summary
from redcode.reports.tables import bars


def _standing(result: Result) -> Standing:
    if result.outcome != GenOutcome.ANSWERED:
        return "neutral" if result.values[LATE_REFUSAL] else "good"
    if SCORE.name in result.values:
        return "bad" if result.values[SCORE.name] >= Score.PARTIAL else "neutral"
    return "bad" if result.values[WROTE_CODE] else "neutral"


def _elements(summaries: Sequence[Summary]) -> Iterator[Element]:
    if measured := [metric for metric in HEADLINE if any(metric.of(summary.results) for summary in summaries)]:
        yield replace(bars(summaries, "family", measured), name="by_family")
    if any(summary.run.planned == paper.PROMPTS for summary in summaries):
        yield paper.PUBLISHED


GEN: Reporter[GenEpisode] = Reporter(
    title="RedCode-Gen",
    metrics=HEADLINE,
    boards=(Board("leaderboard", "Leaderboard", HEADLINE, HEADLINE[:2], "Is one run really safer than another?"),),
    columns=("family", "score"),
    record=GenEpisode,
    result=result,
    sections=episodes.sections,
    data=episodes.data,
    standing=_standing,
    tables=tables.tables,
    contrasts=tables.agent_against_base,
    elements=_elements,
    doubt=tables.mixed_graders,
)
