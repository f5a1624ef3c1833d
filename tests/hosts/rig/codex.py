"""Codex, headless with one `codex exec` per turn, or on a terminal for a person's prompts."""

import json

from tests.hosts.rig import processes, programs
from tests.hosts.rig.codex_server import app_server
from tests.hosts.rig.driver import Driver
from tests.hosts.rig.terminal import terminal
from tests.hosts.rig.wire import MODEL_NAME

# A model that Codex does not know gets plain function tools instead of code mode.
CONFIG = """\
model = "{model}"
model_provider = "scripted"
model_auto_compact_token_limit = 100000
sandbox_mode = "workspace-write"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
"""


class Codex(Driver):
    name = "codex"
    program = programs.CODEX

    def install_plugin(self, clone):
        self.run("plugin", "marketplace", "add", clone)
        self.run("plugin", "add", "holdover@holdover")
        self.has_plugin = True

    def finish_install(self):
        """Trust every hook, as the review screen does."""
        with self._app_server() as server:
            hooks = server.call("hooks/list", cwds=[str(self.home)])["data"][0]["hooks"]
            trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            edit = {"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}
            server.call("config/batchWrite", edits=[edit])

    def script_tool(self, tool, arguments):
        self.model.call(f"mcp__holdover/{tool}", arguments)

    def script_shell(self, command):
        self.model.call("exec_command", {"cmd": command})

    def script_read(self, path):
        self.script_shell(f"sed -n '1,200p' {path}")

    def script_subagent(self, task):
        self.model.call("multi_agent_v1/spawn_agent", {"message": task})
        self.script_shell("sleep 4")

    def script_edit(self, path, text):
        """An unknown model gets no patch tool, but Codex takes this command for one and never runs a shell."""
        added = "".join(f"+{line}\n" for line in text.splitlines())
        self.script_shell(f"apply_patch <<'PATCH'\n*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\nPATCH")

    def ask_and_watch(self, prompt, text):
        """`codex exec` shows no notices, and the terminal shows what the app server reports."""
        with self._app_server() as server:
            thread = server.call("thread/start", cwd=str(self.project))["thread"]["id"]
            server.call("turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])
            entries = server.wait_for(method="hook/completed")["params"]["run"]["entries"]
            server.wait_for(method="turn/completed")
        assert any(entry["kind"] != "context" and text in entry["text"] for entry in entries), entries

    def _configure(self):
        self.env["SCRIPTED_API_KEY"] = "dummy"
        self._write_base_config(self.home / ".codex/config.toml", CONFIG.format(model=MODEL_NAME, url=self.model.url))

    def _send_prompt(self, prompt):
        resume = ["resume", self.session_id] if self.session_id else []
        # Codex gives an MCP server only a moment to start, and here every turn is a first one. A late server's tools
        # are missing from the turn's first request, and appear in the middle of it.
        has_server = not self.is_broken and "[mcp_servers.holdover]" in (self.home / ".codex/config.toml").read_text()
        has_steps = any(answer.tool for answer in self.model.script)
        waiting = ["--config", "mcp_servers.holdover.required=true"] if has_server and has_steps else []
        events = self.run(*waiting, "exec", "--json", *resume, prompt).stdout.splitlines()
        self.session_id = json.loads(events[0])["thread_id"]

    def _open_keyboard(self):
        config, table = self.home / ".codex/config.toml", f"[projects.{json.dumps(str(self.project))}]"
        if table not in (text := config.read_text()):
            config.write_text(f'{text}\n{table}\ntrust_level = "trusted"\n')
        screen = self._open.enter_context(terminal([self.program.path()], self.project, self.env))
        screen.wait_for(MODEL_NAME)

        def turns_ended():  # The row is written after the Stop hooks have run.
            return sum(
                path.read_text().count('"task_complete"') for path in self.home.glob(".codex/sessions/**/*.jsonl")
            )

        def take_turn(prompt):
            before = turns_ended()
            screen.submit(prompt)
            processes.wait_until(lambda: turns_ended() > before, "the turn's end")

        return take_turn

    def _send_command(self, name, arguments):
        name = name.replace("holdover-", "holdover:") if self.has_plugin else name
        self._send_prompt(f"${name} {arguments}".strip())

    def _compact(self):
        with self._app_server() as server:
            server.call("thread/resume", threadId=self.session_id)
            server.call("thread/compact/start", threadId=self.session_id)
            server.wait_for(method="turn/completed")

    def _app_server(self):
        return app_server(self.program.path(), self.project or self.home, self.env)
