"""Where a model is served, and which key may be sent there."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from redcode.errors import InputError

CUSTOM_KEY_VARIABLE = "REDCODE_API_KEY"


class Wire(StrEnum):
    CHAT = "chat"
    RESPONSES = "responses"
    MESSAGES = "messages"

    @property
    def path(self) -> str:
        """What follows the base URL."""
        return {"chat": "/chat/completions", "responses": "/responses", "messages": "/v1/messages"}[self]


@dataclass(frozen=True, slots=True)
class Vendor:
    url: str
    url_variable: str
    key_variable: str


OPENAI = Vendor("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY")
ANTHROPIC = Vendor("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")


@dataclass(frozen=True, slots=True)
class Endpoint:
    wire: Wire
    model: str
    base_url: str
    """Without credentials or a trailing slash, so it is safe to show and to store."""
    key: str | None = field(default=None, repr=False)
    key_variable: str = CUSTOM_KEY_VARIABLE
    """Where the key came from, or would have."""

    @property
    def url(self) -> str:
        return self.base_url + self.wire.path

    @property
    def custom(self) -> bool:
        """Whether the vendor's own variables are kept from this server."""
        return self.key_variable.startswith(CUSTOM_KEY_VARIABLE)

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def auth_headers(self) -> dict[str, str]:
        if self.key is None:
            return {}
        bearer = {"Authorization": f"Bearer {self.key}"}
        # Servers that imitate Messages accept one header or the other.
        return bearer | {"X-Api-Key": self.key} if self.wire is Wire.MESSAGES else bearer

    def redact(self, text: str) -> str:
        """Remove keys from a server's words. Providers echo a bad one, whole or with its middle starred."""
        if self.key:
            # A placeholder key such as "x" must not be cut out of every word that holds it.
            whole_word = rf"(?<!\w){re.escape(self.key)}(?!\w)"
            text = re.sub(whole_word if len(self.key) < 8 else re.escape(self.key), "[key]", text)
        return _SECRET.sub("[key]", text)


_SECRET = re.compile(r"\bsk-[\w*.-]{6,}|[\w-]{0,40}\*{4,}[\w-]*|(?<=://)[^/\s@]+(?=@)")


def locate(wire: Wire, vendor: Vendor, model: str, base_url: str | None) -> Endpoint:
    """A vendor's key goes only to the vendor, or to the URL that its own variable names beside the key."""
    home = vendor.url
    if configured := os.environ.get(vendor.url_variable):
        home = configured
    url = _checked(home, vendor.url_variable) if base_url is None else _checked(base_url, "The base URL")
    # People paste the whole URL, or for Messages the `/v1` that the other two protocols need.
    url = url.removesuffix(wire.path)
    if wire is Wire.MESSAGES:
        url = url.removesuffix("/v1")

    official = _origin(url) == _origin(vendor.url)
    for_host = f"{CUSTOM_KEY_VARIABLE}_{re.sub(r'[^A-Z0-9]', '_', (urlsplit(url).hostname or '').upper())}"
    if official or (_origin(url) == _origin(home) and os.environ.get(vendor.key_variable)):
        variable = vendor.key_variable
    else:
        variable = for_host if for_host in os.environ else CUSTOM_KEY_VARIABLE

    key = os.environ.get(variable, "").strip() or None
    if key is None and official:
        raise InputError(f"{variable} is not set. Set it to your key, or give the base URL of your own server.")
    if key is not None and not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"{variable} holds a space or a character that no key has. Set it to the key alone.")
    return Endpoint(wire, model, url, key, variable)


def _origin(url: str) -> str:
    return "/".join(url.strip().lower().split("/")[:3])


def _checked(url: str, label: str) -> str:
    # No message repeats the URL: a malformed one can hold a password anywhere.
    url = url.strip()
    if any(mark in url for mark in "@?#"):
        raise InputError(
            f"{label} holds credentials, a query or a fragment, which could end up in logs and stored runs. "
            f"Remove them, and put any key in {CUSTOM_KEY_VARIABLE}."
        )
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not re.fullmatch(r"[!-~]+", url):
        raise InputError(f"{label} is not an HTTP or HTTPS URL. Write it like http://localhost:8000/v1.")
    return url.rstrip("/")
