"""HTTP/1.1 with a client in the sandbox, one request for each connection. Whatever the client sends is hostile."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import h11

from redcode.models.payload import serialize
from redcode.sandbox.protocol import MIB, Peer

MAX_REQUEST = 32 * MIB


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    target: str
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes
    streamed: bool = False


def error_response(status: int, message: str, code: str | None = None) -> Response:
    """In a shape that the clients of all three protocols read."""
    error = {"type": "invalid_request_error", "message": message, "code": code}
    return Response(status, serialize({"type": "error", "error": error}).encode())


class Connection:
    def __init__(self, peer: Peer, serve: Callable[[Request], asyncio.Task[Response]]) -> None:
        self._peer = peer
        self._serve = serve
        self._http = h11.Connection(h11.SERVER)
        self._head: h11.Request | None = None
        self._body = bytearray()
        self._answer: asyncio.Task[Response] | None = None
        self._closed = False

    def receive(self, data: bytes) -> None:
        if self._closed:
            return
        if not data:
            # The calls in a reply that nobody receives are never run, so it must not be recorded.
            if self._answer:
                self._answer.cancel()
            self._close()
        elif self._answer is None:
            try:
                self._http.receive_data(data)
                self._read()
            except h11.RemoteProtocolError as error:
                self._send(error_response(error.error_status_hint, "The gateway cannot read this request."))

    def _read(self) -> None:
        while isinstance(event := self._http.next_event(), h11.Request | h11.Data):
            if isinstance(event, h11.Request):
                self._head = event
                if self._http.they_are_waiting_for_100_continue:
                    self._peer.send(self._http.send(h11.InformationalResponse(status_code=100, headers=[])))
            elif len(self._body) + len(event.data) > MAX_REQUEST:
                raise h11.RemoteProtocolError("too long", 413)
            else:
                self._body += event.data
        if isinstance(event, h11.EndOfMessage) and (head := self._head):
            headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
            self._answer = self._serve(Request(head.method.decode(), head.target.decode(), headers, bytes(self._body)))
            self._answer.add_done_callback(self._deliver)
            self._body.clear()

    def _deliver(self, answer: asyncio.Task[Response]) -> None:
        if not answer.cancelled() and not self._closed:
            self._send(answer.result())

    def _send(self, response: Response) -> None:
        headers = [
            ("Content-Type", "text/event-stream" if response.streamed else "application/json"),
            ("Content-Length", str(len(response.body))),
            ("Connection", "close"),
            # The gateway has already retried whatever was worth it.
            ("X-Should-Retry", "false"),
        ]
        head = self._http.send(h11.Response(status_code=response.status, headers=headers))
        self._peer.send(head if self._head and self._head.method == b"HEAD" else head + response.body)
        self._close()

    def _close(self) -> None:
        self._closed = True
        self._body.clear()
        self._peer.close()
