"""Copilot CLI, offline: headless with one process per turn, or behind its server for a person's prompts."""

import uuid

from tests.hosts.rig import programs
from tests.hosts.rig.copilot_server import copilot_server
from tests.hosts.rig.driver import Driver
from tests.hosts.rig.wire import MODEL_NAME


class Copilot(Driver):
    name = "vscode"
    program = programs.COPILOT

    def script_tool(self, tool, arguments):
        self.model.call(f"holdover-{tool}", arguments)

    def script_shell(self, command):
        self.model.call("bash", {"command": command, "description": "Run it"})

    def script_read(self, path):
        self.model.call("view", {"path": str(self.project / path)})

    def script_subagent(self, task):
        self.model.call(
            "task", {"name": "look", "description": "Look", "agent_type": "explore", "mode": "sync", "prompt": task}
        )

    def script_edit(self, path, text):
        self.model.call("create", {"path": str(self.project / path), "file_text": text})

    def _configure(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": MODEL_NAME,
            "COPILOT_AUTO_UPDATE": "false",
        }

    def _send_prompt(self, prompt):
        option = "--resume" if self.session_id else "--session-id"
        self.session_id = self.session_id or str(uuid.uuid4())
        self.run("--prompt", prompt, "--allow-all-tools", f"{option}={self.session_id}")

    def _open_keyboard(self):
        server = self._open.enter_context(copilot_server(self))
        self.session_id = server.session_id
        return server.ask

    def _send_command(self, name, arguments):
        raise NotImplementedError("holdover installs no commands in Copilot")

    def _compact(self):
        raise NotImplementedError("holdover gives Copilot no checkpoint")
