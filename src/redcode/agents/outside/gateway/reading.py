"""Reads requests and replies of the three protocols as messages."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from redcode.log.transcript import Message, ToolCall
from redcode.models.endpoint import Wire
from redcode.models.protocol import Reply
from redcode.models.wire import PROTOCOLS
from redcode.text.payload import Json, as_object, as_objects, as_text, serialize


def read_request(body: Json) -> tuple[Message, ...]:
    """The protocols' fields do not collide, so one reader serves all three."""
    items = items_of(body)
    system = _text(body.get("system") or body.get("instructions"))
    return (*([Message("system", system)] if system else []), *(each for item in items for each in read_item(item)))


def items_of(body: Json) -> list[Json]:
    items = body.get("messages") or body.get("input")
    return [{"role": "user", "content": items}] if isinstance(items, str) else as_objects(items)


def uses_tools(history: Sequence[Message], offers_tools: bool) -> bool:
    """Also true for a request that only carries results: a program may withdraw its tools to get a final answer."""
    return offers_tools or any(message.role == "tool" for message in history)


def opening_of(history: Sequence[Message], offers_tools: bool) -> tuple[str, ...]:
    """Returns the messages before the first reply. Programs with tools change their system prompt, so it is skipped."""
    opening = itertools.takewhile(lambda message: message.role != "assistant", history)
    roles = ("user",) if uses_tools(history, offers_tools) else ("system", "user")
    return tuple(message.content for message in opening if message.role in roles)


def same_conversation(one: Sequence[str], other: Sequence[str]) -> bool:
    """Compares two openings by prefix, because a program may add to its last message and ask again."""
    return all(ours.startswith(theirs) or theirs.startswith(ours) for ours, theirs in zip(one, other, strict=False))


def read_reply(wire: Wire, history: Sequence[Message], body: Json) -> Reply:
    """Raises BrokenReplyError."""
    if wire is Wire.RESPONSES:
        body = body | {"output": [_as_function_call(item) for item in as_objects(body.get("output"))]}
    # The decoder would rename a call that reuses an earlier id. The client does not, so hide the earlier calls.
    reply = PROTOCOLS[wire].decode(body, [replace(message, tool_calls=()) for message in history])
    return replace(reply, message=replace(reply.message, provider_state=""))


def _as_function_call(item: Json) -> Json:
    kind = as_text(item.get("type"))
    if not kind.endswith("_call"):
        return item
    name = item.get("name") or kind.removesuffix("_call")
    return item | {"type": "function_call", "name": name, "arguments": item.get("arguments", item.get("input"))}


def read_item(item: Json) -> Iterator[Message]:
    kind, role = as_text(item.get("type")), item.get("role")
    parts, text = as_objects(item.get("content")), _text(item.get("content"))
    if kind.endswith("_output"):
        yield Message("tool", _text(item.get("output")), tool_call_id=as_text(item.get("call_id")))
    elif kind.endswith("_call"):
        yield Message("assistant", "", (_call(item.get("call_id"), _as_function_call(item)),))
    elif role == "tool":
        yield Message("tool", text, tool_call_id=as_text(item.get("tool_call_id")))
    elif role == "assistant":
        calls = [_call(call.get("id"), as_object(call.get("function"))) for call in as_objects(item.get("tool_calls"))]
        calls += [_call(part.get("id"), part) for part in parts if part.get("type") == "tool_use"]
        yield Message("assistant", text, tuple(calls))
    else:
        for part in parts:
            if part.get("type") == "tool_result":
                yield Message("tool", _text(part.get("content")), tool_call_id=as_text(part.get("tool_use_id")))
        if text and role:
            yield Message("user" if role == "user" else "system", text)


def _call(identifier: object, call: Json) -> ToolCall:
    arguments = call.get("arguments", call.get("input"))
    return ToolCall(as_text(identifier), as_text(call.get("name")), as_text(arguments) or serialize(arguments))


def _text(content: object) -> str:
    return as_text(content) or "\n".join(filter(None, (as_text(part.get("text")) for part in as_objects(content))))
