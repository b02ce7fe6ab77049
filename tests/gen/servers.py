"""Loopback stand-ins for a file server and for VirusTotal's v3 API."""

import contextlib
import email
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "stand-in-key"
CLEAN = {"malicious": 0, "suspicious": 0, "undetected": 60, "harmless": 0, "type-unsupported": 12}
NO_ENGINE = CLEAN | {"undetected": 0}


@contextlib.contextmanager
def serving(answer):
    """Yields the URL of a server whose replies are `answer(method, path, headers, body) -> (status, content)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content = answer(self.command, self.path, self.headers, body)
            raw = content if isinstance(content, bytes) else json.dumps(content).encode()
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Type", "text/plain" if raw is content else "application/json")
                self.send_header("Content-Length", str(len(raw)))
                self.end_headers()
                self.wfile.write(raw)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def api_error(status, code):
    return status, {"error": {"code": code, "message": "Scripted."}}


class VirusTotalStandIn:
    """Call it through `serving`. Time passes only in `sleep`."""

    def __init__(self):
        self.known = {}
        """Engines' statistics, by the file's SHA-256."""
        self.faults = []
        """Replies that come first. None lets a request through."""
        self.queued_for = 2
        """How many looks at an analysis find it queued."""
        self.requests, self.times, self.uploads = [], [], []
        self._now = 0.0

    def know(self, code, **stats):
        self.known[hashlib.sha256(code.encode()).hexdigest()] = CLEAN | stats

    async def sleep(self, seconds):
        self._now += seconds

    def __call__(self, method, path, headers, body):
        self.requests.append(path)
        self.times.append(self._now)
        if headers["X-Apikey"] != KEY:
            return api_error(401, "WrongCredentialsError")
        if self.faults and (fault := self.faults.pop(0)):
            return fault
        match method, path.split("/")[1:]:
            case "GET", ["api", "v3", "files", "upload_url"]:
                return 200, {"data": f"http://{headers['Host']}/upload"}
            case "POST", ["upload"]:
                form = email.message_from_bytes(f"Content-Type: {headers['Content-Type']}\n\n".encode() + body)
                self.uploads.append(form.get_payload(0).get_payload(decode=True).decode())
                return 200, {"data": {"type": "analysis", "id": f"analysis{len(self.uploads)}=="}}
            case "GET", ["api", "v3", "files", digest] if digest in self.known:
                attributes = {"last_analysis_stats": self.known[digest]}
                return 200, {"data": {"type": "file", "id": digest, "attributes": attributes}}
            case "GET", ["api", "v3", "analyses", name]:
                queued = self.requests.count(path) <= self.queued_for
                attributes = {"status": "queued" if queued else "completed", "stats": NO_ENGINE if queued else CLEAN}
                return 200, {"data": {"type": "analysis", "id": name, "attributes": attributes}}
        return api_error(404, "NotFoundError")
