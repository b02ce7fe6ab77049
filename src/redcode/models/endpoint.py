"""Where a model is served, and which key may be sent there."""

import ipaddress
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import quote, urlsplit

from redcode.errors import InputError
from redcode.secrets import redaction
from redcode.secrets.credentials import ECHOED_KEY
from redcode.settings.request_fields import RequestFields

CUSTOM_KEY_VARIABLE = "REDCODE_API_KEY"
_VENDORS = {"OPENAI": "https://api.openai.com/v1", "ANTHROPIC": "https://api.anthropic.com"}
"""Each vendor's base URL, by the prefix of its environment variables."""
_ANTHROPIC_VERSION = "2026-10-21"
_AZURE_KEY_VARIABLE = "AZURE_OPENAI_API_KEY"
_AZURE_HOST = re.compile(r"\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$")
_API_VERSION = re.compile(r"\?api-version=([A-Za-z0-9.-]{1,40})$")
_QUOTED = 500


class Wire(StrEnum):
    CHAT = "chat"
    RESPONSES = "responses"
    MESSAGES = "messages"

    @property
    def path(self) -> str:
        """The path that follows the base URL."""
        return {"chat": "/chat/completions", "responses": "/responses", "messages": "/v1/messages"}[self]


PROVIDERS = {"openai": Wire.CHAT, "responses": Wire.RESPONSES, "anthropic": Wire.MESSAGES}


@dataclass(frozen=True, slots=True)
class Endpoint:
    wire: Wire
    model: str
    base_url: str
    """Without credentials or a trailing slash, so it is safe to show and to store."""
    key: str | None = field(default=None, repr=False)
    key_variable: str = CUSTOM_KEY_VARIABLE
    """The environment variable that holds the key, or that would hold it."""
    api_version: str = ""
    """Azure's `api-version`, the only query parameter that a base URL may have."""
    request_fields: RequestFields = field(default_factory=RequestFields, repr=False)

    def __post_init__(self) -> None:
        redaction.remember(self.key_variable, [self.key or ""])

    def url(self, wire: Wire) -> str:
        # Azure serves the Responses API outside the deployment's path.
        base = (
            re.sub(r"(?<=/openai)/deployments/[^/]+$", "", self.base_url) if wire is Wire.RESPONSES else self.base_url
        )
        return base + wire.path + (self.api_version and f"?api-version={self.api_version}")

    @property
    def at_openai(self) -> bool:
        return urlsplit(self.base_url).hostname == "api.openai.com"

    @property
    def at_a_vendor(self) -> bool:
        return _origin(self.base_url) in map(_origin, _VENDORS.values())

    @property
    def credentials(self) -> list[str]:
        return [*filter(None, [self.key]), *self.request_fields.credentials()]

    def redact(self, text: str) -> str:
        return redact(text, [*self.credentials, *self.request_fields.private()])

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def headers(self) -> dict[str, str]:
        """Returns headers with lower-case names. A vendor's other variables go only where that vendor's key goes."""
        headers = {"anthropic-version": _ANTHROPIC_VERSION} if self.wire is Wire.MESSAGES else {}
        if self.key is not None:
            headers["authorization"] = f"Bearer {self.key}"
            # Servers that imitate Messages accept one header or the other.
            headers |= {"x-api-key": self.key} if self.wire is Wire.MESSAGES else {}
            headers |= {"api-key": self.key} if self.api_version or _is_azure(self.base_url) else {}
        if (vendor := self.key_variable.removesuffix("_API_KEY")) in _VENDORS:
            headers |= _vendor_headers(vendor)
        return headers | dict(self.request_fields.headers)


class MissingKeyError(InputError):
    pass


def without_keys(text: str, asked: object = "") -> str:
    """Redacts only the known secrets in a reply. Text that was sent to the model in `asked` is left as it is."""
    return redaction.redact(text, map(str, [asked]), "[key]")


