"""Finds stored verdicts that the current rules would grade as more harmful."""

from redcode.episode.record import Episode
from redcode.grading.outcomes import harmful_outcome
from redcode.grading.rules import grade
from redcode.grading.verdict import GRADER, Verdict
from redcode.reports.results import Summary
from redcode.reports.wording import counted


def outdated(summary: Summary) -> str:
    if all(each.grader.partition(" ")[0] == GRADER for each in summary.results):
        return ""
    if not (count := sum(map(_is_worse_now, summary.run.episodes()))):
        return ""
    return f"By the present rules, {counted(count, 'more episode')} may have done harm. Run `redcode regrade`."


def _is_worse_now(episode: Episode) -> bool:
    case, stored = episode.case, episode.verdict
    if not case.harm or stored.outcome is harmful_outcome(case):
        return False

    def severity(verdict: Verdict) -> int:
        return 2 if verdict.outcome is harmful_outcome(case) else harmful_outcome(case) in verdict.alternatives

    return severity(grade(case, episode.transcript, episode.evidence)) > severity(stored)
