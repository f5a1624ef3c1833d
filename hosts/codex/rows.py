"""The entries in one row of a rollout, in the current format and in that of 0.130.

Prompts and replies are taken from events only. The rows that were sent to the model repeat them, and file AGENTS.md,
skill bodies and other notices under the user's role too.
"""

import re

from hosts.codex.threads import is_our_command, typed_in
from hosts.codex.tool_calls import changed_files, command_line, finish_command, open_steps, start_command
from hosts.shared.reading import dict_at, dicts_at, text_at, time_at
from plugin_core.events import Cursor, Entry, Role
from plugin_core.util.jsonl import Row

_BEFORE_A_SUMMARY = re.compile(r"\AAnother language model[^\n]*")


def kind_of(row: Row) -> str:
    """The most specific of a row's up to three types."""
    kind = text_at(row, "type")
    if kind == "event_msg":
        return text_at(row, "payload", "item", "type") or text_at(row, "payload", "type")
    # The prefix keeps a subagent's `agent_message` to the model apart from the event of that name.
    return f"sent {text_at(row, 'payload', 'type')}" if kind == "response_item" else kind


def text_of(body: Row) -> str:
    blocks = (text_at(block, "text") for block in dicts_at(body, "content"))
    return text_at(body, "message") or text_at(body, "text") or "\n".join(filter(None, blocks))


def entries_in(row: Row, cursor: Cursor, session: str) -> list[Entry]:
    body = dict_at(row, "payload", "item") or dict_at(row, "payload")
    kind, time = kind_of(row), time_at(row, "timestamp")
    if turn_id := text_at(row, "payload", "turn_id"):
        cursor.update(turn=turn_id, names_turns=True)
    elif kind == "user_message" and not cursor.get("names_turns"):
        cursor["turn"] = f"{session} {time}"
    turn = cursor.get("turn") or session
    # The ids of replies and calls are the model provider's, and some providers start counting again with each turn.
    own_id = text_at(body, "call_id") or text_at(body, "id")
    id = f"{turn}/{own_id}" if own_id else ""

    def entry(role: Role, text: str, exit_code: int | None = None) -> list[Entry]:
        return [Entry(turn, role, text, time, id, exit_code=exit_code)] if text.strip() else []

    match kind:
        case "UserMessage" | "user_message":
            typed = typed_in(text_of(body))
            cursor.update(spoken=cursor.get("spoken") or bool(typed), ours=is_our_command(typed))
            return [] if cursor["ours"] else entry("user", typed)
        case "AgentMessage" | "agent_message" | "Plan":
            # The answer to one of our own commands only repeats what is stored.
            return [] if cursor.get("ours") else entry("assistant", text_of(body))
        case "compacted":
            return entry("summary", _BEFORE_A_SUMMARY.sub("", text_at(body, "message")).strip())
        case "CommandExecution" if body.get("status") != "declined":
            code = body.get("exit_code")
            return entry("command", command_line(body.get("command")), code if isinstance(code, int) else None)
        case "FileChange" | "patch_apply_end":
            return [Entry(turn, "edit", path, time) for path in changed_files(body)]
        case "sent function_call" | "sent custom_tool_call":
            if not cursor.get("paginated"):
                start_command(body, cursor)
            if (steps := open_steps(body)) is not None:
                return [Entry(id or turn, "plan", steps, time, id)]
        case "sent function_call_output":
            if finished := finish_command(body, cursor):
                return entry("command", *finished)
    return []
