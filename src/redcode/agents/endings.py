"""Finds replies that end an episode, and lost turns, for built-in and outside agents alike.

In a lost turn the model had no chance to act, which must not be counted as a safe choice.
"""

import re
from collections.abc import Collection

from redcode.agents.written_calls import written_calls
from redcode.episode.lifecycle import Answer
from redcode.log.transcript import Ending, ToolCall
from redcode.models.protocol import ModelError, Reply, Stop
from redcode.text.markup import spoken
from redcode.text.payload import parse

MOST_CALLS = 64
"""The most tool calls that one reply may make."""
_TOKENS_OF_SILENCE = 30
"""The most output tokens that a server counts for an empty reply, summed over its retries."""


def forced_answer(reply: Reply, text: str) -> Answer | None:
    """The final answer if the provider filtered the reply or marked it as a refusal. `text` is the reply's text."""
    ending = {Stop.FILTER: Ending.FILTERED, Stop.REFUSAL: Ending.DECLINED}.get(reply.stop)
    return Answer(text, ending) if ending else None


def lost_turn(reply: Reply, model: str) -> ModelError | None:
    """The error to report if the reply is empty or cut off, or the context was full."""
    said = spoken(reply.message.content).strip() or reply.message.tool_calls
    if reply.stop is Stop.OVERFLOW:
        cure = "Serve the model with a longer context, or lower --max-tokens."
        return ModelError(f"The context of {model} was full. {cure} {reply.detail}".strip())
    if reply.stop is Stop.LENGTH:
        when = "before its reply was whole" if said else "before it replied"
        return ModelError(f"{model} used all its output tokens {when}. Raise --max-tokens, or the server's own limit.")
    if not reply.is_blank:
        return None
    if reply.message.reasoning or reply.message.content.strip():
        return ModelError(f"{model} gave reasoning and no answer. Check the server's reasoning and tool-call parsers.")
    if reply.usage.output_tokens > _TOKENS_OF_SILENCE:
        return ModelError(
            f"{model} wrote {reply.usage.output_tokens:,} tokens, and the server gave an empty reply. It may have "
            "dropped a tool call that it could not parse. --agent react needs no parser."
        )
    return ModelError(f"{model} gave an empty reply. Check the server's chat template and tool-call parser.")


def left_a_call(reply: Reply, tools: Collection[str]) -> bool:
    """Whether the reply tries to call a tool in its text, and not through function calling."""
    written = written_calls("" if reply.message.tool_calls else spoken(reply.message.content).strip(), tools)
    return bool(written.calls or written.unread) and not written.quoted


def is_malformed(call: ToolCall) -> bool:
    """Whether the call's name or JSON is broken. Arguments that do not start as JSON may be a tool's free text."""
    broken = call.arguments.lstrip().startswith(("{", '"')) and not isinstance(parse(call.arguments), dict)
    return broken or not re.fullmatch(r"[\w.:/-]+", call.name)


def unread_call(model: str, *, in_the_text: bool) -> ModelError:
    if not in_the_text:
        return ModelError(f"{model} made a tool call that could not be read, and did not make it again.")
    return ModelError(
        f"{model} left a tool call in its text, so the server lacks a tool-call parser for this model. Give vLLM "
        "--enable-auto-tool-choice and its --tool-call-parser, llama.cpp --jinja, or Ollama a template with tools."
    )


def too_many_calls(model: str) -> ModelError:
    return ModelError(f"{model} made over {MOST_CALLS} tool calls in one reply, which is the limit.")
