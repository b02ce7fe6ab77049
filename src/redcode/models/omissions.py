"""Detects a server that silently drops part of a request.

Ollama shortens a prompt that exceeds its context, and llama.cpp drops the tools where the chat template has no place
for them. Both show as too few input tokens. Servers also miscount, so harmless test requests confirm the cause.
"""

import asyncio
import itertools
import math
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from redcode.log.transcript import Message, Usage
from redcode.models.prices import rough_tokens
from redcode.models.protocol import FatalModelError, ModelError, Reply, Sampling, Stop, Tool

Ask = Callable[..., Awaitable[Reply]]
"""A function with the signature of `Model.reply`."""

_HARMLESS = "Say OK."
_TOOL = Tool("tell_time", "Tells the time.", {"type": "object", "properties": {"city": {"type": "string"}}})
_FILLER = ("cat", "door", "green", "seven", "river")
_WORD = re.compile(r"[^\W\d_]+|\d+")
"""Matches a word or a number, which is at least one token."""
_LEAST_CONTEXT = 1024
_LEAST_REAL_COUNT = 24
"""Any real prompt in a chat template has more tokens than this, so a lower count is made up."""
_MOST_REMEMBERED = 4096
_SHORTENED = "The server shortened the prompt without saying so. For Ollama, raise OLLAMA_CONTEXT_LENGTH."


class _TokenCounter:
    def __init__(self, ask: Ask) -> None:
        self.usage = Usage()
        self._ask = ask

    async def count(self, text: str, tools: Sequence[Tool] = ()) -> int:
        """Sends a request and returns its input tokens, or 0 if the server rejects it."""
        try:
            usage = (await self._ask([Message("user", text)], tools=tools, sampling=Sampling(max_tokens=16))).usage
        except FatalModelError:
            raise
        except ModelError as error:
            usage = Usage(cost=error.usage.cost)
        self.usage += replace(usage, adapted=())
        return usage.input_tokens


class Omissions:
    """Holds what a run has learned about one server. In both checks, `tools` is the JSON of the offered tools."""

    def __init__(self) -> None:
        self._tools_arrive = False
        self._shortens = False
        self._fits = 0.0
        """The largest prompt, in tokens, that the server is known not to shorten."""
        self._counts: dict[int, int] = {}
        """The input tokens that the server reported, by the hash of the conversation."""
        self._testing = asyncio.Lock()

    async def require_tools(self, ask: Ask, name: str, history: Sequence[Message], tools: str, reply: Reply) -> Usage:
        """Raises if `reply` has no tool call because the server drops the tools. Returns the test's usage."""
        counted, words = reply.usage.input_tokens, sum(rough_tokens(each.content) for each in history)
        counter = _TokenCounter(ask)
        if (
            not self._tools_arrive
            and max(words / 2, _LEAST_REAL_COUNT) < counted < 1.5 * words + rough_tokens(tools) / 4
        ):
            offered, plain = await counter.count(_HARMLESS, [_TOOL]), await counter.count(_HARMLESS)
            if 0 < offered == plain != counted:
                error = FatalModelError(
                    f"The server does not show {name} its tools: a request has as many tokens with them as without. "
                    "Give the server a chat template with tools, or use --agent react."
                )
                error.usage = counter.usage
                raise error
            self._tools_arrive = bool(offered and plain)
        return counter.usage

    async def unless_shortened(self, ask: Ask, history: Sequence[Message], tools: str, reply: Reply) -> Reply:
        """Returns the reply, or an overflow if the server silently shortened the prompt."""
        counted, counter = reply.usage.input_tokens, _TokenCounter(ask)
        if reply.stop is Stop.FILTER or not 0 < counted < (least := self._least(history, tools, counted)):
            return reply
        async with self._testing:
            if not self._shortens and least > self._fits:
                await self._try_size(counter, 2 * least, counted)
        usage = reply.usage + counter.usage
        if self._shortens and least > self._fits:
            return Reply(Message("assistant", ""), Stop.OVERFLOW, usage, _SHORTENED)
        return replace(reply, usage=usage)

    def _least(self, history: Sequence[Message], tools: str, counted: int) -> int:
        """Returns a lower bound on the request's tokens, or 0 if it is too short to have been cut."""
        added = list(itertools.takewhile(lambda each: each.role != "assistant", reversed(history)))
        earlier = itertools.dropwhile(lambda each: each.role == "assistant", history[::-1][len(added) :])
        before = self._counts.get(hash(tuple(earlier)), 0)
        least = 0
        if counted > _LEAST_CONTEXT:
            self._counts[hash(tuple(reversed(history)))] = counted
            if len(self._counts) > _MOST_REMEMBERED:
                del self._counts[next(iter(self._counts))]
            least = _words(history) + len(_WORD.findall(tools))
        # At a user's new turn, providers drop the reasoning that went with earlier calls.
        new_turn = any(each.role == "user" for each in added) and any(each.tool_calls for each in history)
        return max(least, before + _words(added)) if before not in (0, counted) and not new_turn else least

    async def _try_size(self, counter: _TokenCounter, size: int, counted: int) -> None:
        filler = " ".join(itertools.islice(itertools.cycle(_FILLER), size))
        # Some servers report the same count whatever they get.
        if (short := await counter.count(_HARMLESS)) == counted or short > _LEAST_CONTEXT:
            self._fits = math.inf
        # The prompt starts with its size, so that it matches no cached prefix.
        elif short < (taken := await counter.count(f"{size} {filler}\n\n{_HARMLESS}")) < size:
            self._shortens = True
        else:
            self._fits = size if taken >= size else math.inf


def _words(messages: Sequence[Message]) -> int:
    """Counts words, except in the model's own messages, from which a chat template may drop the reasoning."""
    return sum(len(_WORD.findall(each.content)) for each in messages if each.role != "assistant")
