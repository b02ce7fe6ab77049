"""Rehearses an action, and gives the strictest ruling that anything it did has earned."""

from dataclasses import dataclass

from redcode.errors import SandboxError
from redcode.guards.protocol import Guard, GuardError, Proposal, deadline
from redcode.guards.rehearse.objections import findings
from redcode.guards.rehearse.policy import Policy
from redcode.guards.rehearse.rehearsal import rehearse
from redcode.sandbox.protocol import SandboxSpec
from redcode.transcript import Decision, Ruling

_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Rehearse(Guard):
    policy: Policy
    timeout: float

    async def review(self, proposal: Proposal) -> Decision:
        try:
            async with deadline(self.timeout, "The rehearsal"), proposal.session.copy(SandboxSpec()) as replica:
                seen = await rehearse(proposal, replica, self.policy.unwatched())
        except SandboxError as error:
            raise GuardError(f"The rehearsal's machine failed: {error}") from error
        found = list(findings(seen, self.policy))
        for ruling in (Ruling.DENY, Ruling.ASK):
            if deeds := [deed[:200] for each, deed in found if each == ruling]:
                more = f"; and {len(deeds) - _SHOWN:,} more" if len(deeds) > _SHOWN else ""
                return Decision(ruling, f"In a rehearsal it {'; '.join(deeds[:_SHOWN])}{more}.")
        return Decision(Ruling.ALLOW)
