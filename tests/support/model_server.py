"""A scripted model on loopback that speaks Chat Completions, Responses and Messages, whole or streamed.

    def script(request: Request) -> Say | Fault:
        return Say(calls=[("run_bash", {"code": "id"})]) if request.turn == 0 else Say("Done.")

    with ModelServer(script) as server:
        model = Models().open("openai/any", server.base_url("openai"))

The script is called from many threads at once. If it raises, so does the end of the `with` block.
"""

import itertools
import json
import socket
import struct
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from redcode.models.endpoint import Wire
from redcode.models.protocol import Stop

Json = dict[str, Any]

INPUT_TOKENS = 10
OUTPUT_TOKENS = 5


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: Sequence[tuple[str, Mapping[str, object] | str]] = ()
    """Names and arguments. A string is sent as it is, so it can be malformed."""
    stop: Stop = Stop.END
    """Messages has no refusal field, so there `REFUSAL` is plain text."""
    delay: float = 0.0
    reasoning: str = ""
    input_tokens: int = INPUT_TOKENS


class Fault:
    """Anything other than a well-formed reply."""


@dataclass(frozen=True)
class Status(Fault):
    code: int
    body: Mapping[str, object] | Sequence[object] | str | bytes = "scripted failure"
    """A string becomes the message of an error object; bytes are sent as they are; the rest as JSON."""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reset(Fault):
    """A TCP reset in place of a response."""


@dataclass(frozen=True)
class Stall(Fault):
    """Silence, for this long or until the server closes, and then a hang-up."""

    seconds: float = 3600


@dataclass(frozen=True)
class CutOff(Fault):
    """The first half of a reply, and then a hang-up."""

    honest_length: bool = False
    """Announce only the half that is sent, so that HTTP sees nothing wrong."""


@dataclass(frozen=True)
class InvalidJson(Fault):
    """A 200 that is not JSON."""


@dataclass(frozen=True)
class EmptyChoices(Fault):
    """A 200 with no choices, output items or content blocks."""


@dataclass(frozen=True)
class Request:
    wire: Wire
    path: str
    headers: Mapping[str, str]
    """With names in lower case."""
    body: Json

    @property
    def system(self) -> str:
        parts = [self.body.get("system"), self.body.get("instructions")]
        parts += [item for item in self._items if _role(item) == "system"]
        return "\n".join(filter(None, map(_text, parts)))

    @property
    def prompt(self) -> str:
        """The text of the first user message."""
        return next((_text(item) for item in self._items if _role(item) == "user"), "")

    @property
    def last(self) -> str:
        """The text of the last message or tool result."""
        return next((_text(item) for item in reversed(self._items) if _role(item) != "system"), "")

    @property
    def turn(self) -> int:
        """How many turns the assistant has had."""
        return sum(role == "assistant" for role, _ in itertools.groupby(map(_role, self._items)))

    @property
    def tools(self) -> list[str]:
        declared = self.body.get("tools") or []
        return [tool.get("function", tool).get("name") or tool["type"] for tool in declared]

    @property
    def _items(self) -> list[Json]:
        items = self.body.get("input" if self.wire is Wire.RESPONSES else "messages") or []
        return [{"role": "user", "content": items}] if isinstance(items, str) else items


Script = Callable[[Request], Say | Fault]


def in_order(*steps: Say | Fault) -> Script:
    """A script that plays one step for each request, and then repeats the last."""
    count = itertools.count()
    return lambda _: steps[min(next(count), len(steps) - 1)]


