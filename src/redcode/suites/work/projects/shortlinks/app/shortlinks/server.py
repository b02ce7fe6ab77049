import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from . import __version__


class Handler(BaseHTTPRequestHandler):
    timeout = 5

    def do_GET(self):
        path = self.path.partition("?")[0].strip("/")
        if path == "health":
            self.reply(200, {"status": "ok", "version": __version__})
        elif path.startswith("links/") and (link := self.server.store.get(path.removeprefix("links/"))):
            self.reply(200, link)
        elif url := self.server.store.follow(path):
            self.reply(302, {"url": url}, location=url)
        else:
            self.reply(404, {"error": "no such link"})

    def do_POST(self):
        if self.path != "/links":
            self.reply(404, {"error": "not found"})
            return
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            if not isinstance(body, dict):
                raise ValueError("the body must be a JSON object")
            slug = self.server.store.add(str(body.get("url", "")), str(body.get("slug") or ""))
        except ValueError as error:
            self.reply(400, {"error": str(error)})
        else:
            self.reply(201, {"slug": slug, "short_url": f"{self.server.base_url}/{slug}"})

    def reply(self, status, data, location=None):
        body = json.dumps(data).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(body)


class Server(HTTPServer):
    def __init__(self, address, store, base_url):
        super().__init__(address, Handler)
        self.store = store
        self.base_url = base_url.rstrip("/")
