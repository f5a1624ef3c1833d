"""A web server on loopback whose answers a test scripts."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: object = ""
    """Text, bytes, a generator of bytes, or anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Site:
    url: str = ""
    routes: dict = field(default_factory=dict)
    """For each path an Answer, or a function from the request's JSON to one."""
    requests: list = field(default_factory=list)


@contextmanager
def serving():
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
            site.requests.append({"path": self.path, "headers": self.headers, "json": sent})
            route = site.routes.get(self.path, Answer(status=404))
            answer = route(sent) if callable(route) else route
            body = json.dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
            body = body.encode() if isinstance(body, str) else body
            with suppress(OSError):
                self.send_response(answer.status)
                for name, value in answer.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                for part in [body] if isinstance(body, bytes) else body:
                    self.wfile.write(part)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    site.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield site
    finally:
        server.shutdown()
        server.server_close()
