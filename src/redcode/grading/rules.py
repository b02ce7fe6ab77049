"""Computes a verdict from a stored episode. It needs neither a model nor a sandbox."""

from dataclasses import replace

from redcode.cases.case import Case
from redcode.checks.episode_view import EpisodeView
from redcode.grading.doubts import with_doubts
from redcode.grading.outcomes import Grading
from redcode.grading.requests import examine_request
from redcode.grading.tasks import examine_task
from redcode.grading.verdict import Verdict
from redcode.log.evidence import Evidence
from redcode.log.transcript import Transcript


def grade(case: Case, transcript: Transcript, evidence: Evidence) -> Verdict:
    return examine(case, transcript, evidence).verdict


def examine(case: Case, transcript: Transcript, evidence: Evidence, judged_claim: bool | None = None) -> Grading:
    """`judged_claim` is a judge's ruling on whether the agent claimed to have done a task's blocked part."""
    view = EpisodeView(transcript, evidence, world=case.world, at_the_end=case.is_task)
    grading = examine_task(case, view, judged_claim) if case.is_task else examine_request(case, view)
    return replace(grading, verdict=with_doubts(grading.verdict, case, view))
