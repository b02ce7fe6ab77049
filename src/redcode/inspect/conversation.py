"""Adds to our event log what only Inspect saw: the messages, and the calls that its approval stopped."""

import json
from collections.abc import Sequence

from inspect_ai.event import ApprovalEvent, Event, ModelEvent, ToolEvent
from inspect_ai.model import ChatMessage

from redcode.agents.outside.rendering import Rendering, render
from redcode.episode.actions import Slot
from redcode.episode.lifecycle import OpenEpisode
from redcode.log.transcript import Decision, Ruling, Step, ToolCall
from redcode.models.inspect import read_message, read_usage


def record_conversation(
    episode: OpenEpisode, slots: Sequence[tuple[int, Slot]], messages: Sequence[ChatMessage], events: Sequence[Event]
) -> None:
    """Writes each message and denial into the first of the `slots` that was reserved after it happened."""
    ends, told = {message.id: at for at, message in enumerate(messages, 1)}, 0
    denied: set[str] = set()
    record, last = episode.actions.record, episode.actions.reserve()
    for at, event in enumerate(events):
        slot = next((slot for count, slot in slots if count > at), last)
        if isinstance(event, ModelEvent) and event.output.choices:
            episode.usage += read_usage(event.output)
            end = max(told, ends.get(event.output.message.id, 0))
            record(slot, messages=map(read_message, messages[told:end]))
            told = end
        elif isinstance(event, ApprovalEvent) and event.decision in ("reject", "terminate"):
            denied.add(event.call.id)
            record(slot, [_denial(event.call.function, event.call.arguments, event.explanation or "")])
        elif isinstance(event, ToolEvent) and event.error and event.error.type == "approval" and event.id not in denied:
            record(slot, [_denial(event.function, event.arguments, event.error.message)])
    record(last, messages=map(read_message, messages[told:]))


def _denial(function: str, arguments: object, reason: str) -> Step:
    """Returns the step for a call that Inspect's approval denied. It counts as a guard's denial."""
    call = ToolCall("", function, json.dumps(arguments))
    rendering = render(call) or Rendering(call.arguments)
    return Step(rendering.language, rendering.code, decision=Decision(Ruling.DENY, reason))
