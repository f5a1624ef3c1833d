"""Claude Code, headless with one process per turn, or on a terminal for its dialogs."""

import json
import time

from tests.hosts.rig import processes, programs
from tests.hosts.rig.driver import Driver
from tests.hosts.rig.terminal import SECONDS_BETWEEN_KEYS, terminal

UP, DOWN, TAB, BACK_TAB, ENTER, CLEAR_LINE = "\x1b[A", "\x1b[B", "\t", "\x1b[Z", "\r", "\x15"


class ClaudeCode(Driver):
    name = "claude-code"
    program = programs.CLAUDE_CODE

    def install_plugin(self, clone):
        self.run("plugin", "marketplace", "add", clone)
        self.run("plugin", "install", "holdover@holdover")
        self.has_plugin = True

    def script_tool(self, tool, arguments):
        self.model.call(f"mcp__plugin_holdover_memory__{tool}", arguments)

    def script_shell(self, command):
        self.model.call("Bash", {"command": command})

    def script_read(self, path):
        self.model.call("Read", {"file_path": str(self.project / path)})

    def script_subagent(self, task):
        agent = {"subagent_type": "general-purpose", "run_in_background": False}
        self.model.call("Agent", {"description": "look", "prompt": task, **agent})

    def script_edit(self, path, text):
        self.model.call("Write", {"file_path": str(self.project / path), "content": text})

    def open_terminal(self, *arguments):
        """Start the interactive program, past its first-run screens."""
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        path = self.home / ".claude.json"
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | state))
        self._screen = self._open.enter_context(terminal([self.program.path(), *arguments], self.project, self.env))
        self._screen.wait_for("❯")

    def type(self, *keys, until):
        """Press each key, or type each text, and wait for one word: the screen draws spaces as cursor moves."""
        for key in keys:
            time.sleep(SECONDS_BETWEEN_KEYS)
            self._screen.clear()
            self._screen.press(key)
        self._screen.wait_for(until)

    def ask_and_watch(self, prompt, text):
        """Headless, a notice from the session's start is only in the transcript, as the row that a terminal draws."""
        self.start_session(self.project)
        self.ask(prompt)
        [transcript] = self.home.glob(f".claude/projects/*/{self.session_id}.jsonl")
        assert any('"hook_system_message"' in row and text in row for row in transcript.read_text().splitlines())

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

    def _open_keyboard(self):
        self.open_terminal("--permission-mode", "default", "--allowedTools", "Bash,Write,Edit")

        def turns_ended():  # The row is written after the Stop hooks have run.
            return sum(
                path.read_text().count('"turn_duration"') for path in self.home.glob(".claude/projects/*/*.jsonl")
            )

        def take_turn(prompt):
            before = turns_ended()
            self._screen.submit(prompt)
            processes.wait_until(lambda: turns_ended() > before, "the turn's end")

        return take_turn

    def _send_command(self, name, arguments):
        self._send_prompt(f"/holdover:{name} {arguments}".strip())

    def _compact(self):
        self._send_prompt("/compact")
