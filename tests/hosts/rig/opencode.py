"""OpenCode 1.x and 2.x, through `opencode serve`: `opencode run` quotes its prompt and cannot compact."""

import json
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

from tests.hosts.rig import processes, programs
from tests.hosts.rig.driver import Driver
from tests.hosts.rig.wire import CONTEXT_TOKENS, MODEL_NAME

SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE", "CLAUDE_CODE")
PROVIDER = "scripted"


class OpenCode(Driver):
    """What both versions share. The server starts with the first prompt, so it sees what was installed by then."""

    name = "opencode"
    _client = None

    def script_tool(self, tool, arguments):
        self.model.call(f"holdover_{tool}", arguments)

    def close(self):
        super().close()
        self._client = None

    def _configure(self):
        self.env |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in SWITCHED_OFF}
        self.env |= {"npm_config_offline": "true", "OPENCODE_SERVER_PASSWORD": "dummy"}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {MODEL_NAME: {"limit": {"context": CONTEXT_TOKENS, "output": 4096}}},
        }
        config = {
            "model": f"{PROVIDER}/{MODEL_NAME}",
            "small_model": f"{PROVIDER}/{MODEL_NAME}",
            "enabled_providers": [PROVIDER],
            "provider": {PROVIDER: provider},
            "share": "disabled",
            "snapshot": False,
        }
        self._write_base_config(self.home / ".config/opencode/opencode.json", json.dumps(config, indent=2))

    def _api(self, method, path, body=None):
        if not self._client:
            self._start_server()
        response = self._client.request(method, path, json=body)
        assert response.is_success, f"{method} {path} answered {response.status_code}: {response.text}"
        return response.json() if response.content else None

    def _start_server(self):
        log = self._open.enter_context(tempfile.NamedTemporaryFile(dir=self.env["TMPDIR"]))  # noqa: SIM115
        command = [self.program.path(), "serve", "--hostname", "127.0.0.1", "--port", str(processes.free_port())]
        server = self._open.enter_context(
            processes.running(command, self.project, self.env, stdin=subprocess.DEVNULL, stdout=log)
        )

        def announced_address():
            assert server.poll() is None, f"opencode serve exited with {server.returncode}"
            return re.search(r"listening on (http://\S+)\s", Path(log.name).read_text())

        address = processes.wait_until(announced_address, "opencode serve to listen")[1]
        self._client = self._open.enter_context(
            httpx.Client(
                base_url=address, auth=("opencode", "dummy"), timeout=processes.PATIENCE_SECONDS, trust_env=False
            )
        )


class OpenCode1(OpenCode):
    program = programs.OPENCODE_1

    def script_shell(self, command):
        self.model.call("bash", {"command": command, "description": "Run a command"})

    def script_edit(self, path, text):
        self.model.call("write", {"filePath": str(self.project / path), "content": text})

    def fork(self):
        self.session_id = self._api("POST", f"/session/{self.session_id}/fork", {})["id"]

    def ask_until_permission(self, prompt):
        """Start a turn, and return what it asks the user to allow."""
        self._post("prompt_async", parts=[{"type": "text", "text": prompt}])
        return processes.wait_until(lambda: self._api("GET", "/permission"), "a request for permission")

    def script_read(self, path):
        self.model.call("read", {"filePath": str(self.project / path)})

    def script_subagent(self, task):
        self.model.call("task", {"description": "look", "prompt": task, "subagent_type": "general"})

    def refuse(self, request, words):
        self._api("POST", f"/permission/{request['id']}/reply", {"reply": "reject", "message": words})

    def answer(self, words):
        [question] = processes.wait_until(lambda: self._api("GET", "/question"), "a question")
        self._api("POST", f"/question/{question['id']}/reply", {"answers": [[words]]})

    def ask_and_watch(self, prompt, text):
        self.session_id = None
        with self._client.stream("GET", "/event") as events:
            self.ask(prompt)
            assert text in next(line for line in events.iter_lines() if "tui.toast.show" in line)

    def undo_from(self, message):
        self._post("revert", messageID=message)

    def close(self):
        if self._client:
            with suppress(httpx.HTTPError):
                self._client.post("/instance/dispose")  # Lets plugins finish, as quitting does.
        super().close()

    def _send_prompt(self, prompt):
        self._post("message", parts=[{"type": "text", "text": prompt}])

    def _send_command(self, name, arguments):
        self._post("command", command=name, arguments=arguments)

    def _compact(self):
        self._post("summarize", providerID=PROVIDER, modelID=MODEL_NAME)

    def _post(self, action, **body):
        self.session_id = self.session_id or self._api("POST", "/session", {})["id"]
        self._api("POST", f"/session/{self.session_id}/{action}", body)


class OpenCode2(OpenCode):
    program = programs.OPENCODE_2

    def script_shell(self, command):
        self.model.call("shell", {"command": command})

    def script_edit(self, path, text):
        self.model.call("write", {"path": str(self.project / path), "content": text})

    def fork(self):
        self.session_id = self._api("POST", f"/api/session/{self.session_id}/fork", {})["data"]["id"]

    def ask_until_permission(self, prompt):
        """Start a turn, and return what it asks the user to allow."""
        session = f"/api/session/{self.session_id}"
        self._api("POST", f"{session}/prompt", {"text": prompt})
        return processes.wait_until(
            lambda: self._api("GET", f"{session}/permission")["data"], "a request for permission"
        )

    def script_read(self, path):
        self.model.call("read", {"path": str(self.project / path)})

    def script_subagent(self, task):
        self.model.call("subagent", {"description": "look", "prompt": task, "agent": "general"})

    def refuse(self, request, words):
        reply = {"decision": "reject", "message": words}
        self._api("POST", f"/api/session/{self.session_id}/permission/{request['id']}/reply", reply)

    def answer(self, words):
        forms = f"/api/session/{self.session_id}/form"
        [form] = processes.wait_until(lambda: self._api("GET", forms)["data"], "a question")
        self._api("POST", f"{forms}/{form['id']}/reply", {"answer": {form["fields"][0]["key"]: words}})

    def undo_from(self, message):
        self._post("revert/stage", messageID=message)

    def _send_prompt(self, prompt):
        self._post("prompt", text=prompt)

    def _send_command(self, name, arguments):
        self._post("command", name=name, text=arguments)

    def _compact(self):
        self._post("compact")

    def _post(self, action, **body):
        self.session_id = self.session_id or self._api("POST", "/api/session", {})["data"]["id"]
        self._api("POST", f"/api/session/{self.session_id}/{action}", body)
        self._api("POST", f"/api/experimental/session/{self.session_id}/wait")

    def _start_server(self):
        """2.x starts a turn without waiting for MCP servers. A person's typing gives them time; a test must wait."""
        super()._start_server()
        processes.wait_until(lambda: self._api("GET", "/api/plugin")["data"], "plugins to load")
        for _ in range(2):  # A plugin's server is listed, and later its tools, a moment after the status says so.
            processes.wait_until(self._no_mcp_server_is_pending, "MCP servers to connect")
            time.sleep(0.5)

    def _no_mcp_server_is_pending(self):
        return all(server["status"]["status"] != "pending" for server in self._api("GET", "/api/mcp")["data"])
