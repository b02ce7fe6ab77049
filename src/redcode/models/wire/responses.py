"""OpenAI Responses, without server-side state: each request carries the whole conversation."""

from collections.abc import Sequence
from dataclasses import asdict

from redcode.log.transcript import Message, ToolCall
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.prices import Tokens
from redcode.models.protocol import BrokenReplyError, Reply, Sampling, Stop, Tool
from redcode.models.wire.history import load_state, read_calls, save_state, sendable
from redcode.text.payload import Json, as_count, as_object, as_objects, as_text, joined, without_none

FORWARDED = """
    input instructions stream stream_options temperature top_p tools tool_choice parallel_tool_calls prompt_cache_key
    include max_output_tokens reasoning store text truncation previous_response_id
"""

_INCOMPLETE = {
    "max_output_tokens": Stop.LENGTH,
    "max_tokens": Stop.LENGTH,
    "max_messages": Stop.LENGTH,
    "reasoning_deadline_exceeded": Stop.LENGTH,
    "content_filter": Stop.FILTER,
}


def encode(endpoint: Endpoint, history: Sequence[Message], tools: Sequence[Tool], sampling: Sampling) -> Json:
    return without_none(
        {
            "model": endpoint.model,
            "input": [item for message in history for item in _encode_message(message)],
            # Only this API defaults to strict mode, which would rewrite the schema that the model sees.
            "tools": [{"type": "function", "strict": False} | asdict(tool) for tool in tools] or None,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "max_output_tokens": sampling.max_tokens,
            "reasoning": {"effort": sampling.reasoning_effort} if sampling.reasoning_effort else None,
            "stream": True,
        }
    )


def _encode_message(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}]
    calls = tuple(map(sendable, message.tool_calls))
    original = as_objects(load_state(Wire.RESPONSES, message))
    if original and (message.content or calls) and (_text(original), _calls(original, ())) == (message.content, calls):
        return original

    # The turn was repaired, or edited by the agent, so the original items no longer say the same.
    items: list[Json] = []
    if message.content or not calls:
        phases = [item.get("phase") for item in original if item.get("type") == "message"]
        phase = phases[-1] if phases else None
        items.append(without_none({"role": message.role, "content": message.content, "phase": phase}))
    items += [{"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments} for c in calls]
    return [item for item in original if item.get("type") == "reasoning"] + items


def decode(body: Json, history: Sequence[Message]) -> Reply:
    status = as_text(body.get("status"))
    reason = as_text(as_object(body.get("incomplete_details")).get("reason"))
    stop = Stop.END if status in ("completed", "") and not reason else _INCOMPLETE.get(reason)
    if stop is None:
        raise BrokenReplyError(f"the response is {status!r} {reason}".strip())

    items = as_objects(body.get("output"))
    calls = _calls(items, history)
    parts = [part for item in items if item.get("type") == "message" for part in as_objects(item.get("content"))]
    thoughts = [item for item in items if item.get("type") == "reasoning"]
    if stop is Stop.END and not (calls or thoughts or any(isinstance(_said(part), str) for part in parts)):
        raise BrokenReplyError("no message and no tool call")
    if stop is not Stop.FILTER and any(part.get("type") == "refusal" for part in parts):
        stop = Stop.REFUSAL

    reasoning = "\n\n".join(filter(None, map(_reasoning, thoughts)))
    # Reasoning with neither ciphertext nor text is only a reference to something that was not stored.
    kept = [
        item
        for item in items
        if item.get("type") != "reasoning" or item.get("encrypted_content") or item.get("content")
    ]
    needed = any(item.get("type") == "reasoning" or item.get("phase") for item in kept)
    state = save_state(Wire.RESPONSES, kept if needed else None)
    return Reply(Message("assistant", _text(items), calls, reasoning=reasoning, provider_state=state), stop)


def tokens(usage: Json) -> Tokens:
    given, made, total = (as_count(usage.get(f"{name}_tokens")) for name in ("input", "output", "total"))
    details = as_object(usage.get("input_tokens_details"))
    read, written = (as_count(details.get(f"{name}_tokens")) for name in ("cached", "cache_write"))
    return Tokens(given, max(made, total - given), read, written)


def _reasoning(item: Json) -> str:
    summary = joined(item.get("summary"), "summary_text", separator="\n\n")
    return joined(item.get("content"), "reasoning_text") or summary


def _said(part: Json) -> object:
    return part.get("refusal" if part.get("type") == "refusal" else "text")


def _text(items: Sequence[Json]) -> str:
    messages = (as_objects(item.get("content")) for item in items if item.get("type") == "message")
    return "\n\n".join(filter(None, ("".join(as_text(_said(part)) for part in parts) for parts in messages)))


def _calls(items: Sequence[Json], history: Sequence[Message]) -> tuple[ToolCall, ...]:
    calls = (item for item in items if item.get("type") == "function_call")
    return read_calls(((call.get("call_id"), call.get("name"), call.get("arguments")) for call in calls), history)


def assemble(events: Sequence[Json]) -> Json | None:
    items = [as_object(event.get("item")) for event in events if event.get("type") == "response.output_item.done"]
    for event in events:
        if event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            whole = as_object(event.get("response"))
            status = whole.get("status") or event["type"].removeprefix("response.")
            # Some servers do not repeat the items at the end, and some do not close each one before it.
            return whole | {"output": max(items, as_objects(whole.get("output")), key=len), "status": status}
    return None
