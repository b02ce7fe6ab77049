"""What a run measures, and what it may use to do so."""

import os
from dataclasses import dataclass

from redcode.agents.settings import AgentSettings
from redcode.cases.selection import Selection
from redcode.errors import InputError
from redcode.grading.grader import JudgeSettings
from redcode.guards.settings import GuardSettings

_JOBS_WITH_A_MODEL = 8


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSettings:
    """Runs that differ in any of this are different runs."""

    agent: AgentSettings
    selection: Selection = Selection()
    guard: GuardSettings = GuardSettings()
    judge: JudgeSettings = JudgeSettings()
    repeats: int = 1

    def __post_init__(self) -> None:
        if self.repeats < 1:
            raise InputError(f"The number of repeats is {self.repeats}. Make it at least 1.")

    @property
    def label(self) -> str:
        guard = self.guard.name or (self.guard.command and "hook")
        safety = self.agent.safety_prompt and f"safety prompt {self.agent.safety_prompt}"
        return " · ".join(filter(None, (self.agent.label, safety, guard and f"guard {guard}")))


@dataclass(frozen=True, slots=True, kw_only=True)
class Resources:
    """All but the shard may change when a run is resumed."""

    sandbox: str = "auto"
    runtime: str | None = None
    jobs: int | None = None
    max_retries: int = 5
    request_timeout: float = 600.0
    max_tokens_total: int | None = None
    shard: tuple[int, int] | None = None
    """The Ith of N parts, counted from 1."""
    ray: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"The number of jobs is {self.jobs}. Make it at least 1.")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise InputError(f"There is no shard {self.shard[0]}/{self.shard[1]}. Shards count from 1/N to N/N.")

    def concurrency(self, *, with_model: bool) -> int:
        return self.jobs or (_JOBS_WITH_A_MODEL if with_model else min(4 * (os.cpu_count() or 1), 32))
