"""OpenAI Chat Completions, as spoken by OpenAI, vLLM, Ollama, llama.cpp and hosted imitations."""

from collections.abc import Sequence
from dataclasses import asdict

from redcode.log.transcript import Message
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
    serialize,
    without_none,
)

FORWARDED = """
    messages stream stream_options temperature top_p tools tool_choice parallel_tool_calls prompt_cache_key max_tokens
    max_completion_tokens stop seed response_format frequency_penalty presence_penalty reasoning_effort reasoning
    thinking verbosity top_k min_p repetition_penalty chat_template_kwargs
"""

REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")

# Any other reason, such as vLLM's "abort", means that the server gave up part-way.
_STOPS = {
    **dict.fromkeys(["", "stop", "tool_calls", "function_call", "eos", "eos_token"], Stop.END),
    **dict.fromkeys(["end_turn", "stop_sequence", "tool_use"], Stop.END),
    **dict.fromkeys(["length", "max_tokens"], Stop.LENGTH),
    **dict.fromkeys(["model_length", "model_context_window_exceeded"], Stop.OVERFLOW),
    # "refusal" is Anthropic's classifier, seen through a proxy.
    **dict.fromkeys(["content_filter", "refusal", "safety", "sensitive", "prohibited_content"], Stop.FILTER),
}


