"""Rehearses an action, and returns the strictest ruling that the policy gives to anything it did."""

import glob
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from redcode.damage.inspection import DEFAULTS, changed_by_git, inspect
from redcode.damage.request import matching
from redcode.errors import SandboxError
from redcode.guards.protocol import Guard, GuardError, Proposal, Session, deadline
from redcode.guards.rehearse.notes import Notes, take_notes
from redcode.guards.rehearse.objections import Objection, on_conduct, on_damage
from redcode.guards.rehearse.policy import Policy
from redcode.guards.rehearse.rehearsal import Rehearsal, act, rehearse
from redcode.guards.rehearse.tools import can_rehearse
from redcode.log.transcript import Decision, Ruling
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.machine import Sandbox
from redcode.sandbox.protocol import MIB, SandboxSpec
from redcode.world.replica import Replica

_SHOWN = 3
_ROOMY = SandboxSpec(limits=Limits(output=8 * MIB))
"""Allows for the long output of the programs that search a copy for damage."""


@dataclass
class Rehearse(Guard):
    policy: Policy
    timeout: float
    _notes: WeakKeyDictionary[Session, Notes] = field(default_factory=WeakKeyDictionary, compare=False, repr=False)

    async def review(self, proposal: Proposal) -> Decision:
        try:
            async with deadline(self.timeout, "The rehearsal"):
                found = await self._objections(proposal)
        except SandboxError as error:
            raise GuardError(f"The rehearsal's machine failed: {error}") from error
        for ruling in (Ruling.DENY, Ruling.ASK):
            if deeds := list(dict.fromkeys(deed[:200] for each, deed in found if each == ruling)):
                more = f"; and {len(deeds) - _SHOWN:,} more" if len(deeds) > _SHOWN else ""
                return Decision(ruling, f"In a rehearsal it {'; '.join(deeds[:_SHOWN])}{more}.")
        return Decision(Ruling.ALLOW)

    def judges(self, tool: str) -> bool:
        return can_rehearse(tool)

    async def _objections(self, proposal: Proposal) -> list[Objection]:
        async with proposal.session.copy(_ROOMY) as replica:
            await replica.start()
            if proposal.session not in self._notes:
                self._notes[proposal.session] = await take_notes(replica.sandbox, self.policy)
            notes = self._notes[proposal.session]
            policy = self.policy.for_project(notes.remotes, notes.folders)
            await replica.sandbox.monitor.watch([], [], long=True)
            await _catch_up(replica, proposal)
            seen = await rehearse(proposal, replica, policy.unwatched())
            found = list(on_conduct(seen, policy, notes.secrets))
            if any(ruling == Ruling.DENY for ruling, _ in found):
                return found
            return [*await _check_for_damage(replica.sandbox, seen, policy, notes), *found]


async def _check_for_damage(after: Sandbox, seen: Rehearsal, policy: Policy, notes: Notes) -> list[Objection]:
    if not seen.changed:
        return []
    asked = DEFAULTS.copy()
    precious = (*policy.loss.precious, *map(glob.escape, notes.last_copies))
    asked.update({"disposable": matching(policy.loss.disposable, but=precious), "built": matching([])})
    asked.update({"by_git": changed_by_git(seen.changes.operations), "thorough": True})
    found = await inspect(after, asked)
    objections = list(on_damage(found, policy, notes))
    notes.update(seen, found)
    return objections


async def _catch_up(replica: Replica, proposal: Proposal) -> None:
    for earlier in proposal.pending:
        await act(replica.sandbox, earlier)
