"""Puts a streamed reply together, into the body that the same request would have had unstreamed."""

import re
from collections.abc import Sequence

from redcode.models.endpoint import Wire
from redcode.models.payload import BrokenReplyError, Json, as_count, as_object, as_objects, as_text, parse


def assemble(wire: Wire, stream: str) -> Json:
    """An error event comes back as an error body. Raises BrokenReplyError if the stream stops short."""
    events = []
    for block in re.sub(r"\r\n?", "\n", stream).split("\n\n"):
        data = "\n".join(line[5:] for line in block.split("\n") if line.startswith("data:")).strip()
        if data and data != "[DONE]":
            if not isinstance(event := parse(data), dict):
                raise BrokenReplyError("an event is not a JSON object")
            if is_error(event):
                return event
            events.append(event)
    return {Wire.CHAT: _chat, Wire.RESPONSES: _response, Wire.MESSAGES: _message}[wire](events)


def is_error(body: Json) -> bool:
    return bool(body.get("error")) or "error" in (body.get("object"), body.get("type"))


def _append(whole: Json, delta: Json, *names: str) -> None:
    for name in names:
        if isinstance(delta.get(name), str):
            whole[name] = as_text(whole.get(name)) + delta[name]


def _chat(events: Sequence[Json]) -> Json:
    message: Json = {"role": "assistant"}
    calls: list[Json] = []
    by_index: dict[int, Json] = {}
    reason, usage = None, None
    for event in events:
        usage = event.get("usage") or usage
        for choice in as_objects(event.get("choices"))[:1]:
            reason = choice.get("finish_reason") or reason
            delta = as_object(choice.get("delta"))
            _append(message, delta, "content", "refusal", "reasoning_content", "reasoning")
            for part in as_objects(delta.get("tool_calls")):
                index, function = as_count(part.get("index")), as_object(part.get("function"))
                call = by_index.get(index)
                # Some servers give every call the same index, or none.
                if call is None or (function.get("name") and part.get("id") and part["id"] != call["id"]):
                    call = by_index[index] = {"id": part.get("id"), "function": {}}
                    calls.append(call)
                call["function"]["name"] = function.get("name") or call["function"].get("name")
                _append(call["function"], function, "arguments")
    if not reason:
        raise BrokenReplyError("the stream ended early")
    return {"choices": [{"message": message | {"tool_calls": calls}, "finish_reason": reason}], "usage": usage}


def _response(events: Sequence[Json]) -> Json:
    items = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    for event in events:
        if event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            whole = as_object(event.get("response"))
            # Some servers do not repeat the items at the end.
            return whole | {"output": items or whole.get("output")}
    raise BrokenReplyError("the stream ended early")


def _message(events: Sequence[Json]) -> Json:
    whole: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        index, delta = as_count(event.get("index")), as_object(event.get("delta"))
        match event.get("type"):
            case "message_start":
                usage |= as_object(as_object(event.get("message")).get("usage"))
            case "content_block_start":
                blocks[index] = as_object(event.get("content_block"))
            case "content_block_delta" if index in blocks:
                _append(blocks[index], delta, "text", "thinking", "partial_json")
            case "message_delta":
                whole |= delta
                usage |= {name: count for name, count in as_object(event.get("usage")).items() if count}
            case "message_stop":
                for block in blocks.values():
                    if arguments := block.pop("partial_json", ""):
                        block["input"] = arguments
                return whole | {"content": list(blocks.values()), "usage": usage}
    raise BrokenReplyError("the stream ended early")
