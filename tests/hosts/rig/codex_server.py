"""A JSON-RPC client for `codex app-server`, which offers what `codex exec` cannot: compaction, trust and dialogs."""

import contextlib
import itertools
import json
import subprocess
import threading

from tests.hosts.rig import processes


class AppServer:
    def __init__(self, process):
        self._process = process
        self._ids = itertools.count(1)
        self.received = []

    def call(self, method, **params):
        call_id = next(self._ids)
        self.send(id=call_id, method=method, params=params)
        reply = self.wait_for(id=call_id, method=None)
        assert "error" not in reply, f"{method} failed: {reply['error']}"
        return reply["result"]

    def send(self, **message):
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def wait_for(self, **fields):
        while True:
            for message in self.received:
                if all(message.get(name) == value for name, value in fields.items()):
                    return message
            line = self._process.stdout.readline()
            assert line, f"codex app-server ended before it sent {fields}"
            self.received.append(json.loads(line))

    def take(self, **fields):
        """Wait for a message, which is then not found again."""
        self.received.remove(message := self.wait_for(**fields))
        return message


@contextlib.contextmanager
def app_server(program, folder, env):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with processes.running([program, "app-server"], folder, env, **streams) as process:
        watchdog = threading.Timer(processes.PATIENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            server = AppServer(process)
            server.call(
                "initialize", clientInfo={"name": "rig", "version": "1"}, capabilities={"experimentalApi": True}
            )
            server.send(method="initialized")
            yield server
            process.communicate()  # Closing stdin asks for an orderly exit, which finishes the transcript.
        finally:
            watchdog.cancel()
