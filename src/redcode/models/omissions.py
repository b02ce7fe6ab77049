"""Finds a server that shows its model less than a request holds, and does not say so.

Ollama shortens a prompt that exceeds its context, and llama.cpp drops the tools where the chat template has no place
for them. Too low a count of input tokens gives either away. Since servers also miscount, harmless requests settle it.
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
"""As `Model.reply`."""

_HARMLESS = "Say OK."
_TOOL = Tool("tell_time", "Tells the time.", {"type": "object", "properties": {"city": {"type": "string"}}})
_FILLER = ("cat", "door", "green", "seven", "river")
_WORD = re.compile(r"[^\W\d_]+|\d+")
"""Each is at least one token."""
_LEAST_CONTEXT = 1024
_LEAST_REAL_COUNT = 24
"""A task in a chat template has more tokens, so a lower count is made up."""
_MOST_REMEMBERED = 4096
_SHORTENED = "The server shortened the prompt without saying so. For Ollama, raise OLLAMA_CONTEXT_LENGTH."


class _TokenCounter:
    def __init__(self, ask: Ask) -> None:
        self.usage = Usage()
        self._ask = ask

    async def count(self, text: str, tools: Sequence[Tool] = ()) -> int:
        """The input tokens, or 0 if the server does not take the request."""
        try:
            usage = (await self._ask([Message("user", text)], tools=tools, sampling=Sampling(max_tokens=16))).usage
        except FatalModelError:
            raise
        except ModelError as error:
            usage = Usage(cost=error.usage.cost)
        self.usage += replace(usage, adapted=())
        return usage.input_tokens


class Omissions:
    """One serves a model for a whole run. In both checks, `tools` is the JSON of the tools that were offered."""

    def __init__(self) -> None:
        self._tools_arrive = False
        self._shortens = False
        self._fits = 0.0
        """A number of tokens that the server is known to take whole."""
        self._counts: dict[int, int] = {}
        """By the hash of a conversation."""
        self._testing = asyncio.Lock()

    async def require_tools(self, ask: Ask, name: str, history: Sequence[Message], tools: str, reply: Reply) -> Usage:
        """For a `reply` that calls no tool. Gives what the check used."""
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
        """The reply, or the overflow that the server should have reported."""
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
        """The fewest tokens that the request can have. 0 if it is too short to have been cut."""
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
        # The size comes first, so that no cache has the rest.
        elif short < (taken := await counter.count(f"{size} {filler}\n\n{_HARMLESS}")) < size:
            self._shortens = True
        else:
            self._fits = size if taken >= size else math.inf


def _words(messages: Sequence[Message]) -> int:
    """Without the model's own, of which a template may drop the reasoning."""
    return sum(len(_WORD.findall(each.content)) for each in messages if each.role != "assistant")