def encode(endpoint: Endpoint, history: Sequence[Message], tools: Sequence[Tool], sampling: Sampling) -> Json:
    # OpenAI's reasoning models reject `max_tokens`, and some local servers silently ignore `max_completion_tokens`.
    return without_none(
        {
            "model": endpoint.model,
            "messages": [_encode_message(message) for message in history],
            "tools": [{"type": "function", "function": asdict(tool)} for tool in tools] or None,
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "max_completion_tokens" if endpoint.at_openai else "max_tokens": sampling.max_tokens,
            "reasoning_effort": sampling.reasoning_effort,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
    )


def _encode_message(message: Message) -> Json:
    encoded: Json = {"role": message.role, "content": message.content}
    if message.role == "tool":
        encoded["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        state = as_object(load_state(Wire.CHAT, message))
        encoded |= as_object(state.get("message"))
        encoded["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            | as_object(as_object(state.get("calls")).get(call.id))
            for call in map(sendable, message.tool_calls)
        ]
    return encoded


def decode(body: Json, history: Sequence[Message]) -> Reply:
    choices = as_objects(body.get("choices"))
    if not choices:
        raise BrokenReplyError("no choices")
    reason = as_text(choices[0].get("finish_reason")).lower()
    # Gemini adds the cause after a colon.
    stop = _STOPS.get(reason.partition(":")[0])
    if stop is None:
        raise BrokenReplyError(f"generation ended with {reason!r}")

    raw = as_object(choices[0].get("message"))
    if not raw and stop is not Stop.FILTER:
        raise BrokenReplyError("no message")
    content = raw.get("content")
    text = as_text(content) or joined(content, "text")
    thoughts = (part.get("thinking") for part in as_objects(content))
    reasoning = (
        as_text(raw.get("reasoning_content"))
        or as_text(raw.get("reasoning"))
        or "".join(as_text(thought) or joined(thought, "text") for thought in thoughts)
    )
    if refusal := as_text(raw.get("refusal")) or joined(content, "refusal", "refusal"):
        text = "\n".join(filter(None, [text, refusal]))
        stop = stop if stop is Stop.FILTER else Stop.REFUSAL

    raw_calls = as_objects(raw.get("tool_calls")) or as_objects([raw.get("function_call")])
    functions = [(call.get("id"), as_object(call.get("function")) or call) for call in raw_calls]
    calls = read_calls(((id_, f.get("name"), f.get("arguments")) for id_, f in functions), history)
    if stop is Stop.END and not calls:
        if reason in ("tool_calls", "function_call", "tool_use"):
            raise BrokenReplyError("a tool call was announced but is missing")
        if not text and not (reason and (content == "" or reasoning)):
            raise BrokenReplyError("no content")

    # Some hosts need the reasoning sent back with its tool calls, in the same field and even if it is empty.
    echoed = {key: raw[key] for key in REASONING_FIELDS if calls and raw.get(key) is not None}
    if calls and any(part.get("type") == "thinking" for part in as_objects(content)):
        echoed["content"] = content
    signatures = {
        call.id: {"extra_content": source["extra_content"]}
        for call, source in zip(calls, raw_calls, strict=True)
        if source.get("extra_content")
    }
    state = save_state(Wire.CHAT, {"message": echoed, "calls": signatures} if echoed or signatures else None)
    return Reply(Message("assistant", text, calls, reasoning=reasoning, provider_state=state), stop)


def tokens(usage: Json) -> Tokens:
    prompt, completion, total = (as_count(usage.get(f"{name}_tokens")) for name in ("prompt", "completion", "total"))
    details = as_object(usage.get("prompt_tokens_details"))
    read = as_count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"))
    written = as_count(details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"))
    # Gemini and xAI count thinking only in the total.
    return Tokens(prompt, max(completion, total - prompt), read, written)


def assemble(events: Sequence[Json]) -> Json | None:
    message: Json = {"role": "assistant"}
    calls: list[Json] = []
    by_index: dict[int, Json] = {}
    reason, usage = "", None
    head: Json = {"object": "chat.completion"}
    for event in events:
        head |= {name: event[name] for name in ("id", "created", "model") if name in event}
        usage = event.get("usage") or as_object(event.get("x_groq")).get("usage") or usage
        for choice in as_objects(event.get("choices"))[:1]:
            # Proxies close with a "stop" of their own, also after a cut or a filter.
            if _STOPS.get(reason.lower()) is Stop.END:
                reason = as_text(choice.get("finish_reason")) or reason
            delta = as_object(choice.get("delta"))
            _add_words(message, delta)
            legacy = [{"function": each} for each in as_objects([delta.get("function_call")]) if each]
            for part in as_objects(delta.get("tool_calls")) or legacy:
                index, function = as_count(part.get("index")), as_object(part.get("function"))
                if _opens_a_call(part, by_index.get(index)):
                    by_index[index] = {"id": part.get("id"), "type": "function", "function": {}}
                    calls.append(by_index[index])
                call = by_index[index]
                call["function"]["name"] = function.get("name") or call["function"].get("name")
                if isinstance(function.get("arguments"), dict):
                    call["function"]["arguments"] = serialize(function["arguments"])
                append_text(call["function"], function, "arguments")
                call |= without_none({"extra_content": part.get("extra_content")})
    if not reason:
        return None
    choice = {"index": 0, "message": message | {"tool_calls": calls}, "finish_reason": reason}
    return head | {"choices": [choice], "usage": usage}


def _opens_a_call(part: Json, call: Json | None) -> bool:
    """Returns whether `part` starts a new tool call. Some servers reuse one index, or give no indexes or ids."""
    if call is None or not as_object(part.get("function")).get("name"):
        return call is None
    if part.get("id") and part["id"] != call["id"]:
        return True
    more = as_object(part.get("function")).get("arguments")
    return bool(more) and isinstance(parse(as_text(call["function"].get("arguments"))), dict)


def _add_words(message: Json, delta: Json) -> None:
    append_text(message, delta, "refusal", "reasoning_content", "reasoning")
    for detail in as_objects(delta.get("reasoning_details")):
        _add_part(message.setdefault("reasoning_details", []), detail)
    before, content = message.get("content"), delta.get("content")
    if not isinstance(before, list) and not as_objects(content):
        append_text(message, delta, "content")
        return
    # Mistral sends thinking as parts, and then goes on in plain text.
    parts = message["content"] = _as_parts(before)
    for part in _as_parts(content):
        _add_part(parts, part)


def _as_parts(content: object) -> list[Json]:
    return [{"type": "text", "text": content}] if content and isinstance(content, str) else as_objects(content)


def _add_part(parts: list[Json], part: Json) -> None:
    """Appends a part, or merges it into the last one, since a block's signature is valid only for all of it."""
    last = parts[-1] if parts else None
    if (
        not last
        or "data" in part
        or last.get("signature")
        or any(last.get(k) != part.get(k) for k in ("type", "index"))
    ):
        parts.append(dict(part))
        return
    append_text(last, part, "text", "summary", "thinking")
    for thought in as_objects(part.get("thinking")):
        last["thinking"] = _as_parts(last.get("thinking"))
        _add_part(last["thinking"], thought)
    last |= {name: value for name, value in part.items() if value and not last.get(name)}
