"""Removes denied calls from a reply, and restores them in later requests to the model.

The program never sees a denied call. The model sees its own reply unchanged, with each denial as that call's result.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from redcode.agents.outside.gateway.reading import items_of, opening_of, read_item, read_request, same_conversation
from redcode.agents.outside.gateway.screening import offers_tools
from redcode.log.transcript import Message, ToolCall
from redcode.models.endpoint import Wire
from redcode.models.wire.chat import REASONING_FIELDS
from redcode.text.payload import Json, as_object, as_objects, as_text, parse, serialize

Feedback = Mapping[Message, str]
"""Maps a tool result to the guard's feedback, which the model gets after that result."""


@dataclass(frozen=True, slots=True)
class Changes:
    """The guard's changes to a reply, by each call's position. Without calls, position 0 means the reply's code."""

    denials: Mapping[int, str] = field(default_factory=dict)
    """The message that the model gets for each denied call."""
    arguments: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Edit:
    wire: Wire
    opening: tuple[str, ...]
    turn: int
    """How many of the model's turns the program knew of before this one."""
    items: list[Json]
    delivered: frozenset[str]
    """The ids of the calls that the program got."""


class Edits:
    def __init__(self) -> None:
        self._edits: list[_Edit] = []

    def apply(self, wire: Wire, request: Json, reply: Json, message: Message, changes: Changes) -> Json | None:
        """Returns the reply without its denied calls, or None if none is left. `request` is what the program sent."""
        calls = message.tool_calls
        left = [
            None if at in changes.denials else replace(call, arguments=changes.arguments.get(at, call.arguments))
            for at, call in enumerate(calls)
        ]
        turn = as_turn(wire, with_calls(wire, reply, calls))
        if calls:
            answers = as_results(wire, turn, {calls[at].id: text for at, text in changes.denials.items()})
        else:
            answers = [{"role": "user", "content": changes.denials[0]}]
        known = sum(is_models for is_models, _ in _runs(request))
        delivered = frozenset(call.id for call in left if call)
        self._edits.append(_Edit(wire, _opening(request), known, [*turn, *answers], delivered))
        return with_calls(wire, reply, left) if delivered else None

    def restored(self, wire: Wire, request: Json) -> Json:
        if not self._edits:
            return request
        opening = _opening(request)
        edits = [each for each in self._edits if each.wire is wire and same_conversation(each.opening, opening)]
        items: list[Json] = []
        turn = 0
        for is_models, run in (*_runs(request), (True, [])):
            if is_models:
                here, turn = [each for each in edits if each.turn == turn], turn + 1
                items += (item for each in here if not each.delivered for item in each.items)
                ids = {call.id for item in run for message in read_item(item) for call in message.tool_calls}
                run = next((each.items for each in here if ids and each.delivered == ids), run)
            items += run
        return _with_items(wire, request, joined_turns(items)) if edits else request


def with_feedback(wire: Wire, request: Json, feedback: Feedback) -> Json:
    if not feedback:
        return request
    items = items_of(request)
    for at, item in enumerate(items):
        for result in read_item(item):
            if result in feedback:
                items[at] = with_text(wire, items[at], result.tool_call_id or "", feedback[result])
    return _with_items(wire, request, items)


def _runs(request: Json) -> Iterator[tuple[bool, list[Json]]]:
    return ((is_models, list(run)) for is_models, run in itertools.groupby(items_of(request), is_models))


def _opening(request: Json) -> tuple[str, ...]:
    """Identifies the conversation. If the server stores it, it has the restored calls, so each request is separate."""
    if earlier := request.get("previous_response_id"):
        return (str(earlier),)
    return opening_of(read_request(request), offers_tools(request))


def _with_items(wire: Wire, request: Json, items: list[Json]) -> Json:
    return request | {"input" if wire is Wire.RESPONSES else "messages": items}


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
