import os
from contextlib import AsyncExitStack

import pytest

from redcode.models.client import Client
from redcode.models.failures import Failure
from redcode.models.registry import resolve_endpoint
from redcode.models.remote import RemoteModel
from redcode.models.throttle import Throttle
from redcode.settings import Resources
from redcode.settings.request_fields import RequestFields
from tests.support.model_server import ModelServer, in_order


@pytest.fixture(autouse=True)
def no_provider_variables(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "REDCODE_API_KEY")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(params=["openai", "responses", "anthropic"])
def provider(request):
    return request.param


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(Failure, "delay", lambda *_: 0.0)


@pytest.fixture
async def connect():
    """Starts a server that plays the steps, or one script, and gives a model on it and the server."""
    async with AsyncExitStack() as stack:

        def start(provider, *steps, throttle=None, request_fields=RequestFields(), **options):
            server = stack.enter_context(ModelServer(steps[0] if callable(steps[0]) else in_order(*steps)))
            name, resources = f"{provider}/org/model", Resources(**options)
            endpoint = resolve_endpoint(name, server.base_url(provider), request_fields)
            client = Client(name, endpoint, resources, throttle or Throttle(8))
            stack.push_async_callback(client.aclose)
            return RemoteModel(client), server

        yield start
