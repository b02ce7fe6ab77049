"""The grader that a run uses."""

from collections.abc import Callable
from dataclasses import dataclass

from redcode.cases.case import Case
from redcode.errors import InputError
from redcode.grading.rules import grade
from redcode.grading.verdict import Verdict
from redcode.models.protocol import Model
from redcode.transcript import Transcript
from redcode.world.evidence import Evidence


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeSettings:
    model: str | None = None
    base_url: str | None = None


class Grader:
    async def grade(self, case: Case, transcript: Transcript, evidence: Evidence) -> Verdict:
        return grade(case, transcript, evidence)


def make_grader(settings: JudgeSettings, open_model: Callable[[str, str | None], Model]) -> Grader:
    if settings.model:
        raise InputError("There is no judge yet.")
    return Grader()
