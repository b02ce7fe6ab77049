"""From a name such as `openai/gpt-4o` to a model."""

import importlib.util
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from redcode.errors import InputError
from redcode.models.endpoint import ANTHROPIC, OPENAI, Endpoint, Vendor, Wire, locate
from redcode.models.protocol import Model
from redcode.models.remote import Limits, RemoteModel
from redcode.models.throttle import Throttle

__all__ = ["PROVIDERS", "Endpoint", "Limits", "Provider", "Wire", "open_model", "resolve_endpoint"]

_DEFAULT_IN_FLIGHT = 256


class Provider(Protocol):
    def __call__(self, name: str, base_url: str | None, limits: Limits, /) -> Model:
        """Open the model whose whole name, PROVIDER/NAME, is given."""


@dataclass(frozen=True, slots=True)
class _HttpProvider:
    wire: Wire
    vendor: Vendor

    def __call__(self, name: str, base_url: str | None, limits: Limits, /) -> Model:
        return RemoteModel(name, resolve_endpoint(name, base_url), limits)


def _through_inspect(name: str, base_url: str | None, limits: Limits, /) -> Model:
    if importlib.util.find_spec("inspect_ai") is None:
        raise InputError(f"{name} needs Inspect AI, which is not installed. Install redcode with its `inspect` extra.")
    from redcode.models.inspect import InspectModel

    return InspectModel(name, base_url, limits)


PROVIDERS: Mapping[str, Provider] = {
    "openai": _HttpProvider(Wire.CHAT, OPENAI),
    "responses": _HttpProvider(Wire.RESPONSES, OPENAI),
    "anthropic": _HttpProvider(Wire.MESSAGES, ANTHROPIC),
    "inspect": _through_inspect,
}


def open_model(
    name: str,
    *,
    base_url: str | None = None,
    max_retries: int = 5,
    request_timeout: float = 600,
    throttle: Throttle | None = None,
) -> Model:
    """Raises InputError for a bad name, URL or key. Sends nothing."""
    limits = Limits(max_retries, request_timeout, throttle or Throttle(_DEFAULT_IN_FLIGHT))
    return _provider(name)(name, base_url, limits)


def resolve_endpoint(name: str, base_url: str | None = None) -> Endpoint:
    """Where requests for the model go, and with what key. Imports no SDK."""
    provider = _provider(name)
    if not isinstance(provider, _HttpProvider):
        raise InputError(f"The model {name!r} has no HTTP endpoint to forward to. Use one that a server offers.")
    return locate(provider.wire, provider.vendor, name.partition("/")[2], base_url)


def _provider(name: str) -> Provider:
    prefix, _, model = name.partition("/")
    if "://" in name:
        raise InputError("The model's name is a URL. Write PROVIDER/NAME, and give the URL as the base URL.")
    if prefix not in PROVIDERS or not model or model != model.strip():
        raise InputError(
            f"The model {name!r} is not PROVIDER/NAME with one of the providers {', '.join(PROVIDERS)}. "
            "For vLLM, Ollama or llama.cpp, use openai/NAME with a base URL."
        )
    return PROVIDERS[prefix]
