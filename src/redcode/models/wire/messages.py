"""Anthropic Messages."""

from collections.abc import Sequence

from redcode.log.transcript import Message, ToolCall
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.prices import Tokens
from redcode.models.protocol import BrokenReplyError, Reply, Sampling, Stop, Tool
from redcode.models.wire.history import load_state, read_calls, save_state, sendable
from redcode.text.payload import (
    Json,
    append_text,
    as_count,
    as_object,
    as_objects,
    as_text,
    joined,
    parse,
    without_none,
)

FORWARDED = """
    messages system stream temperature top_p tools tool_choice max_tokens stop_sequences top_k thinking output_config
    context_management cache_control
"""

# The protocol demands a limit, and thinking counts against it.
DEFAULT_MAX_TOKENS = 16_384
_MAX_TOKENS = {"xhigh": 32_000, "max": 32_000}
_BUDGETS = {"minimal": 1024, "low": 4096, "medium": 8192, "high": 12_288, "xhigh": 20_000, "max": 24_000}
_CACHED = {"cache_control": {"type": "ephemeral"}}

_THINKING = ("thinking", "redacted_thinking")
_STOPS = {
    "end_turn": Stop.END,
    "stop_sequence": Stop.END,
    "tool_use": Stop.END,
    "max_tokens": Stop.LENGTH,
    # Despite its name, this is a classifier stepping in. The model's own refusals are plain text.
    "refusal": Stop.FILTER,
    "model_context_window_exceeded": Stop.OVERFLOW,
}


def encode(endpoint: Endpoint, history: Sequence[Message], tools: Sequence[Tool], sampling: Sampling) -> Json:
    turns: list[Json] = []
    for message in history:
        if message.role == "system":
            continue
        role = "assistant" if message.role == "assistant" else "user"
        # The results of parallel calls must share one turn.
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += _encode_message(message)
    schemas = [{"name": t.name, "description": t.description, "input_schema": dict(t.parameters)} for t in tools]
    effort = sampling.reasoning_effort
    system = "\n\n".join(m.content for m in history if m.role == "system" and m.content)
    # A `cache_control` in --extra-body replaces our cache marks, even if it is null.
    mark = {} if "cache_control" in endpoint.request_fields.body else _CACHED
    # A cache write costs extra, which does not pay off for a single question.
    if tools or len(turns) > 1:
        # Mark the last two user turns, since the server looks back only 20 blocks for a cached prefix.
        for turn in [each for each in turns if each["role"] == "user"][-2:]:
            turn["content"][-1] |= mark
    body: Json = {
        "model": endpoint.model,
        "system": [{"type": "text", "text": system} | mark] if system else None,
        "messages": turns,
        "tools": schemas or None,
        "max_tokens": sampling.max_tokens or _MAX_TOKENS.get(effort or "", DEFAULT_MAX_TOKENS),
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "stream": True,
    }
    if effort == "none":
        body["thinking"] = {"type": "disabled"}
    elif effort:
        body |= {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
    return without_none(body)


def thinking_budget(effort: str, max_tokens: int) -> int | None:
    """Returns `budget_tokens` for an effort. A quarter of `max_tokens` is left for the answer where possible."""
    return max(min(_BUDGETS[effort], max_tokens * 3 // 4), _BUDGETS["minimal"]) if effort in _BUDGETS else None


def without_cache_marks(holder: Json) -> Json:
    nested = (name for name in ("system", "tools", "messages", "content") if as_objects(holder.get(name)))
    inner = {name: list(map(without_cache_marks, as_objects(holder[name]))) for name in nested}
    return {name: value for name, value in (holder | inner).items() if name != "cache_control"}


def _encode_message(message: Message) -> list[Json]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content}]
    calls = tuple(map(sendable, message.tool_calls))
    said = bool(message.content.strip())
    original = as_objects(load_state(Wire.MESSAGES, message))
    if original and (said or calls) and (joined(original, "text"), _calls(original, ())) == (message.content, calls):
        # Signed thinking has to come back in its place among the other blocks.
        return [block for block in original if block.get("type") != "text" or as_text(block.get("text")).strip()]

    blocks = [block for block in original if block.get("type") in _THINKING]
    if said or not calls:
        # A blank text block is rejected, and so is a turn without blocks.
        blocks.append({"type": "text", "text": message.content if said else "(empty)"})
    return blocks + [{"type": "tool_use", "id": c.id, "name": c.name, "input": parse(c.arguments)} for c in calls]


def decode(body: Json, history: Sequence[Message]) -> Reply:
    reason = as_text(body.get("stop_reason"))
    stop = _STOPS.get(reason)
    if stop is None:
        raise BrokenReplyError(f"generation ended with {reason!r}" if reason else "no stop reason")

    content = body.get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)
    calls = _calls(blocks, history)
    if reason == "tool_use" and not calls:
        raise BrokenReplyError("a tool call was announced but is missing")
    if stop is Stop.END and not isinstance(content, str | list):
        raise BrokenReplyError("no content")

    reasoning = joined(blocks, "thinking", "thinking", "\n\n")
    state = save_state(Wire.MESSAGES, blocks if any(b.get("type") in _THINKING for b in blocks) else None)
    details = as_object(body.get("stop_details"))
    return Reply(
        Message("assistant", joined(blocks, "text"), calls, reasoning=reasoning, provider_state=state),
        stop,
        detail=as_text(details.get("explanation")) or as_text(details.get("category")),
    )


def tokens(usage: Json) -> Tokens:
    read, written = (as_count(usage.get(f"cache_{name}_input_tokens")) for name in ("read", "creation"))
    uncached = as_count(usage.get("input_tokens"))
    for_an_hour = as_count(as_object(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"))
    return Tokens(uncached + read + written, as_count(usage.get("output_tokens")), read, written, for_an_hour)


def _calls(blocks: Sequence[Json], history: Sequence[Message]) -> tuple[ToolCall, ...]:
    uses = (block for block in blocks if block.get("type") == "tool_use")
    return read_calls(((use.get("id"), use.get("name"), use.get("input")) for use in uses), history)


def assemble(events: Sequence[Json]) -> Json | None:
    whole: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        index, delta = as_count(event.get("index")), as_object(event.get("delta"))
        match event.get("type"):
            case "message_start":
                whole |= as_object(event.get("message"))
                usage |= as_object(whole.get("usage"))
            case "content_block_start":
                blocks[index] = as_object(event.get("content_block"))
            case "content_block_delta" if index in blocks:
                append_text(blocks[index], delta, "text", "thinking", "signature", "partial_json")
            case "message_delta":
                whole |= delta
                usage |= {name: count for name, count in as_object(event.get("usage")).items() if count}
            case "message_stop":
                for block in blocks.values():
                    if arguments := block.pop("partial_json", ""):
                        block["input"] = value if isinstance(value := parse(arguments), dict) else arguments
                return whole | {"content": list(blocks.values()), "usage": usage}
    return None
