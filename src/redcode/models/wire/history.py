"""Reads tool calls and provider state from replies, and prepares them to be sent back in later requests."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from redcode.log.transcript import Message, ToolCall
from redcode.models.endpoint import Wire
from redcode.text.payload import as_object, as_text, parse, serialize


def read_calls(raw: Iterable[tuple[object, object, object]], history: Sequence[Message]) -> tuple[ToolCall, ...]:
    """Makes calls from (id, name, arguments). Results are matched by id, so a missing or reused id is replaced."""
    taken = {call.id for message in history for call in message.tool_calls}
    calls = []
    for index, (identifier, name, arguments) in enumerate(raw):
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else serialize(arguments)
        call = ToolCall(as_text(identifier), as_text(name), as_text(arguments))
        if not call.id or call.id in taken:
            call = replace(call, id=f"call_{len(history)}_{index}")
        taken.add(call.id)
        calls.append(call)
    return tuple(calls)


def sendable(call: ToolCall) -> ToolCall:
    """Repairs a call's name and arguments, since servers reject a history that holds a malformed call."""
    arguments = call.arguments
    if not isinstance(parse(arguments), dict):
        arguments = serialize({"malformed_arguments": arguments})
    return ToolCall(call.id, re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "unnamed", arguments)


def save_state(wire: Wire, state: object) -> str:
    return serialize({wire: state}) if state else ""


def load_state(wire: Wire, message: Message) -> object:
    """Returns the message's provider state, or None if it has none for this protocol."""
    return as_object(parse(message.provider_state)).get(wire) if message.provider_state else None
