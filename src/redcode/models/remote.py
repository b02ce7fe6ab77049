"""A model served over HTTP, for our own agents and the judge."""

import contextlib
import functools
import re
from collections.abc import Sequence
from dataclasses import replace

from redcode.log.transcript import Message
from redcode.models.client import Client
from redcode.models.endpoint import Wire
from redcode.models.failures import LOWER_THE_LIMIT, Cause, Failure
from redcode.models.parameters import REASONING
from redcode.models.protocol import Preference, Reply, Sampling, Stop, Tool, as_json
from redcode.models.throttle import Waiting
from redcode.models.wire import PROTOCOLS

_REQUIRED = {
    "temperature": "Drop --temperature, or give a value that the model takes.",
    "top_p": "Drop --top-p, or give a value that the model takes.",
    **dict.fromkeys(REASONING, "Drop --reasoning-effort, or give a level, and a --max-tokens, that the model takes."),
}


class RemoteModel:
    def __init__(self, client: Client, wire: Wire | None = None, waiting: Waiting = contextlib.nullcontext) -> None:
        self.name = client.name
        self._client = client
        self._wire = wire or client.endpoint.wire
        self._waiting = waiting

    async def reply(
        self, messages: Sequence[Message], *, tools: Sequence[Tool] = (), sampling: Sampling = Sampling()
    ) -> Reply:
        reply = await self.unchecked(messages, tools=tools, sampling=sampling)
        return await self.unless_shortened(messages, as_json(tools), reply)

    async def unless_shortened(self, history: Sequence[Message], tools: str, reply: Reply) -> Reply:
        if self._client.endpoint.at_a_vendor:
            return reply
        return await self._client.omissions.unless_shortened(self.unchecked, history, tools, reply)

    async def unchecked(self, messages: Sequence[Message], *, tools: Sequence[Tool], sampling: Sampling) -> Reply:
        protocol = PROTOCOLS[self._wire]
        request = protocol.encode(self._client.endpoint, messages, tools, sampling)
        read = functools.partial(protocol.decode, history=messages)
        required = {} if isinstance(sampling, Preference) else _REQUIRED
        result = await self._client.send(self._wire, request, read, {}, self._waiting, required)
        if isinstance(result, Failure):
            return self._as_reply(result, sampling)
        if result.reply.stop in (Stop.FILTER, Stop.REFUSAL):
            # The tool calls of a filtered or refused reply must not run.
            return replace(result.reply, message=replace(result.reply.message, tool_calls=()))
        return result.reply

    def _as_reply(self, failure: Failure, sampling: Sampling) -> Reply:
        """Returns the reply for a filter or an overflow, and raises ModelError for any other failure."""
        context = re.search(r"context length is (?:only )?(\d{1,12})", failure.message)
        if failure.cause is Cause.OVERFLOW and context and (sampling.max_tokens or 0) >= int(context[1]):
            failure = replace(failure, cause=Cause.SETUP, cure=LOWER_THE_LIMIT)
        if failure.reply is None:
            raise self._client.error(failure, self._wire)
        return failure.reply
