"""Hermes on a terminal: its headless mode has no slash commands, and so no way to compact."""

import json
import sqlite3
import time
import uuid
from contextlib import closing

from tests.hosts.rig import processes, programs
from tests.hosts.rig.driver import Driver
from tests.hosts.rig.terminal import terminal
from tests.hosts.rig.wire import CONTEXT_TOKENS, MODEL_NAME

CONFIG = """\
model:
  provider: custom
  default: {model}
  base_url: {url}/v1
  api_key: dummy
  context_length: {context}
compression:
  protect_first_n: 1
  protect_last_n: 2
platform_toolsets:
  cli: [memory, skills, file, terminal, todo, delegation]
model_catalog:
  enabled: false
curator:
  enabled: false
security:
  tirith_enabled: false
  allow_lazy_installs: false
"""
BRACKETED_PASTE_ON = "\x1b[?2004h"


class Hermes(Driver):
    name = "hermes"
    program = programs.HERMES
    _terminal = None

    def script_tool(self, tool, arguments):
        self.model.call(f"holdover_{tool}", arguments)

    def script_shell(self, command):
        self.model.call("terminal", {"command": command})

    def script_read(self, path):
        self.model.call("read_file", {"path": str(self.project / path)})

    def script_subagent(self, task):
        self.model.call("delegate_task", {"goal": task})

    def script_edit(self, path, text):
        self.model.call("write_file", {"path": str(self.project / path), "content": text})

    def type(self, command):
        """Run one of Hermes' own commands, which starts no turn."""
        self._send_prompt(command)

    def undo(self):
        """Hermes puts the prompt back in its input line, where it would join what is typed next. So this quits."""
        self._terminal.enter("/undo")
        self._terminal.wait_for("remaining in history")
        self._terminal.process.terminate()
        self._terminal.process.wait(processes.PATIENCE_SECONDS)

    def ask_and_watch(self, prompt, text):
        self.start_session(self.project)
        self.ask(prompt)
        self._terminal.wait_for(text)

    def _configure(self):
        self.env |= {"HERMES_DISABLE_LAZY_INSTALLS": "1", "AWS_EC2_METADATA_DISABLED": "true"}
        folder = self.home / ".hermes"
        config = CONFIG.format(model=MODEL_NAME, url=self.model.url, context=CONTEXT_TOKENS)
        self._write_base_config(folder / "config.yaml", config)
        # The update check and two model catalogues have no switch, but a fresh cache file skips each.
        caches = {
            ".update_check": {"ts": time.time(), "behind": 0, "ver": self.program.package.partition("==")[2]},
            "models_dev_cache.json": {"scripted": {"models": {}}},
            "cache/openrouter_model_metadata.json": {MODEL_NAME: {"context_length": CONTEXT_TOKENS}},
        }
        (folder / "cache").mkdir(exist_ok=True)
        for name, content in caches.items():
            (folder / name).write_text(json.dumps(content))

    def _send_prompt(self, prompt):
        if not self._terminal:
            self._launch()
        self._terminal.enter(prompt)
        self._wait_until_idle()
        self.session_id = self.session_id or self._newest_session()

    def _send_command(self, name, arguments):
        self._send_prompt(f"/{name} {arguments}".strip())

    def _compact(self):
        assert self._terminal, "Hermes compacts only after a turn in the same process: ask() first"
        self._terminal.clear()
        self._terminal.enter("/compress")
        self._terminal.wait_for("Approx request size")  # Until then Hermes throws typed text away.
        self._wait_until_idle()

    def _launch(self):
        resume = ["--resume", self.session_id] if self.session_id else []
        opened = self._open.enter_context(terminal([self.program.path(), "chat", *resume], self.project, self.env))
        opened.wait_for(BRACKETED_PASTE_ON)
        self._terminal = opened
        self._open.callback(self._quit)

    def _quit(self):
        opened, self._terminal = self._terminal, None
        if opened.process.poll() is None:
            opened.enter("/quit")
        opened.process.wait(processes.PATIENCE_SECONDS)

    def _wait_until_idle(self):
        """Input is handled in order, so once Hermes rejects a made-up command, all before it is done.

        It takes two, because a skill queues its turn behind the first.
        """
        for _ in range(2):
            made_up = f"/{uuid.uuid4().hex}"
            self._terminal.enter(made_up)
            self._terminal.wait_for(f"Unknown command: {made_up}")

    def _newest_session(self):
        with closing(sqlite3.connect(self.home / ".hermes/state.db")) as database:
            newest = database.execute("SELECT id FROM sessions ORDER BY started_at DESC").fetchone()
        return newest and newest[0]
