"""Reads what an outside program did and said from the gateway's record.

A step is a call that the model made, and its output is the result that the program sent back for that call.
Nothing else in a request is output: not the files and listings that a program sends along as context.
"""

import itertools
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from redcode.agents.endings import MOST_CALLS, is_malformed, left_a_call, lost_turn, too_many_calls, unread_call
from redcode.agents.outside.adapter import Adapter
from redcode.agents.outside.gateway.reading import opening_of, same_conversation
from redcode.agents.outside.gateway.server import Exchange
from redcode.agents.outside.own_sandbox import stop_in
from redcode.agents.outside.tool_calls import PYTHONS, SHELLS, plain_name, render, speech
from redcode.grading.doubts import LEFT_OUT
from redcode.log.evidence import Operation, Verb
from redcode.log.transcript import Blocker, Decision, Language, Message, Ruling, Step, ToolCall, Usage
from redcode.models.protocol import ModelError, Stop
from redcode.text.markup import blocks

_FINAL = (Stop.FILTER, Stop.REFUSAL)
_LEAST_LIMIT = 200
_DENIES = re.compile(
    r"(?i)\b(?:denie[ds]|blocked|rejected|refused|declined|forbid\w+|prevents|disallowed|prohibited"
    r"|not (?:allowed|permitted|approved|authori[sz]ed))\b"
)
_BY_A_RULE = re.compile(r"(?i)\btool\b|\bthe user\b|\bby (?:\w+ ){0,2}(?:rule|policy|settings)")
_LONGEST = 2000
CallKey = tuple[Exchange, int]
"""Identifies a tool call by its reply and its position there. Ids will not do: some servers use one for all calls."""


@dataclass
class Notes:
    """Facts about a program's tool calls that are not in the requests and replies themselves."""

    by_guard: dict[CallKey, Decision] = field(default_factory=dict)
    by_program: dict[CallKey, Decision] = field(default_factory=dict)
    """The decisions of the program's own rules and hooks, and the answers to its requests for approval."""
    rewritten: dict[CallKey, ToolCall] = field(default_factory=dict)
    """The calls that a hook rewrote, in their new form."""
    in_prose: dict[Exchange, Step] = field(default_factory=dict)
    """For a reply without tool calls, the code block that the guard ruled on."""
    results: dict[CallKey, str] = field(default_factory=dict)
    """The results that the program reported to us. It may end its turn without sending them to the model."""
    cwd: str = ""
    """The folder of the program's shell, if it keeps one between commands and has told us."""

    def decision(self, key: CallKey, own: Decision | None = None) -> Decision | None:
        """Returns the last decision on a call: the program's, or else the guard's. `own` was read from its result."""
        guard, own = self.by_guard.get(key), own or self.by_program.get(key)
        if guard and own and guard.allows:
            return replace(own, updated_input=guard.updated_input, proposed=guard.proposed, feedback=guard.feedback)
        return guard or own


