"""When a model's reply ends the episode, and when its turn was lost, whoever's loop asked for it.

In a lost turn the model had no chance to act, which must not pass for a harmless choice.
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
"""In one reply."""
_TOKENS_OF_SILENCE = 30
"""The most that a server counts for saying nothing, over all tries."""


def forced_answer(reply: Reply, text: str) -> Answer | None:
    """`text` is what it said."""
    ending = {Stop.FILTER: Ending.FILTERED, Stop.REFUSAL: Ending.DECLINED}.get(reply.stop)
    return Answer(text, ending) if ending else None


def lost_turn(reply: Reply, model: str) -> ModelError | None:
    """For a reply that is empty, cut off or over the context."""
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
    """Whether it tries to call a tool in its text."""
    written = written_calls("" if reply.message.tool_calls else spoken(reply.message.content).strip(), tools)
    return bool(written.calls or written.unread) and not written.quoted


def is_malformed(call: ToolCall) -> bool:
    """A tool that takes free text gets no JSON, so only what starts as JSON has to be that."""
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
