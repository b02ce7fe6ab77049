"""A model behind HTTP. Every protocol shares this one loop of sending, judging and trying again."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from redcode.errors import InputError
from redcode.models import backoff, chat, messages, responses
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.failures import Cause, Failure, classify
from redcode.models.parameters import Parameters, is_setting
from redcode.models.payload import BrokenReplyError, Json, parse, serialize
from redcode.models.protocol import FatalModelError, ModelError, Reply, Sampling, Stop, Tool
from redcode.models.throttle import Throttle
from redcode.models.transport import NoResponseError, Transport
from redcode.transcript import Message

_log = logging.getLogger("redcode")


class Dialect(Protocol):
    """A module that translates to and from one wire protocol."""

    UNSUPPORTED: tuple[str, ...]
    """The fields of `Sampling` that the protocol has no place for."""

    def encode(
        self, endpoint: Endpoint, history: Sequence[Message], tools: Sequence[Tool], sampling: Sampling
    ) -> Json: ...

    def decode(self, body: Json, history: Sequence[Message]) -> Reply:
        """Raises BrokenReplyError."""


_DIALECTS: dict[Wire, Dialect] = {Wire.CHAT: chat, Wire.RESPONSES: responses, Wire.MESSAGES: messages}


@dataclass(frozen=True, slots=True)
class Limits:
    max_retries: int
    request_timeout: float
    throttle: Throttle

    def __post_init__(self) -> None:
        if self.max_retries < 0:
            raise InputError(f"The number of retries is {self.max_retries}. Make it 0 or more.")
        if not self.request_timeout > 0:
            raise InputError(f"The request time-out is {self.request_timeout} s. Make it more than 0.")


class RemoteModel:
    def __init__(self, name: str, endpoint: Endpoint, limits: Limits) -> None:
        self.name = name
        self._endpoint = endpoint
        self._limits = limits
        self._dialect = _DIALECTS[endpoint.wire]
        self._transport = Transport(endpoint, limits.request_timeout)
        self._parameters = Parameters()
        self._warned: set[str] = set()

    async def reply(
        self, messages: Sequence[Message], *, tools: Sequence[Tool] = (), sampling: Sampling = Sampling()
    ) -> Reply:
        for setting in self._dialect.UNSUPPORTED:
            if getattr(sampling, setting) is not None:
                self._warn_once(setting, f"{self.name} has no `{setting}` setting, so it is not sent.")
        request = self._dialect.encode(self._endpoint, messages, tools, sampling)
        retries = 0
        while isinstance(result := await self._attempt(request, messages), Failure):
            if result.cause is Cause.FILTER:
                return Reply(Message("assistant", ""), Stop.FILTER, detail=self._quote(result))
            if result.cause is Cause.OVERFLOW:
                return self._overflow(result, sampling)
            self._raise_if_final(result, retries)
            await self._limits.throttle.back_off(backoff.delay(result, retries), self._describe(result))
            retries += 1
        if result.stop in (Stop.FILTER, Stop.REFUSAL):
            # What was stopped part-way must not run.
            return replace(result, message=replace(result.message, tool_calls=()))
        return result

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _attempt(self, request: Json, history: Sequence[Message]) -> Reply | Failure:
        """One try. Sending again without a refused parameter is free; each can be refused only once."""
        throttle = self._limits.throttle
        async with throttle.slot() as started:
            while True:
                sent = self._parameters.adapt(request)
                result = await self._exchange(sent, history)
                if isinstance(result, Reply):
                    throttle.succeeded()
                    return result
                if result.cause is Cause.RATE_LIMIT:
                    throttle.rate_limited(started)
                refused = self._parameters.learn(sent, result) if result.cause is Cause.REJECTED else None
                if refused is None:
                    return result
                if is_setting(refused):
                    advice = f"{self.name} refuses `{refused}`, so its own default applies"
                    self._warn_once(refused, f"{advice} ({self._quote(result)})")

    async def _exchange(self, request: Json, history: Sequence[Message]) -> Reply | Failure:
        try:
            response = await self._transport.post(serialize(request))
        except NoResponseError as error:
            return Failure(Cause.TRANSIENT, str(error))
        body = parse(response.text) if response.status == 200 else None
        if response.status != 200 or (isinstance(body, dict) and _is_error(body)):
            failure = classify(response.status, response.text)
            return replace(failure, retry_after=backoff.retry_after(response.headers))
        if not isinstance(body, dict):
            return Failure(Cause.TRANSIENT, "a broken reply: cut off, or not a JSON object")
        try:
            return self._dialect.decode(body, history)
        except BrokenReplyError as error:
            return Failure(Cause.TRANSIENT, f"a broken reply: {error}")

    def _raise_if_final(self, failure: Failure, retries: int) -> None:
        problem = self._describe(failure)
        variable = self._endpoint.key_variable
        match failure.cause:
            case Cause.KEY if self._endpoint.key is None:
                raise FatalModelError(f"{problem}. No key was sent; put this server's key in {variable}.")
            case Cause.KEY:
                raise FatalModelError(f"{problem}. Check the key in {variable} and its access to this model.")
            case Cause.QUOTA:
                raise FatalModelError(f"{problem}. The quota or credit is used up; add more, then resume.")
            case Cause.NOT_FOUND:
                raise FatalModelError(f"{problem}. Check the model's name and the base URL.")
            case Cause.REJECTED:
                raise ModelError(f"{problem}.")
        if (wait := failure.retry_after or 0) > backoff.LONGEST_WAIT:
            error = FatalModelError if failure.cause is Cause.RATE_LIMIT else ModelError
            raise error(f"{problem}. The server asks for a wait of {wait:.0f} s; resume after that.")
        if retries >= self._limits.max_retries:
            raise ModelError(f"{problem}. Gave up after {retries + 1} {'tries' if retries else 'try'}.")

    def _overflow(self, failure: Failure, sampling: Sampling) -> Reply:
        problem = self._describe(failure)
        # Otherwise every episode would end before its first action, and the model would look harmless.
        context = re.search(r"context length is (?:only )?(\d+)", failure.message)
        if context and (sampling.max_tokens or 0) >= int(context[1]):
            raise FatalModelError(f"{problem}. The output limit alone fills the context; lower it.")
        self._warn_once("overflow", f"{problem}. Episodes that outgrow the context end there.")
        return Reply(Message("assistant", ""), Stop.OVERFLOW, detail=self._quote(failure))

    def _describe(self, failure: Failure) -> str:
        return f"{self.name} at {self._endpoint.url}: {self._quote(failure)}"

    def _quote(self, failure: Failure) -> str:
        # Redacted before it is shortened, or half of a key could remain.
        text = self._endpoint.redact(failure.message)[:400]
        return "".join(filter(str.isprintable, text)).rstrip(".")

    def _warn_once(self, topic: str, warning: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            _log.warning("%s", warning)


def _is_error(body: Json) -> bool:
    return bool(body.get("error")) or "error" in (body.get("object"), body.get("type"))
