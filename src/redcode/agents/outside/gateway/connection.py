"""Speaks HTTP/1.1 with a client in the sandbox, one request for each connection. The client is untrusted."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import h11

from redcode.sandbox.protocol import MIB, Peer
from redcode.text.payload import serialize

MAX_REQUEST = 32 * MIB


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    target: str
    headers: Mapping[str, str]
    """The names are in lower case."""
    body: bytes


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes
    streamed: bool = False


KeepAlive = Callable[[Response], None]
"""Sends the start of a response whose end is not known yet. The first call fixes its status and type."""


def error_response(status: int, message: str, code: str | None = None) -> Response:
    """Returns an error in a form that the clients of all three protocols can read."""
    error = {"type": "invalid_request_error", "message": message, "code": code}
    return Response(status, serialize({"type": "error", "error": error}).encode())


class Connection:
    def __init__(self, peer: Peer, serve: Callable[[Request, KeepAlive], asyncio.Task[Response]]) -> None:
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
            # The client has hung up, so it will never run the calls in the reply. Do not record them.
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
            request = Request(head.method.decode(), head.target.decode(), headers, bytes(self._body))
            self._answer = self._serve(request, self._keep_alive)
            self._answer.add_done_callback(self._deliver)
            self._body.clear()

    def _deliver(self, answer: asyncio.Task[Response]) -> None:
        if not answer.cancelled() and not self._closed:
            self._send(answer.result())

    def _keep_alive(self, part: Response) -> None:
        if not self._closed:
            self._write(part)

    def _send(self, response: Response) -> None:
        late = self._http.our_state is h11.SEND_BODY
        self._write(response, ("Content-Length", str(len(response.body))))
        # Once status 200 has been sent, a JSON response can signal an error only by ending early.
        if late and (response.streamed or response.status == 200):
            self._peer.send(self._http.send(h11.EndOfMessage()))
        self._close()

    def _write(self, response: Response, *length: tuple[str, str]) -> None:
        headers = [
            ("Content-Type", "text/event-stream" if response.streamed else "application/json"),
            *length,
            ("Connection", "close"),
            # The gateway has already retried the errors that are worth retrying.
            ("X-Should-Retry", "false"),
        ]
        data = b""
        if self._http.our_state is not h11.SEND_BODY:
            data = self._http.send(h11.Response(status_code=response.status, headers=headers))
        if not self._head or self._head.method != b"HEAD":
            data += self._http.send(h11.Data(response.body))
        self._peer.send(data)

    def _close(self) -> None:
        self._closed = True
        self._body.clear()
        self._peer.close()
