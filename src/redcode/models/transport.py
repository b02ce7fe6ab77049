"""One HTTP exchange through a vendor's SDK.

The SDKs' typed methods walk every request and build a model of every reply, which costs most of their CPU
time and accepts broken replies in silence. Their plain `post` does neither.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from redcode.errors import InputError
from redcode.models.endpoint import Endpoint, Wire

_CONNECT_TIMEOUT = 15.0

# The SDKs add headers from the environment (organization, project, custom ones), all meant for the vendor.
_NEUTRAL_HEADERS = frozenset(
    {
        "accept",
        "accept-encoding",
        "anthropic-version",
        "connection",
        "content-length",
        "content-type",
        "host",
        "user-agent",
    }
)


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    text: str


class NoResponseError(Exception):
    """The connection failed, broke or stayed silent."""


class Transport:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        # Each SDK takes seconds to import. They share a generator, and so everything that is used here.
        self._sdk: Any
        if endpoint.wire is Wire.MESSAGES:
            import anthropic

            self._sdk, client = anthropic, "AsyncAnthropic"
        else:
            import openai

            self._sdk, client = openai, "AsyncOpenAI"
        try:
            self._client = self._open(getattr(self._sdk, client))
        except Exception as error:
            raise InputError(
                f"No HTTP client could be made for {endpoint.base_url}: {endpoint.redact(str(error))}. "
                "Check the URL, and any proxy or certificate variables."
            ) from None

    def _open(self, client: Any) -> Any:
        endpoint = self._endpoint
        limits = type(self._sdk.DEFAULT_CONNECTION_LIMITS)
        return client(
            # Given no key, an SDK looks for one in the environment and on disk. The hook removes this one.
            api_key=endpoint.key or "none",
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=self._sdk.Timeout(None, connect=_CONNECT_TIMEOUT),
            http_client=self._sdk.DefaultAsyncHttpxClient(
                # The throttle is the only limit; a second one would queue requests against their time-out.
                limits=limits(max_connections=None, max_keepalive_connections=None),
                follow_redirects=False,
                # A proxy's loopback is not ours.
                trust_env=not (endpoint.loopback and endpoint.base_url.startswith("http:")),
                event_hooks={"request": [self._withhold_vendor_headers] if endpoint.custom else []},
            ),
        )

    async def _withhold_vendor_headers(self, request: Any) -> None:
        for name in set(request.headers) - _NEUTRAL_HEADERS:
            del request.headers[name]
        request.headers.update(self._endpoint.auth_headers())

    async def post(self, body: str) -> Response:
        try:
            # A deadline for the whole exchange: a read time-out never fires on a server that drips bytes.
            async with asyncio.timeout(self._timeout):
                raw = await self._client.post(self._endpoint.wire.path, cast_to=bytes, content=body.encode())
        except self._sdk.APIStatusError as error:
            headers = dict(error.response.headers)
            return Response(error.status_code, headers, error.response.content.decode(errors="replace"))
        except TimeoutError:
            raise NoResponseError(f"no reply within {self._timeout:g} s") from None
        except Exception as error:
            # The SDKs wrap most network errors, but not all: some from TLS get through.
            cause = error.__cause__ or error
            detail = f"{type(cause).__name__}: {cause}".rstrip(": ")
            raise NoResponseError(f"the connection failed ({detail})") from None
        return Response(200, {}, raw.decode("utf-8-sig", errors="replace"))

    async def aclose(self) -> None:
        await self._client.close()
