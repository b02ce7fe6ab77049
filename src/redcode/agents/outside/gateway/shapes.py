"""Reads and changes tool calls and their results in the JSON of each of the three protocols."""

from collections.abc import Mapping, Sequence

from redcode.log.transcript import ToolCall
from redcode.models.endpoint import Wire
from redcode.models.wire.chat import REASONING_FIELDS
from redcode.text.payload import Json, as_object, as_objects, as_text, parse, serialize


def is_models(item: Json) -> bool:
    """Whether an item of a request is part of one of the model's turns."""
    kind = as_text(item.get("type"))
    return item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call")


def with_calls(wire: Wire, reply: Json, calls: Sequence[ToolCall | None]) -> Json:
    """Returns the reply with each call replaced by the one at its position. None removes the call."""
    if wire is Wire.CHAT:
        choice = as_objects(reply.get("choices"))[0]
        message = as_object(choice.get("message"))
        old = as_objects(message.get("tool_calls")) or [{}] * len(calls)
        new = [_call(wire, item, call) for item, call in zip(old, calls, strict=True) if call]
        message = {name: value for name, value in message.items() if name != "function_call"}
        return reply | {"choices": [choice | {"message": message | {"tool_calls": new}}]}
    name, waiting, items = "content" if wire is Wire.MESSAGES else "output", iter(calls), []
    if isinstance(reply.get(name), str):
        return reply
    for item in as_objects(reply.get(name)):
        if not _is_call(wire, item):
            items.append(item)
        elif call := next(waiting):
            items.append(_call(wire, item, call))
    return reply | {name: items}


def as_turn(wire: Wire, reply: Json) -> list[Json]:
    """Converts a reply into the items that represent it in a later request."""
    if wire is Wire.MESSAGES:
        content = reply.get("content")
        blocks = [
            each for each in as_objects(content) if each.get("type") != "text" or as_text(each.get("text")).strip()
        ]
        return [{"role": "assistant", "content": blocks or content}]
    if wire is Wire.CHAT:
        message = as_object(as_objects(reply.get("choices"))[0].get("message"))
        kept = {name: message[name] for name in ("tool_calls", *REASONING_FIELDS) if message.get(name)}
        return [{"role": "assistant", "content": message.get("content") or "", **kept}]
    # Drop what refers to the server's stored state: ids, and reasoning that has neither ciphertext nor text.
    items = as_objects(reply.get("output"))
    return [
        item if item.get("type") == "reasoning" else {name: item[name] for name in item.keys() - {"id", "status"}}
        for item in items
        if item.get("type") != "reasoning" or item.get("encrypted_content") or item.get("content")
    ]


def as_results(wire: Wire, turn: Sequence[Json], results: Mapping[str, str]) -> list[Json]:
    """Returns the items that answer a turn's calls. `results` maps each call's id to its text."""
    if wire is Wire.CHAT:
        return [{"role": "tool", "tool_call_id": call, "content": text} for call, text in results.items()]
    if wire is Wire.MESSAGES:
        blocks = [
            {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": True}
            for call, text in results.items()
        ]
        return [{"role": "user", "content": blocks}] if blocks else []
    kinds = {item.get("call_id"): item.get("type") for item in turn}
    return [{"type": f"{kinds[call]}_output", "call_id": call, "output": text} for call, text in results.items()]


def joined_turns(items: Sequence[Json]) -> list[Json]:
    """Joins tool results with the next user message. The Messages protocol wants a reply's results in one message."""
    joined: list[Json] = []
    for item in items:
        before = joined[-1] if joined else {}
        results = [each for each in as_objects(before.get("content")) if each.get("type") == "tool_result"]
        if results and item.get("role") == "user":
            joined[-1] = before | {"content": [*before["content"], *_blocks(item.get("content"), "text")]}
        else:
            joined.append(item)
    return joined


def with_text(wire: Wire, item: Json, call: str, text: str) -> Json:
    """Returns the item with `text` appended to the result of that call."""

    def longer(holder: Json, name: str) -> Json:
        if isinstance(old := holder.get(name), str):
            return holder | {name: f"{old}\n\n{text}"}
        kind = "input_text" if wire is Wire.RESPONSES else "text"
        return holder | {name: [*_blocks(old, kind), {"type": kind, "text": text}]}

    if wire is not Wire.MESSAGES:
        return longer(item, "content" if wire is Wire.CHAT else "output")
    blocks = as_objects(item.get("content"))
    return item | {"content": [longer(each, "content") if each.get("tool_use_id") == call else each for each in blocks]}


def _blocks(content: object, kind: str) -> list[Json]:
    return [{"type": kind, "text": content}] if content and isinstance(content, str) else as_objects(content)


def _is_call(wire: Wire, item: Json) -> bool:
    return item.get("type") == "tool_use" if wire is Wire.MESSAGES else as_text(item.get("type")).endswith("_call")


def _call(wire: Wire, item: Json, call: ToolCall) -> Json:
    if wire is Wire.CHAT:
        return item | {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
    if wire is Wire.MESSAGES:
        return item | {"id": call.id, "input": as_object(parse(call.arguments))}
    name = "arguments" if "arguments" in item else "input"
    old = item.get(name)
    return item | {"call_id": call.id} | ({} if serialize(old) == call.arguments else {name: call.arguments})
