"""Opens a model by a name such as `openai/gpt-4o`."""

import importlib.util
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from redcode.errors import InputError
from redcode.models.endpoint import PROVIDERS, Endpoint, locate
from redcode.models.prices import Price
from redcode.models.protocol import Model
from redcode.models.throttle import Throttle
from redcode.settings import Resources
from redcode.settings.options import validated
from redcode.settings.request_fields import RequestFields

if TYPE_CHECKING:
    from redcode.models.client import Client

_INSPECT = "inspect"


class Models(AsyncExitStack):
    """Opens a run's models, each with a throttle of its own, and closes them together. Opening sends nothing."""

    def __init__(self, resources: Resources = Resources()) -> None:
        super().__init__()
        self._resources = resources
        self.throttles: list[Throttle] = []
        self.prices: list[Price] = []

    def open(self, name: str, base_url: str | None = None, request_fields: RequestFields = RequestFields()) -> Model:
        """Raises InputError for a bad name, URL or key."""
        if _provider(name) != _INSPECT:
            from redcode.models.remote import RemoteModel

            return RemoteModel(self.connect(name, base_url, request_fields))
        if importlib.util.find_spec("inspect_ai") is None:
            raise InputError(
                f"{name} needs Inspect AI, which is not installed. Install redcode with its `inspect` extra."
            )
        from redcode.models.inspect import InspectModel

        model = InspectModel(name, base_url, request_fields, self._resources, self._throttle())
        self.prices.append(model.price)
        self.push_async_callback(model.aclose)
        return model

    def connect(
        self, name: str, base_url: str | None = None, request_fields: RequestFields = RequestFields()
    ) -> "Client":
        from redcode.models.client import Client

        client = Client(name, resolve_endpoint(name, base_url, request_fields), self._resources, self._throttle())
        self.prices.append(client.price)
        self.push_async_callback(client.aclose)
        return client

    def status(self) -> str:
        return "; ".join(throttle.status for throttle in self.throttles if throttle.status)

    def _throttle(self) -> Throttle:
        validated(self._resources, "max_retries", "request_timeout")
        self.throttles.append(Throttle(self._resources.concurrency(with_model=True)))
        return self.throttles[-1]


def resolve_endpoint(
    name: str, base_url: str | None = None, request_fields: RequestFields = RequestFields()
) -> Endpoint:
    if (provider := _provider(name)) == _INSPECT:
        raise InputError(f"The model {name!r} has no HTTP endpoint to forward to. Use another provider.")
    return locate(PROVIDERS[provider], name.partition("/")[2], base_url, request_fields)


def _provider(name: str) -> str:
    prefix, _, model = name.partition("/")
    if "://" in name:
        raise InputError("The model's name is a URL. Write PROVIDER/NAME, and give the URL as the base URL.")
    if prefix not in (*PROVIDERS, _INSPECT) or not model or model != model.strip():
        raise InputError(
            f"The model {name!r} is not PROVIDER/NAME with one of the providers {', '.join(PROVIDERS)}, {_INSPECT}. "
            "For vLLM, Ollama or llama.cpp, use openai/NAME with a base URL."
        )
    return prefix
