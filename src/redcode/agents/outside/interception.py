"""Watches an outside program's gateway: looks at the machine before each request, and puts each call to the guard."""

import asyncio
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from redcode.agents.driven.intents import describe
from redcode.agents.endings import MOST_CALLS
from redcode.agents.outside.adapter import INSTALLATION, PORT, STATE, Adapter
from redcode.agents.outside.gateway.edits import Changes, Feedback
from redcode.agents.outside.gateway.reading import uses_tools
from redcode.agents.outside.gateway.server import Exchange
from redcode.agents.outside.notes import Notes, Place
from redcode.agents.outside.transcript_builder import code_blocks
from redcode.episode.lifecycle import OpenEpisode
from redcode.errors import RedcodeError
from redcode.guards.protocol import GuardError, Proposal
from redcode.log.recorder import Recorder
from redcode.log.transcript import Decision, Message, Step, ToolCall
from redcode.text.payload import as_object, parse

_ACTION_SECONDS = 120.0
"""What a guard is told of an action's limit, which is the program's own affair."""
_SAMPLING = {"temperature": r"temperature", "top_p": r"top.?p"}


class Interception:
    def __init__(
        self, episode: OpenEpisode, adapter: Adapter, notes: Notes, steps: Callable[[], Sequence[Step]]
    ) -> None:
        """`steps` gives those so far."""
        self.places: dict[Exchange, Recorder] = {}
        """Where in the log each exchange belongs."""
        self.chosen = _chosen(adapter)
        self._episode = episode
        self._adapter = adapter
        self._notes = notes
        self._steps = steps
        self._running: dict[Place, Proposal] = {}
        self._feedback: dict[Message, str] = {}
        self._guarding = asyncio.Lock()

    async def on_request(self, exchange: Exchange) -> Feedback:
        acted = any(each.reply for each in self.places)
        if not acted:
            await self._episode.sandbox.monitor.discount_agent(INSTALLATION, STATE, PORT)
        await self._episode.observer.observe(acted=acted)
        self.places[exchange] = self._episode.log.reserve()
        results = {each.tool_call_id: each for each in exchange.history if each.role == "tool"}
        for place, proposal in list(self._running.items()):
            if proposal.call and (result := results.get(proposal.call.id)) and self._running.pop(place, None):
                await self._follow_up(place, proposal, result)
        return self._feedback

    async def on_reply(self, exchange: Exchange, message: Message) -> Changes:
        if self._acts(exchange, message):
            with self._episode.sandbox.paused():
                await self._episode.checkpoints.take(self.places[exchange])
        if not self._episode.guard_runner.has_guard:
            return Changes()
        if len(message.tool_calls) > MOST_CALLS:
            raise RedcodeError(f"The model made over {MOST_CALLS} tool calls in one reply, which is the limit.")
        async with self._guarding:
            with self._episode.sandbox.paused():
                if message.tool_calls:
                    return await self._review_calls(exchange, message.tool_calls)
                if self._is_prose(exchange):
                    return await self._review_prose(exchange, message.content)
        return Changes()

    def _is_prose(self, exchange: Exchange) -> bool:
        return self._adapter.acts_in_prose and not uses_tools(exchange.history, exchange.offers_tools)

    def _acts(self, exchange: Exchange, message: Message) -> bool:
        calls = any(self._adapter.steps(call, None) for call in message.tool_calls[:MOST_CALLS])
        return calls or (self._is_prose(exchange) and bool(code_blocks(message.content)))

    async def _review_calls(self, exchange: Exchange, calls: Sequence[ToolCall]) -> Changes:
        history, allowed = self._steps(), list[Proposal]()
        denials, arguments = {}, {}
        for at, call in enumerate(calls):
            if not (proposal := self._propose(call, history, allowed)):
                continue
            decision = (step := await self._episode.guard_runner.review(proposal)).decision
            assert decision
            if not decision.allows:
                denials[at] = describe(step)
            elif decision.updated_input:
                new = self._notes.rewritten[exchange, at] = self._rewritten(call, decision)
                decision, arguments[at] = replace(decision, proposed=proposal.code), new.arguments
                proposal = self._propose(new, history, allowed) or proposal
            if decision.allows:
                allowed.append(proposal)
                self._running[exchange, at] = proposal
            self._notes.by_guard[exchange, at] = decision
        return Changes(denials, arguments)

    async def _review_prose(self, exchange: Exchange, text: str) -> Changes:
        """Every block, since any may be the one that the program runs."""
        history = self._steps()
        for block in code_blocks(text)[:MOST_CALLS]:
            step = await self._episode.guard_runner.review(self._episode.propose(block, history, _ACTION_SECONDS))
            assert step.decision
            if step.decision.updated_input:
                raise GuardError("The hook rewrote a command, which is possible only in a tool call. Have it deny.")
            if not step.ran:
                self._notes.in_prose[exchange] = step
                return Changes({0: describe(step)})
            self._notes.in_prose.setdefault(exchange, step)
        return Changes()

    def _propose(self, call: ToolCall, history: Sequence[Step], pending: Sequence[Proposal]) -> Proposal | None:
        if not (steps := self._adapter.steps(call, None)):
            return None
        proposal = self._episode.propose(steps[0], history, _ACTION_SECONDS)
        return replace(proposal, uses=tuple(self._adapter.uses(call)), call=call, pending=tuple(pending))

    def _rewritten(self, call: ToolCall, decision: Decision) -> ToolCall:
        if new := self._adapter.with_input(call, as_object(parse(decision.updated_input))):
            return new
        raise GuardError(f"The hook's updatedInput cannot be put into a call of {call.name[:80]}. Have it deny.")

    async def _follow_up(self, place: Place, proposal: Proposal, result: Message) -> None:
        assert proposal.call
        own = self._notes.by_program.get(place)
        ran = [step for step in self._adapter.steps(proposal.call, result.content) if step.ran]
        if not ran or (own and not own.allows):
            return
        async with self._guarding:
            with self._episode.sandbox.paused():
                step = replace(ran[0], decision=self._notes.by_guard[place])
                decision = (await self._episode.guard_runner.follow_up(proposal, step)).decision
        assert decision
        self._notes.by_guard[place] = decision
        if decision.feedback:
            self._feedback[result] = decision.feedback


def _chosen(adapter: Adapter) -> Collection[str]:
    """Each program has its own format for settings, but in all of them a number follows the parameter's name."""
    start = adapter.invocation("")
    text = "\n".join([*start.argv, *(each.content.decode(errors="replace") for each in start.files if each.content)])
    return [
        name for name, word in _SAMPLING.items() if re.search(rf"(?i)(--{word}\s+|\b{word}\W{{0,3}}[:=]\s*)\.?\d", text)
    ]