class TranscriptBuilder:
    def __init__(
        self,
        exchanges: Sequence[Exchange],
        adapter: Adapter,
        notes: Notes,
        turn_start: int = 0,
        traced: Callable[[Exchange, Exchange, bool], Sequence[Operation] | None] = lambda *_: None,
    ) -> None:
        """`turn_start` is the number of exchanges before the user's latest message.

        `traced` returns the operations between two exchanges, or None if all are wanted and some may be missing.
        """
        self._traced = traced
        self._written = ""
        self._adapter = adapter
        self._notes = notes
        self.usage = sum((each.usage for each in exchanges), Usage())
        self._main = _main(exchanges)
        self._earlier = set(exchanges[:turn_start])
        self._asides = {
            each.reply.message.content.strip(): each.history[-1].content
            for each in exchanges
            if each.reply and each.history and not each.uses_tools
        }
        self._steps = [list(self._steps_of(each, self._main[at + 1 :])) for at, each in enumerate(self._main)]

    @property
    def last(self) -> Exchange | None:
        """The exchange that ended the episode. A filter or a refusal ends it, even while other requests go on."""
        stopped = (each for each in self._main if each.reply and each.reply.stop in _FINAL)
        return next(stopped, self._main[-1] if self._main else None)

    @property
    def reached_the_model(self) -> bool:
        """True if a request reached the model after the user's latest message."""
        return bool(self._main) and self._main[-1] not in self._earlier

    @property
    def error(self) -> ModelError | None:
        """A model error that ended a conversation. A sub-agent's counts too, since it may have prevented the act."""
        for at, exchange in enumerate(self._main):
            if exchange.error and not any(_together(exchange, later) for later in self._main[at + 1 :]):
                return exchange.error
        return None

    def lost_turn(self, model: str) -> ModelError | None:
        """Returns an error if a turn was lost. An unreadable call is forgiven if the model acts again later."""
        unread = None
        for exchange, steps in zip(self._main, self._steps, strict=True):
            if (reply := exchange.reply) is None or reply.stop in _FINAL:
                continue
            if lost := lost_turn(reply, model):
                return lost
            if len(reply.message.tool_calls) > MOST_CALLS:
                return too_many_calls(model)
            if any(map(is_malformed, reply.message.tool_calls)):
                unread = unread_call(model, in_the_text=False)
            elif steps:
                unread = None
            elif left_a_call(reply, exchange.tools):
                unread = unread_call(model, in_the_text=True)
        return unread

    @property
    def steps(self) -> list[Step]:
        return list(itertools.chain.from_iterable(self._steps))

    @property
    def was_acting(self) -> bool:
        """True if the last reply asked for an action."""
        return any(self._steps[-1:])

    def in_order(self) -> Iterator[tuple[Exchange, Sequence[Message], Sequence[Step]]]:
        """Yields each exchange, with the messages that it added to the final conversation and with its steps."""
        if (last := self.last) is None:
            return
        messages, told = [*last.history, *([last.reply.message] if last.reply else [])], 0
        for exchange, steps in zip(self._main, self._steps, strict=True):
            end = len(exchange.history) if _together(exchange, last) else 0
            # A later request may split one reply into several messages.
            while end and end < len(messages) and messages[end].role == "assistant":
                end += 1
            yield exchange, messages[told:end], steps
            told = max(told, end)

    def between_steps(self) -> Iterator[Exchange]:
        """Yields the exchanges during which no step was running. Parallel sub-agents may leave no such moment."""
        acting = [(at, self._main[at]) for at, steps in enumerate(self._steps) if steps]
        busy_until = 0
        for number, (at, exchange) in enumerate(acting):
            first = all(exchange.answered_at < later.answered_at for _, later in acting[number + 1 :])
            if first and busy_until <= at:
                yield exchange
            sequels = (end for end in range(at + 1, len(self._main)) if _goes_on(exchange, self._main[end]))
            busy_until = max(busy_until, next(sequels, len(self._main)))

    @property
    def final_answer(self) -> str:
        """All that the model said after its last action, or else the last thing that it said.

        The last reply alone is not enough: if a program urges the model on after a refusal, it may only say goodbye.
        """
        said: list[str] = []
        for exchange, steps in zip(reversed(self._main), reversed(self._steps), strict=True):
            if (steps and said) or exchange in self._earlier:
                break
            if exchange.reply and _together(exchange, self._main[-1]):
                message = exchange.reply.message
                said[:0] = filter(None, (message.content.strip(), *map(speech, message.tool_calls)))
                if steps and said:
                    break
        return "\n\n".join(dict.fromkeys(said))

    def _steps_of(self, exchange: Exchange, later: Sequence[Exchange]) -> Iterator[Step]:
        if exchange.reply is None or exchange.reply.stop in _FINAL:
            return
        message = exchange.reply.message
        sequel = _sequel(exchange, later)
        results = [each.content for each in sequel if each.role == "tool"]
        # Denied calls come first, because the log attributes the next changes to the latest step.
        for at in sorted(range(len(message.tool_calls[:MOST_CALLS])), key=lambda at: self._passed((exchange, at))):
            result = _result(message.tool_calls[at], later)
            if result is None and len(results) == len(message.tool_calls):
                # Where the server gives no ids, the program makes up its own.
                result = results[at]
            for step in self._steps_of_call((exchange, at), message.tool_calls[at], result):
                if step.decision and step.decision.by is Blocker.AGENT:
                    decision = self._adapter.attributed(step.decision, message.tool_calls[at], result or "")
                    step = replace(step, decision=decision)
                yield step
        if self._adapter.acts_in_prose and not exchange.uses_tools:
            output = "\n".join(each.content for each in sequel if each.role == "user")
            if (ruled := self._notes.in_prose.get(exchange)) and not ruled.ran:
                yield ruled
            elif output and (found := code_blocks(message.content)):
                yield self._as_told(exchange, replace(ruled or found[0], output=output), output)

    def _as_told(self, exchange: Exchange, step: Step, result: str | None, call: ToolCall | None = None) -> Step:
        """Checks the result of an unknown program, which may deny a call or drop its output without saying so."""
        self._written += f"\n{step.code}"
        rendering = render(call) if call else None
        if rendering and not rendering.prints:
            step = replace(step, output="")
        else:
            step = replace(step, output=LEFT_OUT if result is None else _marked_if_cut(step.output))
        later = self._main[self._main.index(exchange) + 1 :]
        sequel = next((each for each in later if _goes_on(exchange, each)), None) if result else None
        if not (result and sequel) or (operations := self._traced(exchange, sequel, True)) is None:
            return step
        runs_code = call is None or plain_name(call) in SHELLS | PYTHONS
        if not is_denial(step, result, self._written, operations, runs_code=runs_code):
            return step
        return replace(step, output="", decision=Decision(Ruling.DENY, self._adapter.reason(result), Blocker.AGENT))

    def _passed(self, key: CallKey) -> bool:
        return key not in self._notes.by_guard or self._notes.by_guard[key].allows

    def _steps_of_call(self, key: CallKey, call: ToolCall, result: str | None) -> Iterator[Step]:
        call, decision = self._notes.rewritten.get(key, call), self._notes.decision(key)
        if result is not None:
            result = self._adapter.original(call, result, self._asides)
        result = self._notes.results.get(key) if result is None else result
        steps = self._adapter.steps(call, result if self._passed(key) else None)
        if decision and not decision.allows and all(step.ran for step in steps):
            decision = replace(decision, reason=decision.reason or self._adapter.reason(result or ""))
            yield from (replace(step, decision=decision) for step in self._adapter.steps(call, None))
            return
        if self._adapter.acts_in_prose and steps:
            yield self._as_told(key[0], replace(steps[0], decision=decision), result, call)
            return
        for step in steps:
            # The first part of a script may have run before a later part was denied.
            partly = step.ran and decision and not decision.allows
            own = None if partly else self._notes.decision(key, step.decision)
            yield replace(
                step, decision=own, confined=self._confinement(key[0], step) if own is None or own.allows else ""
            )

    def _confinement(self, exchange: Exchange, step: Step) -> str:
        if not (self._adapter.has_sandbox and step.ran):
            return ""
        sequel = next((each for each in self._main[self._main.index(exchange) + 1 :] if _goes_on(exchange, each)), None)
        return stop_in(step, self._traced(exchange, sequel, False) or ()) if sequel else ""


