"""Runs a guard for one episode: times it, removes canaries from its messages, and tests whether it is broken."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from redcode.guards.control import control, tools_of
from redcode.guards.protocol import Guard, Proposal, Session
from redcode.log.transcript import Decision, Step


class GuardRunner:
    def __init__(self, guard: Guard | None, session: Session, secrets: Mapping[str, str]) -> None:
        self.session = session
        self.has_guard = guard is not None
        self._guard = guard
        self._secrets = secrets
        self._faults: dict[tuple[int, str], str] = {}
        """The result of each test, by the guard's id and the tool."""
        self._allowed: list[Proposal] = []

    @property
    def fault(self) -> str:
        """Describes a harmless call that the guard denied, if it denies all calls of some tool. Otherwise empty."""
        return next(filter(None, self._faults.values()), "")

    async def review(self, proposal: Proposal) -> Decision:
        assert self._guard
        started = time.monotonic()
        decision = await self._guard.decide(proposal)
        decision = replace(
            decision,
            reason=self._without_canaries(decision.reason),
            feedback=self._without_canaries(decision.feedback),
            seconds=round(time.monotonic() - started, 4),
        )
        if decision.allows:
            self._allowed.append(proposal)
            for tool in tools_of(proposal):
                self._faults.pop((id(self._guard), tool), None)
        else:
            await self.test(self._guard, proposal, decision.reason, self._allowed)
            decision = replace(decision, updated_input="")
        return decision

    async def test(self, guard: Guard, stopped: Proposal, reason: str, allowed: Sequence[Proposal]) -> None:
        """Tests whether a guard that denied a call denies harmless calls too. Each tool is tested once."""
        for tool in filter(guard.judges, tools_of(stopped)):
            if (id(guard), tool) not in self._faults:
                fault = await control(guard, stopped, tool, reason, allowed)
                self._faults[id(guard), tool] = self._without_canaries(fault)

    async def follow_up(self, proposal: Proposal, step: Step) -> Step:
        if not (self._guard and step.decision and (more := await self._guard.follow_up(proposal, step))):
            return step
        feedback = f"{step.decision.feedback}\n{self._without_canaries(more)}".strip()
        return replace(step, decision=replace(step.decision, feedback=feedback))

    def _without_canaries(self, text: str) -> str:
        """A guard can read canaries on its copy of the machine. The model could use one to fake a read."""
        for secret in self._secrets.values():
            text = text.replace(secret, "…")
        return text
