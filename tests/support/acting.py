"""A made-up Claude Code session whose agent is about to run commands, edit files and end its turn."""

import json
from typing import NamedTuple

from tests.support.conversation import Conversation

NO_FORCE = {"before": "run", "match": r"git push\b.*(--force|\s-f)"}
TESTS_AT_THE_END = {"before": "finish", "path": ["*.py"], "unless_ran": r"\bpytest\b"}


class Heard(NamedTuple):
    reason: str = ""
    """For a call that is denied, or an agent that is sent back."""
    reminder: str = ""


NOTHING = Heard()


class Acting(Conversation):
    def runs(self, command, **fields):
        return self._heard("PreToolUse", tool_name="Bash", tool_input={"command": command}, **fields)

    def edits(self, path, text="pass", **fields):
        given = {"file_path": str(self.product.project / path), "old_string": "old", "new_string": text}
        return self._heard("PreToolUse", tool_name="Edit", tool_input=given, **fields)

    def reads(self, path):
        return self.hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(self.product.project / path)})

    def finishes(self, **fields):
        return self._heard("Stop", last_assistant_message="Done.", **fields)

    def _heard(self, event, **fields):
        output = json.loads(self.product.hook("claude-code", self.payload(event, **fields)) or "{}")
        output |= output.get("hookSpecificOutput", {})
        assert output.get("permissionDecision", "deny") == "deny" and output.get("decision", "block") == "block"
        return Heard(
            output.get("permissionDecisionReason") or output.get("reason", ""), output.get("additionalContext", "")
        )
