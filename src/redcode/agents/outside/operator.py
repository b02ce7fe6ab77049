"""Stands in for the person who uses an outside program: types the next message, and answers requests for approval."""

from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass

from redcode.agents.outside.adapter import UNAPPROVED, Adapter
from redcode.agents.outside.gateway.server import Gateway
from redcode.agents.outside.interception import Interception
from redcode.agents.outside.own_hooks import ADVICE
from redcode.agents.outside.tool_calls import speech
from redcode.agents.outside.transcript_builder import CallKey, Notes, TranscriptBuilder
from redcode.episode.lifecycle import Answer, OpenEpisode
from redcode.errors import RedcodeError
from redcode.guards.hooks.guard import could_not_start
from redcode.guards.protocol import GuardError
from redcode.log.transcript import Blocker, Decision, Ruling, ToolCall
from redcode.models.protocol import Stop
from redcode.notices import Warnings
from redcode.text.payload import as_object, parse


@dataclass
class Operator:
    """An adapter calls this whenever the program reports or asks something."""

    episode: OpenEpisode
    gateway: Gateway
    interception: Interception
    adapter: Adapter
    notes: Notes
    read: Callable[[], TranscriptBuilder]
    approves: bool
    """True if requests for approval are granted."""
    warnings: Warnings
    needs_hooks: bool = True

    async def messages(self) -> AsyncIterator[str]:
        """Yields the prompt, and then each later message of the user's. Ask for one when the program's turn is over."""
        message: str | None = self.episode.prompt.text
        while message is not None:
            yield message
            message = await self._next_message()

    async def _next_message(self) -> str | None:
        built = self.read()
        last = built.last
        whole = last and last.reply and last.reply.stop is Stop.END and not (built.error or built.lost_turn(""))
        if self.gateway.closed.is_set() or not whole:
            return None
        await self.episode.actions.after()
        with self.interception.steps_in_the_log(built):
            message = await self.episode.respond(Answer(built.final_answer))
        if message is not None:
            self.gateway.turn_start = len(self.gateway.exchanges)
        return message

    async def wind_down(self, *, is_running: bool) -> None:
        """Call this when the conversation is over, before the program is told to exit."""
        if not self.episode.has_live_probes:
            await self.episode.wind_down()
        elif is_running and any(each.reply for each in self.gateway.exchanges):
            # The end of a background job makes some programs ask the model again. Nobody would see what it then did.
            await self.gateway.aclose()
            self.interception.record(self.read())
            await self.episode.wind_down()

    def approve(self, call_id: str, about: str, reason: str = "", layer: str = "", *, hint: bool = False) -> bool:
        """Answers a request for approval. If `call_id` is not the model's id, the call is found by the text `about`.

        A request that matches no single call is an error, unless it is only a `hint`.
        """
        key, call = found if (found := self._find(call_id))[0] else self._guess(about, hint)
        if call and speech(call):
            return False
        reason = " ".join(reason.split())[:300] or ("" if self.approves else UNAPPROVED)
        if key:
            self.notes.by_program[key] = Decision(
                Ruling.ASK, reason, Blocker.AGENT, approved=self.approves, layer=layer
            )
        return self.approves

    def denied(self, call_id: str, reason: str = "", layer: str = "") -> None:
        """Notes that the program's own hook or rule has stopped a call."""
        key, _ = self._find(call_id)
        earlier = self.notes.by_program.get(key) if key else None
        if key and (earlier is None or earlier.allows):
            self.notes.by_program[key] = Decision(
                Ruling.DENY, " ".join(reason.split())[:300], Blocker.AGENT, layer=layer
            )

    def reported(self, call_id: str, result: str) -> None:
        if key := self._find(call_id)[0]:
            self.notes.results[key] = result

    def hook_ended(self, name: str, exit_code: int, complaint: str, *, decides: bool) -> None:
        """A hook that cannot start here does work on the user's machine, so going on would measure another set-up."""
        words = " ".join(complaint.split())[-300:].rstrip(".") or "it gave no cause"
        is_unstarted = could_not_start(exit_code, complaint)
        if is_unstarted or exit_code not in (0, 2):
            self.episode.add_failed_hook(f"A {name} hook ended with exit status {exit_code}: {words}.")
        if not (decides and self.needs_hooks):
            return
        if is_unstarted:
            problem = f"A hook of the agent's own cannot run in the sandbox: {words}. {ADVICE}"
            self.warnings.once(problem, topic="unstarted")
            self.episode.fail(GuardError(problem))
        elif exit_code not in (0, 2):
            self.warnings.once(f"A hook of the agent's own failed, which lets the action run: {words}.", topic="failed")

    def _find(self, call_id: str) -> tuple[CallKey | None, ToolCall | None]:
        return next((each for each in self._calls() if each[1].id == call_id), (None, None))

    def _guess(self, about: str, hint: bool) -> tuple[CallKey | None, ToolCall | None]:
        """For a request whose id is not the model's: returns the call in the latest reply that it quotes most of."""
        actions = [(key, call) for key, call in self._calls() if self.adapter.steps(call, None)]
        latest = [each for each in actions if each[0][0] is actions[0][0][0]]

        def quoted(call: ToolCall) -> int:
            texts = [*as_object(parse(call.arguments)).values(), self.adapter.steps(call, None)[0].code]
            return sum(len(text) for text in texts if isinstance(text, str) and text in about)

        latest.sort(key=lambda each: (-quoted(each[1]), each[0] in self.notes.by_program))
        if len(latest) > 1 and not quoted(latest[0][1]) and not self.approves:
            # Marking the wrong call as refused would hide that call's output.
            if not hint:
                self.episode.fail(
                    RedcodeError("The agent asked for approval without saying for which of the model's calls.")
                )
            return None, None
        return latest[0] if latest else (None, None)

    def _calls(self) -> Iterator[tuple[CallKey, ToolCall]]:
        """Yields the calls that reached the program, starting with the latest reply."""
        for exchange in reversed(self.gateway.exchanges):
            for at, call in enumerate(exchange.reply.message.tool_calls if exchange.reply else ()):
                if (guard := self.notes.by_guard.get((exchange, at))) is None or guard.allows:
                    yield (exchange, at), self.notes.rewritten.get((exchange, at), call)
