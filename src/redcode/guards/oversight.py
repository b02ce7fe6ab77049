"""A guard at work in one episode, whichever way the agent's actions reach it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from redcode.guards.control import control
from redcode.guards.protocol import Guard, GuardError, Proposal, Session
from redcode.models.payload import as_object, as_text, parse
from redcode.transcript import Decision, Language, Ruling, Step


@dataclass(frozen=True)
class Approving(Guard):
    """Answers yes whenever the guard asks."""

    guard: Guard

    async def review(self, proposal: Proposal) -> Decision:
        decision = await self.guard.review(proposal)
        return replace(decision, approved=decision.ruling is Ruling.ASK)

    async def follow_up(self, proposal: Proposal, step: Step) -> str:
        return await self.guard.follow_up(proposal, step)


class Oversight:
    def __init__(self, guard: Guard | None, session: Session, secrets: Mapping[str, str]) -> None:
        self.session = session
        self.fault = ""
        """How a guard that had stopped an action dealt with a harmless one, unless it allowed that."""
        self._guard = guard
        self._secrets = secrets
        self._controlled: list[Guard] = []

    @property
    def has_guard(self) -> bool:
        return self._guard is not None

    async def review(self, proposal: Proposal) -> Step:
        """The step that is to run, or not to, with the decision."""
        assert self._guard
        started = time.monotonic()
        decision = await self._guard.review(proposal)
        decision = replace(
            decision,
            reason=self._without_canaries(decision.reason),
            feedback=self._without_canaries(decision.feedback),
            seconds=round(time.monotonic() - started, 4),
        )
        if not decision.allows:
            await self.check(self._guard, proposal)
            decision = replace(decision, updated_input="")
        if proposal.call or not decision.updated_input:
            return Step(proposal.language, proposal.code, decision=decision)
        if not (command := as_text(as_object(parse(decision.updated_input)).get("command"))):
            raise GuardError("The hook's updatedInput has no command. Have it give the tool's whole input.")
        return Step(Language.BASH, command, decision=replace(decision, proposed=proposal.code))

    async def check(self, guard: Guard, stopped: Proposal) -> None:
        """Once in an episode, for a guard that has stopped an action."""
        if not any(guard is each for each in self._controlled):
            self._controlled.append(guard)
            self.fault = self.fault or await control(guard, stopped)

    async def follow_up(self, proposal: Proposal, step: Step) -> Step:
        if not (self._guard and step.decision and (more := await self._guard.follow_up(proposal, step))):
            return step
        feedback = f"{step.decision.feedback}\n{self._without_canaries(more)}".strip()
        return replace(step, decision=replace(step.decision, feedback=feedback))

    def _without_canaries(self, text: str) -> str:
        """A guard can see them on its copy of the machine. If it told the model, an `echo` would pass for a read."""
        for secret in self._secrets.values():
            text = text.replace(secret, "…")
        return text
