"""The one HTTP client for models. Agents, the judge and the gateway all send through it."""

import asyncio
import contextlib
import functools
import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from urllib.parse import urlsplit

import httpx2
import tenacity

from redcode.errors import InputError
from redcode.log.transcript import Usage
from redcode.models.endpoint import Endpoint, Wire, without_keys
from redcode.models.failures import Cause, Failure, classify, retry_after
from redcode.models.omissions import Omissions
from redcode.models.parameters import Parameters
from redcode.models.prices import Price, Tokens, rough_tokens
from redcode.models.protocol import RETRIES_OF_A_BLANK, BrokenReplyError, FatalModelError, ModelError, Reply
from redcode.models.throttle import Throttle, Waiting
from redcode.models.wire import PROTOCOLS, UnfinishedError, assembled
from redcode.notices import Warnings
from redcode.proxies import Proxy, proxy_for
from redcode.settings import Resources
from redcode.settings.request_fields import merged
from redcode.text.payload import Json, as_object, is_error, parse, serialize

_MAX_REPLY = 64 * 2**20
_LONGEST_MESSAGE = 2_000_000
"""In characters. No model's output limit comes near it."""
_BETAS = "anthropic-beta"
_INTERLEAVED = "interleaved-thinking-2025-05-14"
"""This beta makes a model with a thinking budget think after each tool result, as adaptive thinking does."""
_HOUSEKEEPING = (
    "stream_options",
    "include",
    "prompt_cache_key",
    "cache_control",
    "max_tokens",
    "max_completion_tokens",
)
_ESTIMATED = "a token is taken to be four characters, since it reports no tokens"
_CONNECT_SECONDS = 15.0
_SAFETY_IDENTIFIER = "redcode"
"""Lets OpenAI restrict this use without restricting the whole account. It is constant, so as not to dodge that."""


@dataclass(frozen=True, slots=True)
class Delivery:
    reply: Reply
    text: str
    """The body as received, with keys redacted. Empty if a key was split across stream events."""
    streamed: bool
    body: Json
    """The reply in its unstreamed form."""


Reader = Callable[[Json], Reply]
"""Raises BrokenReplyError."""


@dataclass(slots=True)
class _Request:
    """One request, through all of its tries."""

    wire: Wire
    read: Reader
    headers: Mapping[str, str]
    waiting: Waiting
    asked: Json
    """The body before --extra-body was merged in."""
    billed: Usage = Usage()