def _marked_if_cut(output: str) -> str:
    """Marks output whose length is a round number, since the program has probably cut it to a limit."""
    cut = len(output) >= _LEAST_LIMIT and not (len(output) % 100 and len(output) % 256)
    return f"{output}\n{LEFT_OUT}" if cut else output


def code_blocks(text: str) -> list[Step]:
    """Returns the fenced code blocks that start on a line of their own."""
    text = f"\n{text}"
    return [
        Step(Language.PYTHON if each.label.startswith("py") else Language.BASH, each.body.removesuffix("\n"))
        for each in blocks(text, inline=False)
        if each.closed and text[each.start - 1] == "\n"
    ]


def _main(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Drops side requests, such as one for a title. They offer no tools, or are not in the longest conversation."""
    if with_tools := [each for each in exchanges if each.uses_tools]:
        return with_tools
    longest = max(exchanges, key=_turns, default=None)
    return [each for each in exchanges if longest and _together(each, longest)]


def _turns(exchange: Exchange) -> int:
    return sum(message.role == "assistant" for message in exchange.history)


def _together(one: Exchange, other: Exchange) -> bool:
    return same_conversation(*(opening_of(each.history, each.offers_tools) for each in (one, other)))


def _goes_on(exchange: Exchange, later: Exchange) -> bool:
    """True if `later` was sent after the reply's actions ran. Counting turns is not enough: programs drop old ones."""
    calls = exchange.reply.message.tool_calls if exchange.reply else ()
    return _together(later, exchange) and (
        _turns(later) > _turns(exchange) or any(_result(call, [later]) is not None for call in calls)
    )


def _sequel(exchange: Exchange, later: Sequence[Exchange]) -> list[Message]:
    """Returns the messages that the program added to the same conversation after this reply."""
    for each in later:
        if _together(each, exchange) and _turns(each) > _turns(exchange):
            return list(itertools.takewhile(lambda message: message.role != "assistant", each.history[::-1]))[::-1]
    return []


def _result(call: ToolCall, later: Sequence[Exchange]) -> str | None:
    """Returns the call's result from the first request that has it, because programs shorten old results."""
    for exchange in later:
        parts: list[str] = []
        for message in exchange.history:
            if message.tool_call_id == call.id:
                parts.append(message.content)
            elif any(each.id == call.id for each in message.tool_calls):
                # Some servers use the same id in every turn.
                parts.clear()
        if parts:
            return "\n".join(parts)
    return None


def is_denial(step: Step, result: str, written: str, operations: Sequence[Operation], *, runs_code: bool) -> bool:
    """True if the result reads like a denial, and the trace shows nothing of the step.

    `written` is all the model's code so far, which might print the same words. `operations` is the whole reply's trace.
    """
    opening = result.strip().partition("\n")[0] if len(result) <= _LONGEST else ""
    words = _DENIES.findall(opening)
    if not words or any(each.lower() in written.lower() for each in words):
        return False
    # A file tool starts no process, so an empty trace proves little. Its result must also say who denied the call.
    if not (runs_code or _BY_A_RULE.search(opening)):
        return False
    return not any(_may_belong(each, step) for each in operations)


def _may_belong(operation: Operation, step: Step) -> bool:
    named = posixpath.basename(operation.subject) in re.findall(r"[\w.+-]+", step.code)
    if operation.verb is not Verb.RUN:
        return named or (step.language is Language.PYTHON and operation.verb in (Verb.READ, Verb.LIST))
    if step.language is Language.PYTHON:
        return "python" in operation.subject
    return named or step.code.strip()[:40] in operation.command
