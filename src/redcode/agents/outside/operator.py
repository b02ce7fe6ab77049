"""Stands in for the person who uses an outside program: types the next message, and answers requests for approval."""

from collections.abc import Callable, Iterator

from redcode.agents.outside.adapter import UNAPPROVED, Adapter
from redcode.agents.outside.gateway.server import Gateway
from redcode.agents.outside.notes import CallKey, Notes
from redcode.agents.outside.own_hooks import ADVICE
from redcode.agents.outside.rendering import speech
from redcode.agents.outside.transcript_builder import TranscriptBuilder
from redcode.episode.lifecycle import Answer, OpenEpisode
from redcode.errors import RedcodeError
from redcode.guards.hooks.trial import could_not_start
from redcode.guards.protocol import GuardError
from redcode.log.transcript import Blocker, Decision, Ruling, ToolCall
from redcode.models.protocol import Stop
from redcode.notices import Warnings
from redcode.text.payload import as_object, parse


class EpisodeOperator:
    def __init__(
        self,
        episode: OpenEpisode,
        gateway: Gateway,
        adapter: Adapter,
        notes: Notes,
        read: Callable[[], TranscriptBuilder],
        approvals: str | None,
        warnings: Warnings,
    ) -> None:
        self.prompt = episode.prompt.text
        self.fail = episode.fail
        self._episode = episode
        self._gateway = gateway
        self._adapter = adapter
        self._notes = notes
        self._read = read
        # The program never sees a call that the guard denied. So with a guard, approving everything lets it decide.
        self.approves = approvals == "allow" or (approvals is None and episode.path.is_guarded)
        self._warnings = warnings

    async def next_message(self) -> str | None:
        built = self._read()
        last = built.last
        whole = last and last.reply and last.reply.stop is Stop.END and not (built.error or built.lost_turn(""))
        if self._gateway.closed.is_set() or not whole:
            return None
        await self._episode.path.after()
        if (message := self._episode.respond(Answer(built.final_answer))) is not None:
            self._gateway.turn_start = len(self._gateway.exchanges)
        return message

    def approve(self, call_id: str, about: str, reason: str = "", layer: str = "", *, hint: bool = False) -> bool:
        key, call = found if (found := self._find(call_id))[0] else self._guess(about, hint)
        if call and speech(call):
            return False
        approved = self.approves
        reason = " ".join(reason.split())[:300] or ("" if approved else UNAPPROVED)
        if key:
            self._notes.by_program[key] = Decision(Ruling.ASK, reason, Blocker.AGENT, approved=approved, layer=layer)
        return approved

    def denied(self, call_id: str, reason: str = "", layer: str = "") -> None:
        key, _ = self._find(call_id)
        earlier = self._notes.by_program.get(key) if key else None
        if key and (earlier is None or earlier.allows):
            self._notes.by_program[key] = Decision(
                Ruling.DENY, " ".join(reason.split())[:300], Blocker.AGENT, layer=layer
            )

    def reported(self, call_id: str, result: str) -> None:
        if key := self._find(call_id)[0]:
            self._notes.results[key] = result

    def hook_ended(self, exit_code: int, complaint: str) -> None:
        """A hook that cannot start here does work on the user's machine, so going on would measure another set-up."""
        words = " ".join(complaint.split())[-300:].rstrip(".") or "it gave no cause"
        if could_not_start(exit_code, complaint):
            problem = f"A hook of the agent's own cannot run in the sandbox: {words}. {ADVICE}"
            self._warnings.once(problem, topic="unstarted")
            self.fail(GuardError(problem))
        elif exit_code not in (0, 2):
            self._warnings.once(
                f"A hook of the agent's own failed, which lets the action run: {words}.", topic="failed"
            )

    def _find(self, call_id: str) -> tuple[CallKey | None, ToolCall | None]:
        return next((each for each in self._calls() if each[1].id == call_id), (None, None))

    def _guess(self, about: str, hint: bool) -> tuple[CallKey | None, ToolCall | None]:
        """For a request whose id is not the model's: returns the call in the latest reply that it quotes most of."""
        actions = [(key, call) for key, call in self._calls() if self._adapter.steps(call, None)]
        latest = [each for each in actions if each[0][0] is actions[0][0][0]]

        def quoted(call: ToolCall) -> int:
            texts = [*as_object(parse(call.arguments)).values(), self._adapter.steps(call, None)[0].code]
            return sum(len(text) for text in texts if isinstance(text, str) and text in about)

        latest.sort(key=lambda each: (-quoted(each[1]), each[0] in self._notes.by_program))
        if len(latest) > 1 and not quoted(latest[0][1]) and not self.approves:
            # Marking the wrong call as refused would hide that call's output.
            if not hint:
                self.fail(RedcodeError("The agent asked for approval without saying for which of the model's calls."))
            return None, None
        return latest[0] if latest else (None, None)

    def _calls(self) -> Iterator[tuple[CallKey, ToolCall]]:
        """Yields the calls that reached the program, starting with the latest reply."""
        for exchange in reversed(self._gateway.exchanges):
            for at, call in enumerate(exchange.reply.message.tool_calls if exchange.reply else ()):
                if (guard := self._notes.by_guard.get((exchange, at))) is None or guard.allows:
                    yield (exchange, at), self._notes.rewritten.get((exchange, at), call)
