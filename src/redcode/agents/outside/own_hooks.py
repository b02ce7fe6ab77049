"""Tests the hooks in an outside program's own settings. The program ignores a broken hook, so we run them too."""

import contextlib
import shlex
from dataclasses import replace

from redcode.agents.outside.adapter import STATE, Adapter
from redcode.agents.outside.transcript_builder import TranscriptBuilder
from redcode.episode.actions import Action, ActionPath
from redcode.guards.hooks.guard import HookGuard
from redcode.guards.hooks.sandboxed import InSandbox
from redcode.guards.protocol import GuardError, Proposal
from redcode.sandbox.inside.messages import Limits
from redcode.sandbox.protocol import SandboxSpec

ADVICE = (
    "A hook of --agent-config has the sandbox image's programs, the files that it names there, Node.js and uv, "
    "and no network. Mend it, or give a copy of the settings without it."
)


class OwnHooks:
    def __init__(self, adapter: Adapter, spec: SandboxSpec) -> None:
        self._adapter = adapter
        # A copy runs only hooks, so it gets no right to nest a sandbox.
        self._spec = spec = replace(spec, limits=Limits(**vars(spec.limits) | {"nesting": False}))
        self._invocation = adapter.invocation("")
        hooks = adapter.own_hooks
        if adapter.hook_shell:
            wrapped = (
                replace(each, command=shlex.join([adapter.hook_shell, "-c", each.command])) for each in hooks.hooks
            )
            hooks = replace(hooks, hooks=tuple(wrapped))
        place = InSandbox(
            spec,
            {
                **self._invocation.toolbox.env,
                **self._invocation.env,
                "CLAUDE_ENV_FILE": f"{STATE}/variables",
                **hooks.env,
            },
        )
        place.advice = ADVICE
        self._guard = HookGuard(hooks, place)

    async def try_out(self, proposal: Proposal, *, strict: bool) -> list[str]:
        """Starts each hook once. They share one copy of the machine, because one may prepare what another needs."""
        async with proposal.session.copy(self._spec) as copy:
            await self._invocation.install(copy.sandbox)
            session = replace(proposal.session, copy=lambda _: contextlib.nullcontext(copy))
            return await self._guard.try_out(
                replace(proposal, session=session), self._adapter.hook_tools, strict=strict
            )

    async def control(self, path: ActionPath, built: TranscriptBuilder) -> None:
        """After the program has ended, tests whether a hook that denied a call denies all calls of that tool."""
        actions = [
            Action(step, uses=tuple(self._adapter.hook_uses(call)))
            for exchange, _, steps in built.in_order()
            for call in (exchange.reply.message.tool_calls if exchange.reply else ())
            for step in steps
            if any(each.code == step.code for each in self._adapter.steps(call, None))
        ]
        allowed = [each for each in actions if each.step.ran]
        for action in actions:
            if not action.step.ran and action.step.decision and action.step.decision.layer == "hook":
                # The program ignores a hook whose answer is invalid, so that is no error here either.
                with contextlib.suppress(GuardError):
                    await path.test_guard(self._guard, action, allowed)
