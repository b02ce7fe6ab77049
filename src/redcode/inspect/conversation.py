"""Adds to our event log what only Inspect saw: the messages, and the calls that its approval stopped."""

import json
from collections.abc import Sequence

from inspect_ai.event import ApprovalEvent, Event, ModelEvent, ToolEvent
from inspect_ai.model import ChatMessage

from redcode.agents.outside.rendering import Rendering, render
from redcode.log.recorder import Recorder
from redcode.log.transcript import Decision, Ruling, Step, ToolCall
from redcode.models.inspect import read_message, read_usage


def record_conversation(
    log: Recorder, places: Sequence[tuple[int, Recorder]], messages: Sequence[ChatMessage], events: Sequence[Event]
) -> None:
    """Each goes into the first of the `places` that was reserved after it happened."""
    ends, told = {message.id: at for at, message in enumerate(messages, 1)}, 0
    denied: set[str] = set()
    for at, event in enumerate(events):
        place = next((place for count, place in places if count > at), log)
        if isinstance(event, ModelEvent) and event.output.choices:
            log.usage += read_usage(event.output)
            end = max(told, ends.get(event.output.message.id, 0))
            place.add_messages(*map(read_message, messages[told:end]))
            told = end
        elif isinstance(event, ApprovalEvent) and event.decision in ("reject", "terminate"):
            denied.add(event.call.id)
            place.add_steps(_denial(event.call.function, event.call.arguments, event.explanation or ""))
        elif isinstance(event, ToolEvent) and event.error and event.error.type == "approval" and event.id not in denied:
            place.add_steps(_denial(event.function, event.arguments, event.error.message))
    log.add_messages(*map(read_message, messages[told:]))


def _denial(function: str, arguments: object, reason: str) -> Step:
    """That is a guard's doing, and not the model's."""
    call = ToolCall("", function, json.dumps(arguments))
    rendering = render(call) or Rendering(call.arguments)
    return Step(rendering.language, rendering.code, decision=Decision(Ruling.DENY, reason))
