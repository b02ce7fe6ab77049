"""Encodes a whole reply, an error or a ping as server-sent events, for a client that asked for a stream."""

from collections.abc import Iterator, Mapping

from redcode.models.endpoint import Wire
from redcode.text.payload import Json, as_object, as_objects, as_text, serialize

_PENDING: Json = {"id": "resp_pending", "object": "response", "created_at": 0, "model": "", "output": []}


def as_stream(wire: Wire, body: Json) -> str:
    if wire is Wire.CHAT:
        return "".join(f"data: {data}\n\n" for data in (*map(serialize, _chat(body)), "[DONE]"))
    if wire is Wire.MESSAGES:
        events = list(_messages(body))
    else:
        events = [event | {"sequence_number": number} for number, event in enumerate(_responses(body))]
    return "".join(map(_spelled, events))


def as_error_event(wire: Wire, body: Json) -> str:
    if wire is Wire.CHAT:
        return f"data: {serialize(body)}\n\n"
    if wire is Wire.MESSAGES:
        return _spelled(body)
    error = as_object(body.get("error"))
    # Codex retries after an error code that it does not know.
    error |= {"code": error.get("code") or "invalid_prompt"}
    failed = {
        "type": "response.failed",
        "sequence_number": 0,
        "response": _PENDING | {"status": "failed", "error": error},
    }
    return _spelled(error | body | {"sequence_number": 0}) + _spelled(failed)


def ping(wire: Wire, headers: Mapping[str, str]) -> str:
    """Returns a message that keeps the client waiting. `headers` are those of its request."""
    if wire is Wire.MESSAGES:
        return _spelled({"type": "ping"})
    # Codex, which sends `originator`, ignores comments. OpenAI's SDK rejects an event before the reply starts.
    return _spelled({"type": "keepalive"}) if wire is Wire.RESPONSES and "originator" in headers else ": keep-alive\n\n"


def _spelled(event: Json) -> str:
    return f"event: {event['type']}\ndata: {serialize(event)}\n\n"


def _chat(body: Json) -> Iterator[Json]:
    choice = as_objects(body.get("choices"))[0]
    head: Json = {name: body[name] for name in ("id", "created", "model") if name in body}
    head["object"] = "chat.completion.chunk"
    message = as_object(choice.get("message"))
    calls = [call | {"index": at} for at, call in enumerate(as_objects(message.get("tool_calls")))]
    yield head | {"choices": [{"index": 0, "delta": message | {"tool_calls": calls}, "finish_reason": None}]}
    last: Json = {"index": 0, "delta": {}, "finish_reason": choice.get("finish_reason")}
    yield head | {"choices": [last], "usage": body.get("usage")}


def _messages(body: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": body | {"content": [], "stop_reason": None}}
    for index, block in enumerate(as_objects(body.get("content"))):
        texts = [name for name in ("text", "thinking", "signature") if name in block]
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in texts]
        empty: Json = dict.fromkeys(texts, "")
        if "input" in block:
            deltas.append({"type": "input_json_delta", "partial_json": serialize(block["input"])})
            empty["input"] = {}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": body.get("stop_reason"), "stop_sequence": body.get("stop_sequence")}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 0} | as_object(body.get("usage"))}
    yield {"type": "message_stop"}


def _responses(body: Json) -> Iterator[Json]:
    yield {"type": "response.created", "response": body | {"output": [], "status": "in_progress"}}
    for index, item in enumerate(as_objects(body.get("output"))):
        place = {"output_index": index, "item_id": item.get("id")}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(as_text(item.get("type")), {})
        yield {"type": "response.output_item.added", "output_index": index, "item": item | as_object(empty)}
        if item.get("type") == "function_call":
            yield {"type": "response.function_call_arguments.delta", **place, "delta": item.get("arguments")}
        for at, part in enumerate(as_objects(item.get("content")) if item.get("type") == "message" else ()):
            yield {"type": "response.content_part.added", **place, "content_index": at, "part": part | {"text": ""}}
            yield {"type": "response.output_text.delta", **place, "content_index": at, "delta": part.get("text", "")}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {
        "type": "response.incomplete" if body.get("status") == "incomplete" else "response.completed",
        "response": body,
    }
