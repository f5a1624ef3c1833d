"""A state.db that is written the way Hermes writes it."""

import json
import sqlite3
import time
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "adapters/fixtures/hermes/state.sql"
SUMMARY = (
    "[CONTEXT COMPACTION — REFERENCE ONLY] A notice.\n{}\n\n"
    "--- END OF CONTEXT SUMMARY — respond to the message below, not the summary above ---"
)
_COPIED = ("role", "content", "tool_calls", "tool_call_id", "api_content")


class HermesStore:
    def __init__(self, folder, with_sample=False):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "state.db"
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.row_factory = sqlite3.Row
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.executescript(SAMPLE.read_text("utf-8"))
        if not with_sample:
            self.db.executescript("DELETE FROM messages; DELETE FROM sessions")
        self.now = time.time() - 100_000
        self.session = None

    def open(self, id, source="cli", **columns):
        self.session = id
        self._insert("sessions", {"id": id, "source": source, "started_at": self._later(5), **columns})

    def add(self, role, content, pause=5, **columns):
        row = {"session_id": self.session, "role": role, "content": content, "timestamp": self._later(pause)}
        self._insert("messages", row | columns)

    def exchange(self, prompt, reply):
        self.add("user", prompt)
        self.add("assistant", reply)

    def call(self, tool, arguments, result, appended=""):
        id = f"call_{self.now}"
        call = {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        self.add("assistant", "", tool_calls=json.dumps([call]))
        self.add("tool", json.dumps(result) + appended, tool_call_id=id)

    def context(self):
        sql = "SELECT * FROM messages WHERE session_id = ? AND active ORDER BY id"
        return [dict(row) for row in self.db.execute(sql, [self.session])]

    def compact(self, summary, tail=2, keep_times=False, unsaved=(), into=None):
        """Keeps the first message and the last `tail`. Hermes remembers their times only if it has reloaded them."""
        old = [row if keep_times else row | {"timestamp": None} for row in self.context()]
        if into:
            self._leave("compression", into)
        else:
            sql = "UPDATE messages SET active = 0, compacted = 1 WHERE session_id = ? AND active"
            self.db.execute(sql, [self.session])
        self._write_together(
            [old[0], {"role": "assistant", "content": SUMMARY.format(summary)}, *old[-tail:], *unsaved]
        )

    def branch(self, id):
        old = self.context()
        self._leave("branched", id, model_config=json.dumps({"_branched_from": self.session}))
        for row in old:
            self.add(pause=0.004, **{key: row[key] for key in _COPIED})

    def rewrite(self):
        """As /retry does on a gateway."""
        old = [row | {"timestamp": None} for row in self.context()]
        self.db.execute("DELETE FROM messages WHERE session_id = ?", [self.session])
        self._write_together(old)

    def _leave(self, reason, child, **columns):
        self.db.execute("UPDATE sessions SET end_reason = ? WHERE id = ?", [reason, self.session])
        self.open(child, parent_session_id=self.session, **columns)

    def _write_together(self, rows):
        self._later(5)
        for row in rows:
            stamp = {"timestamp": row["timestamp"]} if row.get("timestamp") else {}
            self.add(pause=1e-6, **{key: row.get(key) for key in _COPIED}, **stamp)

    def _later(self, seconds):
        self.now += seconds
        return self.now

    def _insert(self, table, row):
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
