"""Claude Code, headless: one process per turn."""

import json

from tests.hosts.rig import programs
from tests.hosts.rig.driver import Driver


class ClaudeCode(Driver):
    name = "claude-code"
    program = programs.CLAUDE_CODE

    def script_tool(self, tool, arguments):
        self.model.call(f"mcp__plugin_holdover_memory__{tool}", arguments)

    def script_shell(self, command):
        self.model.call("Bash", {"command": command})

    def script_edit(self, path, text):
        self.model.call("Write", {"file_path": str(self.project / path), "content": text})

    def _configure(self):
        (self.home / ".claude").mkdir(exist_ok=True)
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_TMPDIR": self.env["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def _send_prompt(self, prompt):
        resume = ["--resume", self.session_id] if self.session_id else []
        # Only the host's own tools are allowed here, so a test of ours proves the installer's allow rule.
        done = self.run("-p", prompt, "--output-format", "json", *resume, "--allowedTools", "Bash,Write,Edit")
        self.session_id = json.loads(done.stdout)["session_id"]

    def _send_command(self, name, arguments):
        self._send_prompt(f"/holdover:{name} {arguments}".strip())

    def _compact(self):
        self._send_prompt("/compact")
