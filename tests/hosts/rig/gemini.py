"""Gemini CLI, headless with one process per turn, or on a terminal."""

import json
import shutil
from pathlib import Path

from tests.hosts.rig import processes, programs
from tests.hosts.rig.driver import Driver
from tests.hosts.rig.terminal import terminal
from tests.hosts.rig.wire import MODEL_NAME


class Gemini(Driver):
    name = "gemini"
    program = programs.GEMINI

    def script_tool(self, tool, arguments):
        self.model.call(f"mcp_holdover_{tool}", arguments)

    def script_shell(self, command):
        self.model.call("run_shell_command", {"command": command})

    def script_read(self, path):
        self.model.call("read_file", {"file_path": str(self.project / path)})

    def script_edit(self, path, text):
        self.model.call("write_file", {"file_path": str(self.project / path), "content": text})

    def ask_and_watch(self, prompt, text):
        assert text in self.run("--prompt", prompt).stderr

    def _configure(self):
        settings = self.home / ".gemini" / "settings.json"
        if not settings.exists():
            settings.parent.mkdir(exist_ok=True)
            quiet = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
            settings.write_text(json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}, **quiet}))
        self.env |= {
            "PATH": f"{self.env['PATH']}:{Path(shutil.which('node')).parent}",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_MODEL": MODEL_NAME,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def _send_prompt(self, prompt):
        resume = ["--resume", self.session_id] if self.session_id else []
        # Only the host's own tools are allowed here, so a test of ours proves the installer's policy.
        allowed = ["--allowed-tools", "run_shell_command,write_file"]
        done = self.run("--prompt", prompt, "--output-format", "json", *resume, *allowed)
        self.session_id = json.loads(done.stdout)["session_id"]

    def _open_keyboard(self):
        screen = self._open.enter_context(terminal([self.program.path()], self.project, self.env))
        screen.wait_for("Type your message")

        def take_turn(prompt):
            before = len(self.model.requests)
            screen.submit(prompt)
            processes.wait_until(lambda: len(self.model.requests) > before and not self.model.script, "the answers")
            screen.clear()
            screen.wait_for("Ready")  # The window's title.

        return take_turn

    def _send_command(self, name, arguments):
        self._send_prompt(f"/holdover:{name} {arguments}".strip())

    def _compact(self):
        """There is no /compress when headless, so one turn is taken with a threshold that any conversation is over."""
        settings = self.project / ".gemini" / "settings.json"
        settings.parent.mkdir(exist_ok=True)
        settings.write_text(json.dumps({"model": {"compressionThreshold": 0.000001}}))
        try:
            self._send_prompt("Make some room.")
        finally:
            settings.unlink()
