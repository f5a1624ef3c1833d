"""Stand-ins on loopback for Ollama, the Hugging Face hub and a SOCKS proxy, with the habits that matter to us."""

import hashlib
import json
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np

from plugin_core.language.terms import terms_of

_COMMIT = "1" * 40


def word_vectors(texts):
    """A poor model, which knows texts to be alike by their words."""
    vectors = np.full((len(texts), 512), 0.001)
    for row, text in enumerate(texts):
        for term in terms_of(text):
            vectors[row, int(hashlib.md5(term.encode()).hexdigest(), 16) % 512] += 1
    return vectors.tolist()


class _Handler(BaseHTTPRequestHandler):
    def start(self, length, **headers):
        self.send_response(200)
        for name, value in {"Content_Length": length, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def answer(self, data):
        self.start(len(body := json.dumps(data).encode()))
        self.wfile.write(body)

    def client_hangs_up_within(self, seconds):
        return bool(select.select([self.connection], [], [], seconds)[0])

    def log_message(self, *arguments):
        pass


@contextmanager
def _running(server, state, scheme="http"):
    server.daemon_threads = True
    state.url = f"{scheme}://127.0.0.1:{server.server_address[1]}"
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield state
    finally:
        server.shutdown()
        server.server_close()


def ollama(load_seconds):
    """It loads its model for the first request, and gives up if that client hangs up."""
    state = SimpleNamespace(loaded=threading.Event(), abandoned=threading.Event(), requests=[])

    class Handler(_Handler):
        def do_POST(self):
            state.requests.append(sent := json.loads(self.rfile.read(int(self.headers["content-length"]))))
            if not state.loaded.is_set() and self.client_hangs_up_within(load_seconds):
                return state.abandoned.set()
            state.loaded.set()
            return self.answer({"embeddings": word_vectors(sent["input"])})

    return _running(ThreadingHTTPServer(("127.0.0.1", 0), Handler), state)


def hub(files):
    """One repository. `mishaps` befall the next requests for `model.onnx`: "cut off", "slow" or "stalled"."""
    state = SimpleNamespace(mishaps=[], hung_up=threading.Event())

    class Handler(_Handler):
        def do_GET(self):
            if "/tree/" in self.path:
                listed = ({"type": "file", "path": name, "size": len(files[name]), "oid": _COMMIT} for name in files)
                return self.answer(list(listed))
            if self.path.startswith("/api/"):
                return self.answer({"id": "a/b", "sha": _COMMIT, "siblings": [{"rfilename": name} for name in files]})
            data = files[name := self.path.partition(f"{_COMMIT}/")[2]]
            self.start(len(data), ETag=hashlib.sha1(data).hexdigest(), X_Repo_Commit=_COMMIT)
            if self.command == "GET":
                self.send(data, state.mishaps.pop(0) if name == "model.onnx" and state.mishaps else "")
            return None

        do_HEAD = do_GET

        def send(self, data, mishap):
            step = {"slow": 2**16, "stalled": 1}.get(mishap, len(data) // 2)
            for start in range(0, step if mishap == "cut off" else len(data), step):
                self.wfile.write(data[start : start + step])
                if mishap in ("slow", "stalled") and self.client_hangs_up_within(0.5):
                    return state.hung_up.set()
            return None

    return _running(ThreadingHTTPServer(("127.0.0.1", 0), Handler), state)


def socks_proxy(url):
    """Whatever is asked for, it connects to that address on loopback."""
    state = SimpleNamespace(connections=0)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            for reply in (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6)):  # No password is needed; connected.
                self.request.recv(512)
                self.request.sendall(reply)
            state.connections += 1
            with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as target, suppress(OSError):
                other = {self.request: target, target: self.request}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                    other[ready].sendall(data)

    return _running(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler), state, "socks5")
