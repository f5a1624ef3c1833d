"""The entries in one of Gemini CLI's messages. It is written again, under the same id, when a tool call moves on."""

import re
from dataclasses import replace

from hosts.gemini.tool_calls import entries_of_call
from hosts.shared.acts import is_our_reason
from hosts.shared.reading import dicts_at, fingerprint, text_at, time_at
from hosts.shared.skills import is_expansion, is_qualified_call, skill_called
from plugin_core.events import Cursor, Entry, hook_entry
from plugin_core.util.jsonl import Row

SNAPSHOT = "<state_snapshot>"

_FROM_A_HOOK = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.DOTALL)
_FROM_THE_HOST = ("<session_context>", "System: ", "Background execution update:")
_REFERENCED_FILES = "--- Content from referenced files ---"
_STEERING = re.compile(r"User (?:steering update|hints):\n<user_input>\n(.*?)\n</user_input>", re.DOTALL)
_OWN_COMMAND = re.compile(r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced", re.DOTALL)


def entries_in(message: Row, cursor: Cursor) -> list[Entry]:
    id, time, text = text_at(message, "id"), time_at(message, "timestamp"), text_of(message)
    if is_summary(message):
        return [Entry(id, "summary", text.rpartition(SNAPSHOT)[2].partition("</state_snapshot>")[0], time, id)]
    if message.get("type") == "user" and text and not is_our_reason(_FROM_A_HOOK.sub("", text)):
        # `content` also holds the files that the prompt mentioned.
        shown = text_of(message, "displayContent") or text
        cursor["ours"] = any(_is_our_command(_FROM_A_HOOK.sub("", each)) for each in (shown, text))
        typed = "" if cursor["ours"] else typed_in(shown)
        before, cursor["shown"] = cursor.get("shown"), fingerprint(typed)
        prompt = Entry(id, "user", typed, time, id)
        if typed and _is_stop_hooks_reason(message, repeats=cursor["shown"] == before):
            return [hook_entry(replace(prompt, text=_FROM_A_HOOK.sub("", text).strip(), formerly=prompt))]
        return [_unwrapped(prompt)] if typed else []
    # The answer to one of our own commands only repeats what is stored. One with no model is the host's own.
    if message.get("type") != "gemini" or cursor.get("ours") or "model" not in message:
        return []
    said = [Entry(id, "assistant", text, time, id)] if text.strip() else []
    return said + [entry for call in dicts_at(message, "toolCalls") for entry in entries_of_call(call)]


def typed_in(text: str) -> str:
    text = _FROM_A_HOOK.sub("", text).strip()
    return "" if text.startswith(_FROM_THE_HOST) or _is_our_command(text) else text


def our_command_in(text: str) -> str:
    text = _FROM_A_HOOK.sub("", text).strip()
    return skill_called(text) if _is_our_command(text) else ""


def is_summary(message: Row) -> bool:
    return (
        message.get("type") == "user" and SNAPSHOT in (text := text_of(message)) and "</state_snapshot>" in text[-200:]
    )


def text_of(message: Row, key: str = "content") -> str:
    parts = (text_at(part, "text") for part in dicts_at(message, key) if not part.get("thought"))
    return text_at(message, key) or "".join(parts)


def _is_stop_hooks_reason(message: Row, *, repeats: bool) -> bool:
    """It is sent as a prompt, but displayed as the request before it: the person's prompt again, or a tool's result."""
    if not (shown := text_of(message, "displayContent").strip()):
        return any("functionResponse" in part for part in dicts_at(message, "displayContent"))
    is_expanded = shown.startswith("/") or shown in text_of(message) or _REFERENCED_FILES in text_of(message)
    return repeats and not is_expanded


def _unwrapped(prompt: Entry) -> Entry:
    """The host puts words of its own around a hint typed during a turn, and around a command run with `!`."""
    if hint := _STEERING.match(prompt.text):
        return replace(prompt, text=hint[1], within_turn=True, formerly=prompt)
    if command := _OWN_COMMAND.match(prompt.text):
        return replace(prompt, role="command", text=command[1], formerly=prompt)
    return prompt


def _is_our_command(text: str) -> bool:
    return is_qualified_call(text) or is_expansion(text)