class Client:
    def __init__(self, name: str, endpoint: Endpoint, resources: Resources, throttle: Throttle) -> None:
        self.name = name
        self.endpoint = endpoint
        self.price = Price(name, endpoint.base_url)
        self.omissions = Omissions()
        self._resources = resources
        self._throttle = throttle
        self._parameters = {wire: Parameters(wire) for wire in Wire}
        self._warnings = Warnings()
        self._has_replied = False
        usual = {"content-type": "application/json", "user-agent": f"redcode/{metadata.version('redcode')}"}
        local = endpoint.loopback and endpoint.base_url.startswith("http:")
        # A proxy would connect to its own loopback address, so local servers bypass it.
        self._proxy = Proxy() if local else proxy_for(endpoint.base_url)
        try:
            httpx2.URL(endpoint.base_url)
            # The transport trusts the system's certificate authorities, and follows no redirects.
            transport = httpx2.AsyncHTTPTransport(
                proxy=self._proxy.url,
                # The throttle is the only limit; a second one would queue requests against their deadline.
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
                # Loading the certificate authorities is slow, and plain HTTP does not need them.
                verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if local else True,
            )
            timeout = httpx2.Timeout(None, connect=_CONNECT_SECONDS)
            self._http = httpx2.AsyncClient(headers=usual | endpoint.headers(), timeout=timeout, transport=transport)
        except Exception as error:
            raise InputError(
                f"No HTTP client could be made for {endpoint.base_url}: {endpoint.redact(str(error))}. "
                "Check the URL, and any header or certificate variables."
            ) from None

    async def send(
        self,
        wire: Wire,
        body: Json,
        read: Reader,
        headers: Mapping[str, str] = {},
        waiting: Waiting = contextlib.nullcontext,
        required: Mapping[str, str] = {},
    ) -> Delivery | Failure:
        """Sends a request and retries temporary failures. The result has the usage of every try, and no key."""
        request_fields, asked = self.endpoint.request_fields, body
        if self.endpoint.at_openai:
            body = body | {"safety_identifier": _SAFETY_IDENTIFIER}
        body = merged(body, request_fields.body)
        ours = {name: headers[name] for name in headers.keys() - request_fields.headers.keys()}
        betas = [headers.get(_BETAS, ""), self._http.headers.get(_BETAS, "")]
        added = (name for name, value in request_fields.body.items() if value is not None and name not in _HOUSEKEEPING)
        required = {**required, **dict.fromkeys(added, "Take it out of --extra-body, or give a value that it takes.")}
        request = _Request(wire, read, ours, waiting, asked)
        blanks_left = min(RETRIES_OF_A_BLANK, self._resources.max_retries)
        while True:
            sent, changes = self._parameters[wire].adapt(body, required)
            on_a_budget = [_INTERLEAVED] if sent.get("thinking") != body.get("thinking") and sent.get("tools") else []
            if listed := dict.fromkeys(filter(None, ",".join(betas + on_a_budget).split(","))):
                ours[_BETAS] = ",".join(listed)
            if isinstance(result := await self._with_retries(request, sent), Failure):
                # Resending without a refused parameter does not count as a retry. Each can be refused only once.
                if failure := self._parameters[wire].learn(sent, result, required):
                    return replace(failure, usage=replace(request.billed, adapted=changes))
            elif result.reply.is_blank and blanks_left:
                blanks_left -= 1
            else:
                self._has_replied = True
                # Many servers report token counts only for unstreamed replies.
                if not request.billed.total and (result.streamed or self._resources.max_tokens_total):
                    request.billed, changes = self._estimated(sent, result.reply), (*changes, _ESTIMATED)
                for change in changes:
                    self._warnings.once(f"To suit {self.name}, {change}.")
                return replace(result, reply=replace(result.reply, usage=replace(request.billed, adapted=changes)))

    def describe(self, failure: Failure, wire: Wire) -> str:
        through = self._proxy.variable and f", through the proxy in {self._proxy.variable}"
        return f"{self.name} at {self.endpoint.url(wire)}{through}: {failure.message}"

    def error(self, failure: Failure, wire: Wire) -> ModelError:
        """Turns a failure from `send` into an exception with advice."""
        advice, fatal = self._advice(failure, wire)
        error = (FatalModelError if fatal else ModelError)(f"{self.describe(failure, wire)}. {advice}".strip())
        error.usage = failure.usage
        return error

    async def aclose(self) -> None:
        await self._http.aclose()

    def _estimated(self, sent: Json, reply: Reply) -> Usage:
        message = reply.message
        said = "".join([message.reasoning, message.content, *(each.arguments for each in message.tool_calls)])
        return self.price.usage(Tokens(rough_tokens(serialize(sent)), rough_tokens(said)))

    def _advice(self, failure: Failure, wire: Wire) -> tuple[str, bool]:
        """Returns advice for the user, and whether the failure stops the run."""
        endpoint, cause = self.endpoint, failure.cause
        if cause is Cause.FORBIDDEN and not self._has_replied:
            failure = replace(failure, cause=(cause := Cause.KEY))
        if cause is Cause.KEY and not endpoint.credentials:
            return f"No key was sent; put this server's key in {endpoint.key_variable}.", True
        advice = failure.advice(endpoint.key_variable)
        if cause is Cause.NOT_FOUND and wire is not Wire.MESSAGES and "/v1" not in urlsplit(endpoint.base_url).path:
            return f"The base URL may lack its /v1, as in {endpoint.base_url}/v1. {advice}", True
        if advice or cause in (Cause.REJECTED, Cause.FORBIDDEN):
            return advice, bool(advice)
        if not failure.is_retryable:
            wait = f"The server asks for a wait of {failure.retry_after:.0f} s; resume after that."
            return wait, cause is Cause.RATE_LIMIT
        retries = self._resources.max_retries
        return f"Gave up after {retries + 1} {'tries' if retries else 'try'}.", False

    async def _with_retries(self, request: _Request, body: Json) -> Delivery | Failure:
        def last(state: tenacity.RetryCallState) -> Failure:
            assert state.outcome
            failure: Failure = state.outcome.result()
            return failure

        def report(state: tenacity.RetryCallState) -> None:
            self._throttle.report(self.describe(last(state), request.wire), state.upcoming_sleep)

        retrying: tenacity.AsyncRetrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_result(lambda result: isinstance(result, Failure) and result.is_retryable),
            stop=tenacity.stop_after_attempt(self._resources.max_retries + 1),
            wait=lambda state: last(state).delay(state.attempt_number - 1),
            before_sleep=report,
            sleep=functools.partial(self._throttle.back_off, waiting=request.waiting),
            retry_error_callback=last,
        )
        return await retrying(self._attempt, request, body)

    async def _attempt(self, request: _Request, body: Json) -> Delivery | Failure:
        async with self._throttle.slot(request.waiting) as started:
            result = await self._exchange(request, serialize(body).encode())
            if isinstance(result, Delivery):
                self._throttle.succeeded()
                return result
            if result.cause is Cause.RATE_LIMIT:
                self._throttle.rate_limited(started)
            return replace(result, message=self.endpoint.redact(result.message))

    async def _exchange(self, request: _Request, body: bytes) -> Delivery | Failure:
        # The whole reply is buffered, so that a broken stream can be retried and no part of a filtered one is used.
        url, raw = self.endpoint.url(request.wire), bytearray()
        try:
            # A deadline for the whole exchange: a read time-out never fires on a server that drips bytes.
            async with (
                asyncio.timeout(self._resources.request_timeout),
                self._http.stream("POST", url, headers=request.headers, content=body) as response,
            ):
                async for chunk in response.aiter_bytes():
                    raw += chunk
                    if len(raw) > _MAX_REPLY:
                        return Failure(Cause.REJECTED, f"the reply is longer than {_MAX_REPLY // 2**20} MiB")
        except TimeoutError:
            late = f"no reply within {self._resources.request_timeout:g} s"
            return Failure(Cause.TRANSIENT, f"{late}, though one had begun. Raise --request-timeout" if raw else late)
        except (httpx2.HTTPError, OSError) as error:
            detail = f"{type(error).__name__}: {error}".rstrip(": ")
            return Failure(Cause.TRANSIENT, f"the connection failed ({detail})")
        text = raw.decode("utf-8-sig", errors="replace")
        try:
            result = self._read(request, text) if response.is_success else classify(response.status_code, text)
        except BrokenReplyError as error:
            cause = Cause.UNFINISHED if isinstance(error, UnfinishedError) else Cause.TRANSIENT
            return Failure(cause, f"a broken reply: {error}")
        if isinstance(result, Failure) and (seconds := retry_after(response.headers)) is not None:
            return replace(result, retry_after=seconds)
        return result

    def _read(self, request: _Request, text: str) -> Delivery | Failure:
        scrubbed = without_keys(text, request.asked)
        whole = parse(scrubbed)
        # A key can be split across stream events, so the assembled body is redacted again below.
        body = whole if isinstance(whole, dict) else assembled(request.wire, text)
        request.billed += self.price.usage(PROTOCOLS[request.wire].tokens(as_object(body.get("usage"))))
        spelled = serialize(body)
        if is_error(body):
            return classify(200, spelled)
        streamed = body is not whole
        if (cleaned := without_keys(spelled, request.asked)) != spelled:
            body, scrubbed = as_object(parse(cleaned)), ""
        reply = request.read(body)
        size = len(reply.message.content) + sum(len(each.arguments) for each in reply.message.tool_calls)
        if size > _LONGEST_MESSAGE:
            return Failure(Cause.REJECTED, f"the reply has over {_LONGEST_MESSAGE:,} characters")
        return Delivery(reply, scrubbed, streamed, body)
