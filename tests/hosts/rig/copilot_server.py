"""Copilot CLI behind its JSON-RPC interface, where a test can answer dialogs and rewind as an editor does."""

import contextlib
import itertools
import json
import subprocess
import threading
import uuid
from collections import deque

from tests.hosts.rig import processes


class CopilotServer:
    def __init__(self, process):
        self.session_id = str(uuid.uuid4())
        self.answers = deque()  # What the person gives to the next dialogs.
        self.events = []
        self._process, self._numbers, self._results = process, itertools.count(1), {}
        threading.Thread(target=self._keep_reading, daemon=True).start()

    def call(self, method, **parameters):
        number = self._request(method, parameters)
        response = processes.wait_until(lambda: self._results.get(number), method)
        assert "error" not in response, response
        return response["result"]

    def ask(self, prompt, **options):
        """Take a whole turn, and return the id of the prompt's event."""
        self.events.clear()
        self.call("session.send", prompt=prompt, **options)
        processes.wait_until(lambda: any(event["type"] == "session.idle" for event in self.events), "the turn's end")
        return next(event["id"] for event in self.events if event["type"] == "user.message")

    def _request(self, method, parameters):
        number = next(self._numbers)
        self._write({"id": number, "method": method, "params": {"sessionId": self.session_id, **parameters}})
        return number

    def _write(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message})
        self._process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}")
        self._process.stdin.flush()

    def _keep_reading(self):
        stream = self._process.stdout.buffer
        with contextlib.suppress(ValueError):  # The stream was closed.
            while header := stream.readline():
                stream.readline()
                self._handle(json.loads(stream.read(int(header.partition(b":")[2]))))

    def _handle(self, message):
        if "method" not in message:
            self._results[message["id"]] = message
        elif "id" in message:
            self._write({"id": message["id"], "result": self.answers.popleft()})
        elif message["method"] == "session.event":
            self.events.append(event := message["params"]["event"])
            if event["type"] == "permission.requested":
                result = self.answers.popleft() if self.answers else {"kind": "approve-once"}
                decision = {"requestId": event["data"]["requestId"], "result": result}
                self._request("session.permissions.handlePendingPermissionRequest", decision)


@contextlib.contextmanager
def copilot_server(driver):
    command = [driver.program.path(), "--headless", "--stdio"]
    with processes.running(command, driver.project, driver.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        server = CopilotServer(run)
        dialogs = dict.fromkeys(("requestPermission", "requestUserInput", "requestExitPlanMode"), True)
        provider = {"type": "openai", "baseUrl": driver.env["COPILOT_PROVIDER_BASE_URL"]}
        model = driver.env["COPILOT_MODEL"]
        server.call("session.create", workingDirectory=str(driver.project), model=model, provider=provider, **dialogs)
        yield server