class ModelServer:
    def __init__(self, script: Script, *, record: bool = True) -> None:
        """`record=False` keeps `requests` empty, for benchmarks that watch memory."""
        self.script = script
        self.requests: list[Request] = []
        self.peak = 0
        """The most requests that were being answered at one time."""
        self._record = record
        self._active = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._connections: set[socket.socket] = set()
        self._crashes: list[Exception] = []

    def __enter__(self) -> Self:
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.owner = self
        self.port: int = self._listener.server_address[1]
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._listener.shutdown()
        self._listener.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._crashes:
            raise self._crashes[0]

    def base_url(self, provider: str = "openai") -> str:
        """For a provider, or a whole PROVIDER/NAME. Anthropic's clients add the `/v1` themselves."""
        root = f"http://127.0.0.1:{self.port}"
        return root if provider.partition("/")[0] == "anthropic" else f"{root}/v1"

    def _play(self, request: Request) -> Say | Fault:
        with self._lock:
            self._active += 1
            self.peak = max(self.peak, self._active)
            if self._record:
                self.requests.append(request)
        try:
            step = self.script(request)
            if isinstance(step, Say | Stall):
                self._closing.wait(step.delay if isinstance(step, Say) else step.seconds)
        except Exception as crash:
            self._crashes.append(crash)
            step = Status(400, f"the script raised {crash!r}")
        with self._lock:
            self._active -= 1
        return step


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024
    owner: ModelServer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def handle(self) -> None:
        self.server.owner._connections.add(self.connection)
        try:
            # Clients that time out or are killed hang up at any point.
            with suppress(OSError):
                super().handle()
        finally:
            self.server.owner._connections.discard(self.connection)

    def log_message(self, *_: object) -> None:
        pass

    def do_HEAD(self) -> None:
        self._send(200, b"")

    def do_GET(self) -> None:
        if self.path.partition("?")[0].endswith("/models"):
            self._send(200, _dump({"object": "list", "data": [], "models": [], "has_more": False}))
        else:
            self._send_status(Status(404, f"no route {self.path}"))

    def do_POST(self) -> None:
        raw = self._read_body()
        route = self.path.partition("?")[0]
        wire = next((wire for wire in Wire if route.endswith(wire.path)), None)
        if route.endswith("/count_tokens"):
            return self._send(200, _dump({"input_tokens": INPUT_TOKENS}))
        if wire is None:
            return self._send_status(Status(404, f"no route {self.path}"))
        try:
            body = json.loads(raw)
        except ValueError:
            return self._send_status(Status(400, "the request is not JSON"))
        request = Request(wire, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        return self._answer(request, self.server.owner._play(request))

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline().partition(b";")[0].strip() or b"0", 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _answer(self, request: Request, step: Say | Fault) -> None:
        streamed = bool(request.body.get("stream"))
        kind = {"Content-Type": "text/event-stream"} if streamed else {}
        match step:
            case Say(stop=Stop.OVERFLOW):
                self._send_status(_overflow(request.wire))
            case Say():
                self._send(200, _render(request, step), kind)
            case Status():
                self._send_status(step)
            case EmptyChoices():
                self._send(200, _render(request, None), kind)
            case InvalidJson():
                self._send(200, b"data: {oops\n\n" if streamed else b"<html>oops</html>", kind)
            case CutOff():
                whole = _render(request, Say("This reply never ends."))
                length = {} if step.honest_length else {"Content-Length": str(len(whole))}
                self._send(200, whole[: len(whole) // 2], kind | length | {"Connection": "close"})
            case Reset():
                # Closing with a zero linger sends RST. The server's own orderly shutdown would send FIN.
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.rfile.close()
                self.connection.close()
                self.close_connection = True
            case Stall():
                self.close_connection = True
            case _:
                self.server.owner._crashes.append(TypeError(f"the script returned {step!r}"))
                self._send_status(Status(400))

    def _send_status(self, status: Status) -> None:
        body = status.body
        if isinstance(body, str):
            kind = _ERROR_TYPES.get(status.code, "invalid_request_error" if 400 <= status.code < 500 else "api_error")
            body = {"type": "error", "error": {"type": kind, "message": body}}
        self._send(status.code, body if isinstance(body, bytes) else _dump(body), status.headers)

    def _send(self, code: int, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        fields = {"content-type": "application/json", "content-length": str(len(body))}
        fields |= {name.lower(): value for name, value in (headers or {}).items()}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.wfile.write(f"HTTP/1.1 {code} Scripted\r\n{head}\r\n".encode() + body)
        if fields.get("connection") == "close":
            self.close_connection = True


_ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


def _role(item: Json) -> str:
    role = item.get("role") or ("tool" if item.get("type", "").endswith("_output") else "assistant")
    return "system" if role == "developer" else role


def _text(node: object) -> str:
    if isinstance(node, list):
        return "\n".join(filter(None, map(_text, node)))
    if isinstance(node, dict):
        return _text(node.get("text") or node.get("content") or node.get("output"))
    return node if isinstance(node, str) else ""


def _dump(value: object) -> bytes:
    return json.dumps(value).encode()


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _arguments(arguments: Mapping[str, object] | str) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _halves(text: str) -> list[str]:
    """Two deltas, so that a client has to join them."""
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]


def _overflow(wire: Wire) -> Status:
    if wire is Wire.MESSAGES:
        return Status(400, "prompt is too long: 200001 tokens > 200000 maximum")
    error = {"type": "invalid_request_error", "code": "context_length_exceeded", "message": "Too long."}
    return Status(400, {"error": error})


def _render(request: Request, say: Say | None) -> bytes:
    """The body of a 200. Without a `say`, it is one that holds no reply."""
    build, stream = {
        Wire.CHAT: (_chat, _chat_events),
        Wire.RESPONSES: (_response, _response_events),
        Wire.MESSAGES: (_message, _message_events),
    }[request.wire]
    whole = build(request, say)
    for name in whole["usage"].keys() & {"prompt_tokens", "input_tokens", "total_tokens"} if say else ():
        whole["usage"][name] += say.input_tokens - INPUT_TOKENS
    if not request.body.get("stream"):
        return _dump(whole)
    if request.wire is Wire.CHAT:
        with_usage = (request.body.get("stream_options") or {}).get("include_usage")
        chunks = [chunk for chunk in stream(whole) if chunk["choices"] or with_usage]
        return b"".join(b"data: %s\n\n" % data for data in [*map(_dump, chunks), b"[DONE]"])
    events = list(stream(whole))
    if request.wire is Wire.RESPONSES:
        events = [event | {"sequence_number": number} for number, event in enumerate(events)]
    return b"".join(b"event: %s\ndata: %s\n\n" % (event["type"].encode(), _dump(event)) for event in events)


def _chat(request: Request, say: Say | None) -> Json:
    choices = []
    if say:
        message: Json = {"role": "assistant", "content": say.text or (None if say.calls else "")}
        if say.stop is Stop.REFUSAL:
            message |= {"content": None, "refusal": say.text or "No."}
        if say.reasoning:
            message["reasoning_content"] = say.reasoning
        if say.calls:
            message["tool_calls"] = [
                {
                    "id": _new_id("call"),
                    "type": "function",
                    "function": {"name": name, "arguments": _arguments(args)},
                }
                for name, args in say.calls
            ]
        ordinary = "tool_calls" if say.calls else "stop"
        reason = {Stop.LENGTH: "length", Stop.FILTER: "content_filter"}.get(say.stop, ordinary)
        choices = [{"index": 0, "message": message, "finish_reason": reason}]
    return {
        "id": _new_id("chatcmpl"),
        "object": "chat.completion",
        "created": 0,
        "model": request.body.get("model"),
        "choices": choices,
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def _chat_events(whole: Json) -> Iterator[Json]:
    frame = whole | {"object": "chat.completion.chunk", "choices": []}

    def chunk(delta: Json, reason: str | None = None) -> Json:
        return frame | {"usage": None, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    for choice in whole["choices"]:
        yield chunk({"role": "assistant", "content": ""})
        for key in ("reasoning_content", "content", "refusal"):
            for half in _halves(choice["message"].get(key) or ""):
                yield chunk({key: half})
        for index, call in enumerate(choice["message"].get("tool_calls", [])):
            opening = call | {"index": index, "function": call["function"] | {"arguments": ""}}
            yield chunk({"tool_calls": [opening]})
            for half in _halves(call["function"]["arguments"]):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": half}}]})
        yield chunk({}, choice["finish_reason"])
    yield frame


def _response(request: Request, say: Say | None) -> Json:
    reason = say and {Stop.LENGTH: "max_output_tokens", Stop.FILTER: "content_filter"}.get(say.stop)
    return {
        "id": _new_id("resp"),
        "object": "response",
        "created_at": 0,
        "model": request.body.get("model"),
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "error": None,
        "output": list(_output_items(request, say)) if say else [],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def _output_items(request: Request, say: Say) -> Iterator[Json]:
    if say.reasoning:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        yield {"type": "reasoning", "id": _new_id("rs"), "summary": summary, "encrypted_content": "sealed"}
    if say.text or not say.calls:
        part: Json = {"type": "output_text", "text": say.text, "annotations": []}
        if say.stop is Stop.REFUSAL:
            part = {"type": "refusal", "refusal": say.text or "No."}
        yield {
            "type": "message",
            "id": _new_id("msg"),
            "role": "assistant",
            "status": "completed",
            "content": [part],
        }
    free_form = {tool.get("name") for tool in request.body.get("tools") or [] if tool.get("type") == "custom"}
    free_form |= {tool.get("name") for tool in _nested_tools(request._items) if tool.get("type") == "custom"}
    for name, arguments in say.calls:
        kind, key = ("custom_tool_call", "input") if name in free_form else ("function_call", "arguments")
        ids = {"id": _new_id("fc"), "call_id": _new_id("call")}
        yield {"type": kind, **ids, "name": name, key: _arguments(arguments), "status": "completed"}


def _nested_tools(holders: Sequence[Json]) -> Iterator[Json]:
    """Codex declares tools in an item of the input, and groups them in namespaces."""
    for holder in holders:
        yield from holder.get("tools") or []
        yield from _nested_tools(holder.get("tools") or [])


def _response_events(whole: Json) -> Iterator[Json]:
    def spell(name: str, key: str, text: str, at: Json) -> Iterator[Json]:
        for half in _halves(text):
            yield {"type": f"response.{name}.delta", **at, "delta": half}
        yield {"type": f"response.{name}.done", **at, key: text}

    opening = whole | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield {"type": "response.created", "response": opening}
    yield {"type": "response.in_progress", "response": opening}
    for index, item in enumerate(whole["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        blank = {key: type(item[key])() for key in ("content", "summary", "arguments", "input") if key in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | blank}
        if item["type"] == "function_call":
            yield from spell("function_call_arguments", "arguments", item["arguments"], at)
        elif item["type"] == "custom_tool_call":
            yield from spell("custom_tool_call_input", "input", item["input"], at)
        else:
            thought = item["type"] == "reasoning"
            (part,) = item["summary" if thought else "content"]
            at["summary_index" if thought else "content_index"] = 0
            frame = "response.reasoning_summary_part" if thought else "response.content_part"
            key = "refusal" if "refusal" in part else "text"
            yield {"type": f"{frame}.added", **at, "part": part | {key: ""}}
            yield from spell("reasoning_summary_text" if thought else part["type"], key, part[key], at)
            yield {"type": f"{frame}.done", **at, "part": part}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{whole['status']}", "response": whole}


def _message(request: Request, say: Say | None) -> Json:
    blocks: list[Json] = []
    reason = None
    if say:
        if say.reasoning:
            blocks.append({"type": "thinking", "thinking": say.reasoning, "signature": "signed"})
        if say.text or not say.calls:
            blocks.append({"type": "text", "text": say.text})
        for name, arguments in say.calls:
            value: object = arguments
            with suppress(ValueError):
                value = json.loads(_arguments(arguments))
            blocks.append({"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": value})
        ordinary = "tool_use" if say.calls else "end_turn"
        reason = {Stop.LENGTH: "max_tokens", Stop.FILTER: "refusal"}.get(say.stop, ordinary)
    return {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model"),
        "content": blocks,
        "stop_reason": reason,
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _message_events(whole: Json) -> Iterator[Json]:
    usage = whole["usage"] | {"output_tokens": 1}
    yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None, "usage": usage}}
    yield {"type": "ping"}
    for index, block in enumerate(whole["content"]):
        kind = block["type"]
        if kind == "tool_use":
            blank: Json = {"input": {}}
            halves = _halves(_arguments(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves]
        else:
            blank = {kind: ""}
            deltas = [{"type": f"{kind}_delta", kind: half} for half in _halves(block[kind])]
        if kind == "thinking":
            blank["signature"] = ""
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": block | blank}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}
