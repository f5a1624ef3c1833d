"""From rows to entries, each under the name of its turn.

Hermes stores no id for a turn, and row ids and times change when it rewrites a session, as for /retry. What lasts is
"the second time that this prompt was sent in this session", so that is the name.
"""

from collections import Counter
from typing import Any

from hosts.hermes.rows import Row
from hosts.hermes.tool_calls import outcome_of
from hosts.shared.reading import text_at
from plugin_core.events import Entry, Role
from plugin_core.records import MAX_MESSAGE_CHARACTERS, derived_id
from plugin_core.redaction.clipping import redact_and_clip

_SUMMARY_TURN = "summary"


class Turns:
    def __init__(self) -> None:
        self._times_sent: Counter[str] = Counter()
        self._name = ""
        self._is_ours = False
        self._calls: dict[str, dict[str, Any]] = {}

    def follow(self, row: Row) -> None:
        """Take in the next row that is not a copy."""
        if row.starts_turn:
            prompt = derived_id("", row.session.id, redact_and_clip(row.text, MAX_MESSAGE_CHARACTERS, for_id=True))
            self._times_sent[prompt] += 1
            self._name, self._is_ours = f"{prompt}/{self._times_sent[prompt]}", row.is_our_command
        if row.calls:
            self._calls = {text_at(call, "id"): call for call in row.calls}

    def entries_in(self, row: Row) -> list[Entry]:
        """What the row that was just followed adds to the conversation."""
        turn = self._name or row.session.id
        if row.role == "tool":
            return outcome_of(self._calls.get(row.answers_call, {}), row, turn)
        if row.reports:
            return [Entry(turn, "report", text, row.time, f"{row.id}/{at}") for at, text in enumerate(row.reports)]
        # The answer to one of our own commands only repeats what is stored.
        if self._is_ours or not row.text or row.role not in ("user", "assistant"):
            return []
        role: Role = "user" if row.role == "user" else "assistant"
        # Releases after 0.19 give a one-shot run a source of its own, which stays if a person resumes it.
        is_scripted = role == "user" and row.session.caller.platform == "oneshot" and self._times_sent.total() == 1
        return [Entry(turn, role, row.text, row.time, str(row.id), is_scripted=is_scripted)]


def summary_in(row: Row) -> list[Entry]:
    return [Entry(_SUMMARY_TURN, "summary", row.summary, row.time, str(row.id))] if row.summary else []
