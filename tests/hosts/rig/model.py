"""A model API on loopback that records every request and answers what the test scripted."""

import json
import threading
from collections import deque
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.hosts.rig import wire
from tests.hosts.rig.request import SUMMARY_MARK, Request
from tests.hosts.rig.wire import Answer

# The summary never echoes its input: text seen after a compaction was injected again, or kept by the host.
SUMMARY = f"## Objective\n- {SUMMARY_MARK} of the earlier turns.\n\n## Next Move\n1. Carry on."


class ScriptedModel:
    """Each request of the main conversation takes the next scripted answer, or gets a bland one."""

    def __init__(self):
        self.requests = []
        self.script = deque()
        self.without_tools = None  # A function from a request that offers no tools to the text that it gets.
        self._apart = (lambda request: False, deque())
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def reply(self, text, **options):
        self.script.append(Answer(text=text, **options))

    def call(self, tool, arguments, **options):
        self.script.append(Answer(tool=tool, arguments=arguments, **options))

    @contextmanager
    def scripting_apart(self, is_meant):
        """What is scripted in here answers only the requests that `is_meant` picks, such as a subagent's."""
        main, self.script = self.script, deque()
        yield
        self._apart, self.script = (is_meant, self.script), main

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def respond(self, path, body):
        request = Request(body)
        with self._lock:
            self.requests.append(request)
            return wire.FORMATS[path](self._answer(request, path), len(self.requests), body)

    def _answer(self, request, path):
        is_anthropic = path == "/v1/messages"
        if self.without_tools and not request.tools:
            return Answer(self.without_tools(request))
        if request.purpose == "title":
            return Answer('{"title": "A title"}' if is_anthropic else "A title")
        if request.purpose == "summary" and "contents" in request.body:
            return Answer(f"<state_snapshot>{SUMMARY}</state_snapshot>")
        if request.purpose == "summary":
            return Answer(f"<summary>{SUMMARY}</summary>" if is_anthropic else SUMMARY)
        is_meant, apart = self._apart
        script = apart if is_meant(request) else self.script
        return script.popleft() if script and request.purpose == "main" else Answer("Understood.")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(wire.FIXED_RESPONSES.get(urlsplit(self.path).path))

    def do_POST(self):
        path = urlsplit(self.path).path.rpartition(":")[2]  # Gemini's paths are MODEL:METHOD.
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path in wire.FORMATS:
            self._send(self.server.model.respond(path, json.loads(body)))
        else:
            self._send(wire.FIXED_RESPONSES.get(path))

    def _send(self, response):
        if response is None:
            self.send_error(404)
            return
        data = response.body.encode()
        self.send_response(200)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        """Keep the access log out of the test output."""