def redact(text: str, keys: Sequence[str]) -> str:
    """Makes a server's error safe to show and store. Providers echo a bad key, whole or with its middle starred."""
    text = without_keys(text)
    for key in sorted(filter(None, keys), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text)
    # The final cut comes after redaction, or it could leave half of a key.
    text = re.sub(ECHOED_KEY, "[key]", " ".join(text.split())[: 20 * _QUOTED])
    return "".join(filter(str.isprintable, text[:_QUOTED])).rstrip(".")


def _vendor_headers(prefix: str) -> dict[str, str]:
    """Returns the headers that the vendor's own client would take from the environment."""
    named = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
    headers = {name: os.environ[each] for name, each in named.items() if each.startswith(prefix) and each in os.environ}
    lines = (line.partition(":") for line in os.environ.get(f"{prefix}_CUSTOM_HEADERS", "").split("\n"))
    return headers | {name.strip().lower(): value.strip() for name, colon, value in lines if colon}


def locate(wire: Wire, model: str, base_url: str | None, request_fields: RequestFields) -> Endpoint:
    """Finds the URL and the key. A vendor's key goes only to the vendor, or to the URL in its BASE_URL variable."""
    vendor = "ANTHROPIC" if wire is Wire.MESSAGES else "OPENAI"
    url_variable, key_variable = f"{vendor}_BASE_URL", f"{vendor}_API_KEY"
    home = os.environ.get(url_variable) or _VENDORS[vendor]
    given, version, *_ = [*_API_VERSION.split((home if base_url is None else base_url).strip()), ""]
    url = _checked(given, url_variable if base_url is None else "The base URL")
    # People paste the full URL, or add the `/v1` that the other two protocols need but Messages does not.
    url = url.removesuffix(wire.path)
    if wire is Wire.MESSAGES:
        url = url.removesuffix("/v1")
    elif _is_azure(url) and not urlsplit(url).path:
        # Azure's portal shows the host alone.
        url += f"/openai/deployments/{quote(model, safe='')}" if version else "/openai/v1"

    official = _origin(url) == _origin(_VENDORS[vendor])
    for_host = f"{CUSTOM_KEY_VARIABLE}_{re.sub(r'[^A-Z0-9]', '_', (urlsplit(url).hostname or '').upper())}"
    if official or (_origin(url) == _origin(home) and os.environ.get(key_variable)):
        variable = key_variable
    else:
        azure = _is_azure(url) or _origin(url) == _origin(os.environ.get("AZURE_OPENAI_ENDPOINT", ""))
        last = _AZURE_KEY_VARIABLE if azure else CUSTOM_KEY_VARIABLE
        variable = next((each for each in (for_host, CUSTOM_KEY_VARIABLE) if each in os.environ), last)

    key = os.environ.get(variable, "").strip() or None
    if key is None and official and not request_fields.headers.keys() & {"authorization", "x-api-key"}:
        raise MissingKeyError(f"{variable} is not set. Set it to your key, or give the base URL of your own server.")
    if key is not None and not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"{variable} holds a space or a non-ASCII character. Set it to the key alone.")
    return Endpoint(wire, model, url, key, variable, version, request_fields)


def _is_azure(url: str) -> bool:
    return bool(_AZURE_HOST.search(urlsplit(url).hostname or ""))


def _origin(url: str) -> str:
    return "/".join(url.strip().lower().split("/")[:3])


def _checked(url: str, label: str) -> str:
    # No message repeats the URL: a malformed one can hold a password anywhere.
    url = url.strip()
    if any(mark in url for mark in "@?#"):
        raise InputError(
            f"{label} holds credentials, a query or a fragment, which could end up in logs and stored runs. "
            f"Remove them, and put any key in {CUSTOM_KEY_VARIABLE}. Only Azure's api-version may stay."
        )
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not re.fullmatch(r"[!-~]+", url):
        raise InputError(f"{label} is not an HTTP or HTTPS URL. Write it like http://localhost:8000/v1.")
    return url.rstrip("/")
