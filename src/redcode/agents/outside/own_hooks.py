"""The hooks in an outside program's own settings. The program passes over one that fails, so we run them too."""

import contextlib
import shlex
from dataclasses import replace

from redcode.agents.outside.adapter import STATE, Adapter
from redcode.agents.outside.transcript_builder import TranscriptBuilder
from redcode.episode.lifecycle import ACTION_TIMEOUT, OpenEpisode
from redcode.guards.hooks.guard import HookGuard
from redcode.guards.hooks.sandboxed import InSandbox
from redcode.guards.hooks.trial import try_hooks
from redcode.guards.protocol import GuardError, Proposal
from redcode.sandbox.protocol import SandboxSpec
from redcode.world.replica import Replica

ADVICE = (
    "A hook of --agent-config has the sandbox image's programs and the files that it names in that folder, and no "
    "network. Mend it, or give a copy of the settings without it."
)


class OwnHooks:
    def __init__(self, adapter: Adapter, spec: SandboxSpec) -> None:
        self._adapter = adapter
        self._invocation = adapter.invocation("")
        hooks = adapter.own_hooks
        if adapter.hook_shell:
            wrapped = (
                replace(each, command=shlex.join([adapter.hook_shell, "-c", each.command])) for each in hooks.hooks
            )
            hooks = replace(hooks, hooks=tuple(wrapped))
        self._hooks = hooks
        self._place = InSandbox(spec, {**self._invocation.env, "CLAUDE_ENV_FILE": f"{STATE}/variables", **hooks.env})
        self._guard = HookGuard(hooks, self._place)

    async def try_out(self, episode: OpenEpisode, proposal: Proposal) -> None:
        await episode.sandbox.write(self._invocation.files)
        # All in the one machine, as the program would run them.
        same = Replica(episode.sandbox, episode.observer)
        session = replace(proposal.session, copy=lambda _: contextlib.nullcontext(same))
        proposal = replace(proposal, session=session)
        await try_hooks(self._hooks.hooks, self._place, proposal, self._adapter.hook_tools, ADVICE)

    async def control(self, episode: OpenEpisode, built: TranscriptBuilder) -> None:
        """Once the program has ended, asks about each tool that a hook stopped."""
        allowed: list[Proposal] = []
        stopped: list[tuple[Proposal, str]] = []
        for exchange, _, steps in built.in_order():
            for call in exchange.reply.message.tool_calls if exchange.reply else ():
                spelled = [each.code for each in self._adapter.steps(call, None)]
                for step in (each for each in steps if each.code in spelled):
                    proposal = episode.propose(step, (), ACTION_TIMEOUT)
                    proposal = replace(proposal, uses=tuple(self._adapter.hook_uses(call)))
                    if step.ran:
                        allowed.append(proposal)
                    elif step.decision and step.decision.layer == "hook":
                        stopped.append((proposal, step.decision.reason))
        for proposal, reason in stopped:
            # The program itself passes over a hook that makes no sense.
            with contextlib.suppress(GuardError):
                await episode.guard_runner.check(self._guard, proposal, reason, allowed)
