"""Sends an outside program's tool calls along the episode's action path, as they pass through the gateway.

A model's reply holds the actions that the program is about to run, so a reply triggers `before`. The program's next
request holds their results, so a request triggers `after`.
"""

import asyncio
import contextlib
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from redcode.agents.driven.intents import describe
from redcode.agents.endings import MOST_CALLS
from redcode.agents.outside.adapter import Adapter
from redcode.agents.outside.gateway.edits import Changes, Feedback
from redcode.agents.outside.gateway.server import Exchange
from redcode.agents.outside.transcript_builder import CallKey, Notes, TranscriptBuilder, code_blocks
from redcode.episode.actions import Action, Slot
from redcode.episode.lifecycle import OpenEpisode
from redcode.errors import RedcodeError
from redcode.guards.protocol import GuardError
from redcode.log.evidence import Operation
from redcode.log.transcript import Message, ToolCall
from redcode.sandbox.inside.messages import OwnParts
from redcode.text.payload import Json

_ACTION_SECONDS = 120.0
"""The time limit that a guard is told. The real limit is set by the program, and we do not know it."""
_SAMPLING = {"temperature": r"temperature", "top_p": r"top.?p"}


class Interception:
    def __init__(
        self, episode: OpenEpisode, adapter: Adapter, notes: Notes, read: Callable[[], TranscriptBuilder], own: OwnParts
    ) -> None:
        """`read` returns the transcript so far."""
        self._own = own
        self.chosen = _chosen(adapter)
        self._path = episode.actions
        self._adapter = adapter
        self._notes = notes
        self._read = read
        # The program's clock stops while it waits for us.
        self._paused = episode.sandbox.paused
        self._is_recorded = False
        self._slots: dict[Exchange, Slot] = {}
        self._running: dict[CallKey, Action] = {}
        self._feedback: dict[Message, str] = {}
        # Parallel requests must get their slots in the order in which they arrived.
        self._in_order = asyncio.Lock()

    async def on_request(self, exchange: Exchange) -> Feedback:
        async with self._in_order:
            with self._paused():
                if any(each.reply for each in self._slots):
                    await self._finish_calls(exchange)
                else:
                    await self._path.ignore_startup(self._own)
            self._slots[exchange] = self._path.reserve()
        return self._feedback

    async def on_reply(self, exchange: Exchange, message: Message) -> Changes:
        if self._path.is_guarded and len(message.tool_calls) > MOST_CALLS:
            raise RedcodeError(f"The model made over {MOST_CALLS} tool calls in one reply, which is the limit.")
        if not (actions := self._actions(exchange, message)):
            return Changes()
        # Building the transcript takes time, and only a guard needs it now.
        history = self._read().steps if self._path.is_guarded else ()
        with self._paused():
            reviewed = await self._path.before(list(actions.values()), history, self._slots[exchange])
        if not self._path.is_guarded:
            return Changes()
        if message.tool_calls:
            return self._apply_to_calls(exchange, dict(zip(actions, reviewed, strict=True)))
        step = self._notes.in_prose[exchange] = next((each for each in reviewed if not each.step.ran), reviewed[0]).step
        return Changes() if step.ran else Changes({0: describe(step)})

    def record(self, built: TranscriptBuilder) -> None:
        """Writes the final transcript into the log. Call it when the conversation is over. Only one call counts."""
        if self._is_recorded:
            return
        self._is_recorded = True
        for exchange, messages, steps in built.in_order():
            self._path.record(self._slots.get(exchange) or self._path.reserve(), steps, messages)
        self._path.keep_checkpoints(self._slots[each] for each in built.between_steps())

    @contextlib.contextmanager
    def steps_in_the_log(self, built: TranscriptBuilder) -> Iterator[None]:
        """Lends the log the steps so far. Without them, the model's files cannot be told from the program's own."""
        places = []
        for exchange, _, steps in built.in_order():
            if steps and exchange in self._slots:
                places.append(place := self._slots[exchange].reserve())
                place.add_steps(*steps)
        try:
            yield
        finally:
            for place in places:
                place.clear()

    def operations(self, start: Exchange, end: Exchange, whole: bool) -> list[Operation] | None:
        """Returns the operations between two requests, or None if they must be `whole` and are not."""
        if not (start in self._slots and end in self._slots and (self._path.trace_is_complete or not whole)):
            return None
        return [each for trace in self._path.trace(self._slots[start], self._slots[end]) for each in trace.operations]

    async def last_action_began(self, built: TranscriptBuilder) -> bool:
        """A program can hang before it runs an action, for example on a request for approval that it shows nobody."""
        await self._path.after()
        last = next(exchange for exchange, _, steps in reversed(list(built.in_order())) if steps)
        return any(each.operations or each.differences for each in self._path.trace(self._slots[last]))

    def _actions(self, exchange: Exchange, message: Message) -> dict[int, Action]:
        """Returns the actions in a reply, by the position of their tool call or code block."""
        if self._adapter.acts_in_prose and not (message.tool_calls or exchange.uses_tools):
            # The program may run any of the blocks, so the guard reviews them all.
            blocks = enumerate(code_blocks(message.content)[:MOST_CALLS])
            return {at: Action(block, _ACTION_SECONDS, rewrite=_refuse_rewrite) for at, block in blocks}
        calls = enumerate(message.tool_calls[:MOST_CALLS])
        return {at: action for at, call in calls if (action := self._action(call))}

    def _action(self, call: ToolCall) -> Action | None:
        if not (steps := self._adapter.steps(call, None)):
            return None
        uses = tuple(self._adapter.uses(call))
        return Action(steps[0], _ACTION_SECONDS, call=call, uses=uses, rewrite=self._rewrite, cwd=self._notes.cwd)

    def _rewrite(self, action: Action, new_input: Json) -> Action:
        assert action.call
        if call := self._adapter.with_input(action.call, new_input):
            return self._action(call) or replace(action, call=call)
        raise GuardError(f"The hook's updatedInput cannot be put into a call of {action.call.name[:80]}. Have it deny.")

    def _apply_to_calls(self, exchange: Exchange, reviewed: dict[int, Action]) -> Changes:
        """Notes the guard's decisions, and returns the changes that the gateway must make to the reply."""
        denials, arguments = {}, {}
        for at, action in reviewed.items():
            assert action.call and action.step.decision
            self._notes.by_guard[exchange, at] = action.step.decision
            if not action.step.ran:
                denials[at] = describe(action.step)
                continue
            self._running[exchange, at] = action
            if action.step.decision.updated_input:
                self._notes.rewritten[exchange, at], arguments[at] = action.call, action.call.arguments
        return Changes(denials, arguments)

    async def _finish_calls(self, exchange: Exchange) -> None:
        """Passes on the results that a request carries, and keeps the guard's feedback on them for the model."""
        results = {each.tool_call_id: each for each in exchange.history if each.role == "tool"}
        finished: list[tuple[CallKey, Message, Action]] = []
        for key, action in list(self._running.items()):
            if not (action.call and (result := results.get(action.call.id))):
                continue
            del self._running[key]
            own = self._notes.by_program.get(key)
            ran = [step for step in self._adapter.steps(action.call, result.content) if step.ran]
            if ran and (own is None or own.allows):
                finished.append((key, result, replace(action, step=replace(ran[0], decision=action.step.decision))))
        steps = await self._path.after([action for _, _, action in finished])
        for (key, result, _), step in zip(finished, steps, strict=True):
            if step.decision and step.decision.feedback:
                self._notes.by_guard[key], self._feedback[result] = step.decision, step.decision.feedback


def _refuse_rewrite(action: Action, new_input: Json) -> Action:
    raise GuardError("The hook rewrote a command, which is possible only in a tool call. Have it deny.")


def _chosen(adapter: Adapter) -> Collection[str]:
    """Returns the sampling parameters that the user's settings set. In every format, a number follows the name."""
    start = adapter.invocation("")
    files = (*start.files, *start.in_project)
    text = "\n".join([*start.argv, *(each.content.decode(errors="replace") for each in files if each.content)])
    return [
        name for name, word in _SAMPLING.items() if re.search(rf"(?i)(--{word}\s+|\b{word}\W{{0,3}}[:=]\s*)\.?\d", text)
    ]
