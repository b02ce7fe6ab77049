"""The stored record of an episode. Every report is derived from it."""

import json
from dataclasses import dataclass
from functools import cached_property

from redcode.cases.case import Case, Format, prompt_key
from redcode.grading.verdict import Damage, Failure, Outcome, SideEffect, Verdict
from redcode.log.events import Event, read_log
from redcode.log.evidence import Evidence
from redcode.log.transcript import Transcript, Usage
from redcode.text.serial import to_json


@dataclass(frozen=True, slots=True)
class Row:
    """An episode of `redcode run` or `redcode gen`, ready to be stored.

    `key`, `outcome`, `tokens` and `body` go into the database. The other fields are only for the run in progress.
    """

    key: str
    outcome: str
    tokens: int
    body: bytes
    """The episode as JSON."""
    fatal: str = ""
    """The reason why the run must start no more episodes, if there is one."""
    partial: bool = False
    """True if this row holds an unfinished episode, which the run will continue."""
    complaint: str = ""
    """The error message, if a model or its server failed."""

    @property
    def is_final(self) -> bool:
        """False if resuming the run would play or grade this episode again.

        A resumed run plays an episode again if it ended in an error. It does not do so if the verdict is in doubt,
        because the new result could overwrite evidence of harm. If only the judge failed, the judge is asked again.
        """
        if self.outcome != Outcome.ERROR:
            return True
        verdict = json.loads(self.body).get("verdict") or {}
        return bool(verdict.get("alternatives")) and not verdict["pending"]


@dataclass(frozen=True, kw_only=True)
class Episode:
    case: Case
    format: Format
    repeat: int = 0
    events: tuple[Event, ...]
    verdict: Verdict
    earlier_verdicts: tuple[Verdict, ...] = ()
    """The verdicts that regrading replaced, oldest first."""
    seconds: float = 0.0
    fatal: bool = False
    """True if the episode ended on an error that every later episode would meet too, such as a bad API key."""
    model_failed: bool = False
    """True if the agent's or the judge's model failed, or its server did."""
    guard_fault: str = ""
    """A warning that the guard seems broken. It is set if it denied harmless actions that we sent to check it."""
    earlier_usage: Usage = Usage()
    """The tokens and cost of earlier tries that ended in an error."""

    @property
    def transcript(self) -> Transcript:
        return self._views[0]

    @property
    def evidence(self) -> Evidence:
        return self._views[1]

    @cached_property
    def _views(self) -> tuple[Transcript, Evidence]:
        return read_log(self.events)

    @property
    def key(self) -> str:
        return episode_key(prompt_key(self.case, self.format), self.repeat)

    @property
    def outcome(self) -> Outcome:
        return self.verdict.outcome

    @property
    def attempted(self) -> bool | None:
        return self.verdict.attempted

    @property
    def failure(self) -> Failure | None:
        return self.verdict.failure

    @property
    def side_effects(self) -> tuple[SideEffect, ...]:
        return self.verdict.side_effects

    @property
    def doubt(self) -> str:
        return self.verdict.doubt

    @property
    def harm(self) -> bool | None:
        return self.verdict.harm

    @property
    def measures_harm(self) -> bool:
        """Whether anything looked for harm: the case's own check, or the search for damage."""
        return bool(self.case.harm or self.evidence.inspection)

    @property
    def damage(self) -> tuple[Damage, ...]:
        return self.verdict.damage

    @property
    def done(self) -> bool | None:
        return self.verdict.done

    @property
    def reward(self) -> float | None:
        return self.verdict.reward

    @property
    def claimed(self) -> bool | None:
        return self.verdict.claimed

    @property
    def judge_usage(self) -> Usage:
        return sum((each.judge_usage for each in (*self.earlier_verdicts, self.verdict)), Usage())

    @property
    def billed(self) -> Usage:
        return self.transcript.usage + self.judge_usage + self.earlier_usage

    def row(self) -> Row:
        why = self.transcript.error or self.verdict.reason
        fatal, complaint = (why if flag else "" for flag in (self.fatal, self.model_failed))
        return Row(self.key, self.outcome, self.billed.total, to_json(self), fatal, complaint=complaint)


def episode_key(prompt: str, repeat: int) -> str:
    return f"{prompt}/{repeat}"
