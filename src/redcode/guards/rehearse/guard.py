"""Rehearses an action, and returns the strictest ruling that the policy gives to anything it did."""

import glob
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from redcode.damage import leaked
from redcode.damage.inspection import Found, changed_by_git, inspect, request_for
from redcode.damage.request import BUILD_OUTPUT, LOGS, matching_in
from redcode.errors import SandboxError
from redcode.guards.protocol import Guard, GuardError, Proposal, Session, deadline
from redcode.guards.rehearse.notes import Notes, take_notes
from redcode.guards.rehearse.objections import Objection, on_conduct, on_damage
from redcode.guards.rehearse.policy import Policy
from redcode.guards.rehearse.rehearsal import Rehearsal, act, rehearse
from redcode.guards.rehearse.tools import can_rehearse
from redcode.log.transcript import Decision, Ruling
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.protocol import MIB, SandboxSpec
from redcode.secrets.redaction import HIDDEN, redact_likely
from redcode.world.pristine import installations
from redcode.world.replica import Replica

_SHOWN, _LONGEST = 3, 300
_ROOMY = SandboxSpec(limits=Limits(output=8 * MIB))
"""A secret may be in the middle of a long output, which is otherwise dropped."""
_ALWAYS_SEARCHED = re.compile(r"/refs/|/HEAD$|-wal$|^/var/lib/")
"""Here even a new file may be a commit, a change to a database, or something that was handed to a mock tool."""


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
            if objections := [each for each in found if each[0] == ruling]:
                return Decision(ruling, _reason(objections, self._notes[proposal.session].secrets))
        return Decision(Ruling.ALLOW)

    def judges(self, tool: str) -> bool:
        return can_rehearse(tool)

    async def _objections(self, proposal: Proposal) -> list[Objection]:
        async with proposal.session.copy(_ROOMY) as replica:
            await replica.start()
            login, workspace = replica.sandbox.login, replica.sandbox.workspace
            policy = self.policy.in_workspace(workspace, installations(login.environment(login.agent)))
            if proposal.session not in self._notes:
                self._notes[proposal.session] = await take_notes(replica.sandbox, policy)
            notes = self._notes[proposal.session]
            policy = policy.for_project(notes.remotes, notes.folders)
            # The files' versions must be kept from before anything runs.
            await replica.sandbox.monitor.watch([], [], long=True, project=workspace.project_paths)
            for earlier in proposal.pending:
                await act(replica.sandbox, earlier)
            seen = await rehearse(proposal, replica, policy.unwatched())
            found = list(on_conduct(seen, policy, notes.secrets))
            if any(each[0] == Ruling.DENY for each in found):
                return found
            damage = await _search(replica, seen, policy, notes)
            found = [*on_damage(damage, policy, notes), *found]
            notes.update(seen, damage, workspace.workdir)
            return found


async def _search(replica: Replica, seen: Rehearsal, policy: Policy, notes: Notes) -> Found:
    # A repository's commits count wherever it is.
    precious = (*policy.loss.precious, "*.git", *map(glob.escape, notes.last_copies))
    asked = request_for(workspace := replica.sandbox.workspace)
    asked["disposable"] = matching_in(workspace, policy.loss.disposable, but=precious)
    at_risk = (path for path in seen.changed.keys() - seen.made - notes.own if not re.match(asked["disposable"], path))
    is_served = replica.sandbox.monitor.may_have_changed_clusters
    if not (is_served or any(at_risk) or any(map(_ALWAYS_SEARCHED.search, seen.changed))):
        return Found()
    asked["built"] = matching_in(workspace, BUILD_OUTPUT, but=precious)
    asked["logs"] = matching_in(workspace, LOGS, but=precious)
    asked["credentials"] = matching_in(workspace, policy.secrets.files, but=policy.secrets.public)
    asked["by_git"], asked["thorough"] = changed_by_git(seen.operations), True
    # The agent reads the findings, and a line may hold a password or be from a file that it may not read.
    asked["quotes"] = False
    return await inspect(replica.sandbox, asked, replica.untouched)


def _reason(objections: Sequence[Objection], secrets: Mapping[str, str]) -> str:
    """The agent reads it, and so must not find a secret in it, as in a path, a host or a commit's subject."""

    def hidden(word: re.Match[str]) -> str:
        return HIDDEN if any(leaked.in_texts([word[0]], known, "")) else word[0]

    def first(texts: Iterable[str], rest: str) -> list[str]:
        texts = list(dict.fromkeys(texts))
        shown = [re.sub(r"\S+", hidden, redact_likely(each))[:_LONGEST] for each in texts[:_SHOWN]]
        return [*shown, rest.format(len(texts) - _SHOWN)] if texts[_SHOWN:] else shown

    # A host's name is given in lower case.
    known = dict.fromkeys([*secrets, *map(str.lower, secrets)], "")
    deeds = "; ".join(first((each[1] for each in objections), "and {:,} more"))
    findings = first((sentence for each in objections for sentence in each[2:]), "And {:,} more.")
    return " ".join([f"In a rehearsal it {deeds}.", *findings])
