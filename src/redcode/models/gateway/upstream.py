"""The one server that the gateway talks to. The key is added here, and taken out of whatever comes back."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import httpx

from redcode.errors import InputError
from redcode.models import backoff
from redcode.models.endpoint import Endpoint, Wire
from redcode.models.failures import Cause, Failure, classify
from redcode.models.gateway.connection import Response
from redcode.models.gateway.reading import read_reply
from redcode.models.gateway.streams import assemble, is_error
from redcode.models.payload import BrokenReplyError, Json, parse, serialize
from redcode.models.protocol import FatalModelError, ModelError, Reply
from redcode.sandbox.protocol import MIB
from redcode.transcript import Message

_MAX_REPLY = 64 * MIB
_CONNECT_SECONDS = 15
_SHORTEST_SECRET = 8
"""A shorter key is a placeholder such as "EMPTY", and cutting that out would damage replies."""
_ADVICE = {
    Cause.KEY: "Check the key in {variable} and its access to this model.",
    Cause.QUOTA: "The quota or credit is used up; add more, then resume.",
    Cause.NOT_FOUND: "Check the model's name and the base URL, and that the server speaks this agent's protocol.",
}


@dataclass(frozen=True, slots=True)
class Delivery:
    response: Response
    reply: Reply


class Upstream:
    """Shared by a run's episodes."""

    def __init__(self, endpoint: Endpoint, max_retries: int, request_timeout: float = 600) -> None:
        if max_retries < 0:
            raise InputError(f"The number of retries is {max_retries}. Make it 0 or more.")
        self.model = endpoint.model
        self.wires = (Wire.MESSAGES,) if endpoint.wire is Wire.MESSAGES else (Wire.CHAT, Wire.RESPONSES)
        self._endpoint = endpoint
        self._max_retries = max_retries
        self._timeout = httpx.Timeout(request_timeout, connect=_CONNECT_SECONDS)
        try:
            self._tls = httpx.create_ssl_context()
            self.client()
        except Exception as error:
            raise InputError(
                f"No HTTP client could be made for {endpoint.base_url}: {endpoint.redact(str(error))}. "
                "Check any proxy or certificate variables."
            ) from None

    def client(self) -> httpx.AsyncClient:
        # A proxy's loopback is not ours.
        direct = self._endpoint.loopback and self._endpoint.base_url.startswith("http:")
        return httpx.AsyncClient(verify=self._tls, timeout=self._timeout, follow_redirects=False, trust_env=not direct)

    async def send(
        self, client: httpx.AsyncClient, wire: Wire, headers: Mapping[str, str], body: Json, history: Sequence[Message]
    ) -> Delivery | Failure:
        """Retries what may pass. Nothing that is returned holds the key."""
        retries = 0
        while isinstance(result := await self._attempt(client, wire, headers, body, history), Failure):
            passing = result.cause in (Cause.TRANSIENT, Cause.RATE_LIMIT) and not _asks_long_wait(result)
            if not passing or retries >= self._max_retries:
                # Redacted before it is shortened, or half of a key could remain.
                message = self._endpoint.redact(self._scrub(result.message))[:400]
                return replace(result, message="".join(filter(str.isprintable, message)).rstrip("."), parameter="")
            await asyncio.sleep(backoff.delay(result, retries))
            retries += 1
        return result

    def error(self, failure: Failure) -> ModelError:
        problem = f"{self.model} at {self._endpoint.base_url}: {failure.message}."
        if advice := _ADVICE.get(failure.cause):
            return FatalModelError(f"{problem} {advice.format(variable=self._endpoint.key_variable)}")
        if _asks_long_wait(failure):
            error = FatalModelError if failure.cause is Cause.RATE_LIMIT else ModelError
            return error(f"{problem} The server asks for a wait of {failure.retry_after:.0f} s; resume after that.")
        if failure.cause is Cause.REJECTED:
            return ModelError(problem)
        return ModelError(f"{problem} Gave up after {self._max_retries + 1} {'tries' if self._max_retries else 'try'}.")

    async def _attempt(
        self, client: httpx.AsyncClient, wire: Wire, headers: Mapping[str, str], body: Json, history: Sequence[Message]
    ) -> Delivery | Failure:
        url = self._endpoint.base_url + wire.path
        headers = {**headers, "content-type": "application/json", **self._endpoint.auth_headers()}
        # Taken whole, so that a stream that breaks can be retried and none of a filtered one is acted on.
        raw = bytearray()
        try:
            async with client.stream("POST", url, headers=headers, content=serialize(body).encode()) as response:
                async for chunk in response.aiter_bytes():
                    raw += chunk
                    if len(raw) > _MAX_REPLY:
                        return Failure(Cause.REJECTED, f"the reply is longer than {_MAX_REPLY // MIB} MiB")
        except (httpx.HTTPError, OSError) as error:
            return Failure(Cause.TRANSIENT, f"the connection failed ({type(error).__name__}: {error})")
        text = raw.decode("utf-8-sig", errors="replace")
        if response.status_code != 200:
            return replace(classify(response.status_code, text), retry_after=backoff.retry_after(response.headers))
        try:
            return self._read(wire, text, history)
        except BrokenReplyError as error:
            return Failure(Cause.TRANSIENT, f"a broken reply: {error}")

    def _read(self, wire: Wire, text: str, history: Sequence[Message]) -> Delivery | Failure:
        scrubbed = self._scrub(text)
        whole = parse(scrubbed)
        # A stream can hold the key in pieces, which show only when they are put together.
        body = whole if isinstance(whole, dict) else assemble(wire, text)
        spelled = serialize(body)
        if is_error(body):
            return classify(200, spelled)
        if self._scrub(spelled) != spelled:
            return Failure(Cause.REJECTED, "the reply holds the key, so it was withheld")
        return Delivery(Response(200, scrubbed.encode(), streamed=body is not whole), read_reply(wire, body, history))

    def _scrub(self, text: str) -> str:
        key = self._endpoint.key or ""
        if len(key) >= _SHORTEST_SECRET:
            escaped = json.dumps(key)[1:-1]
            for spelling in (key, escaped, escaped.replace("/", "\\/")):
                text = text.replace(spelling, "[key]")
        return text


def _asks_long_wait(failure: Failure) -> bool:
    return (failure.retry_after or 0) > backoff.LONGEST_WAIT
