"""Made-up sessions of five hosts. Each writes its host's own store, and gives the payloads that its host would send."""

import json
import sqlite3
import time
import uuid
from contextlib import closing

from tests.support.conversation import Conversation
from tests.support.environment import CHECKOUT
from tests.support.hermes_store import HermesStore


class Agent:
    host = ""

    def __init__(self, product):
        self.product = product
        self.home = product.root.parent
        self.cwd = str(product.project)
        self.id = str(uuid.uuid4())
        self.prepare()

    def turn(self, prompt, reply):
        self.product.hook(self.host, self.prompted(prompt))
        self.record(prompt, reply)
        self.product.hook(self.host, self.stopped(reply))


class ClaudeCode(Agent):
    host = "claude-code"

    def prepare(self):
        self.conversation = Conversation(self.product)

    def prompted(self, prompt):
        return self.conversation.payload("UserPromptSubmit", prompt=prompt)

    def record(self, prompt, reply):
        self.conversation.user(prompt).assistant(reply)

    def stopped(self, reply):
        return self.conversation.payload("Stop", last_assistant_message=reply)


class Codex(Agent):
    host = "codex"

    def prepare(self):
        self.path = self.home / ".codex/sessions/2026/03/02" / f"rollout-2026-03-02T10-00-00-{self.id}.jsonl"
        self.place = {"session_id": self.id, "transcript_path": str(self.path), "cwd": self.cwd}
        append_rows(self.path, {"type": "session_meta", "payload": {"id": self.id, "cwd": self.cwd, "source": "cli"}})

    def prompted(self, prompt):
        return self.place | {"hook_event_name": "UserPromptSubmit", "prompt": prompt}

    def record(self, prompt, reply):
        turn = {"type": "item_completed", "turn_id": str(uuid.uuid4())}
        items = [{"type": "UserMessage", "text": prompt}, {"type": "AgentMessage", "text": reply}]
        append_rows(self.path, *({"type": "event_msg", "payload": turn | {"item": item}} for item in items))

    def stopped(self, reply):
        return self.place | {"hook_event_name": "Stop"}


class Cursor(Agent):
    host = "cursor"

    def prepare(self):
        self.path = self.home / ".cursor/projects/project/agent-transcripts" / self.id / f"{self.id}.jsonl"
        self.place = {"conversation_id": self.id, "transcript_path": str(self.path), "workspace_roots": [self.cwd]}

    def prompted(self, prompt):
        return self.place | {"hook_event_name": "beforeSubmitPrompt", "prompt": prompt}

    def record(self, prompt, reply):
        said = {"user": f"<user_query>\n{prompt}\n</user_query>", "assistant": reply}
        append_rows(self.path, *({"role": role, "message": {"content": text}} for role, text in said.items()))

    def stopped(self, reply):
        return self.place | {"hook_event_name": "stop"}


class OpenCode(Agent):
    host = "opencode"

    def prepare(self):
        self.path = self.home / ".local/share/opencode/opencode.db"
        self.place = {"session": self.id, "directory": self.cwd, "environment": {"HOME": str(self.home)}}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        sample = (CHECKOUT / "tests/adapters/fixtures/opencode/2.2.5.sql").read_text("utf-8").splitlines()
        for statement in ["PRAGMA journal_mode = WAL", *(line for line in sample if "IF NOT EXISTS" in line)]:
            execute(self.path, statement)
        execute(self.path, "CREATE INDEX IF NOT EXISTS in_order ON session_message (session_id, seq)")
        execute(self.path, "INSERT INTO session_v2 VALUES (?, NULL, ?, 0)", self.id, self.cwd)

    def prompted(self, prompt):
        return self.place | {"event": "prompt", "text": prompt}

    def record(self, prompt, reply):
        answer = {"content": [{"type": "text", "text": reply}], "time": {"completed": 1}}
        for role, data in (("user", {"text": prompt}), ("assistant", answer)):
            sql = "INSERT INTO session_message SELECT ?, ?, ?, count(*), ?, ? FROM session_message"
            execute(self.path, sql, str(uuid.uuid4()), self.id, role, int(time.time() * 1000), json.dumps(data))

    def stopped(self, reply):
        return self.place | {"event": "idle"}


class Hermes(Agent):
    host = "hermes"

    def prepare(self):
        self.path = self.home / ".hermes/state.db"
        self.place = {"session_id": self.id, "hermes_home": str(self.path.parent), "cwd": self.cwd, "platform": "cli"}
        if not self.path.exists():
            HermesStore(self.path.parent).db.close()
        sql = "INSERT INTO sessions (id, source, started_at) VALUES (?, 'cli', ?)"
        execute(self.path, sql, self.id, time.time())
        self.clock = time.time() - 100_000

    def prompted(self, prompt):
        return self.place | {"event": "prompt", "prompt": prompt}

    def record(self, prompt, reply):
        for role, text in (("user", prompt), ("assistant", reply)):
            self.clock += 5
            sql = "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)"
            execute(self.path, sql, self.id, role, text, self.clock)

    def stopped(self, reply):
        return self.place | {"event": "idle"}


AGENTS = (ClaudeCode, Codex, Cursor, OpenCode, Hermes)


def append_rows(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def execute(path, sql, *values):
    with closing(sqlite3.connect(path, timeout=120, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(sql, values)
