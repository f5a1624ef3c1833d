"""Exchanges that a rollout has only as they were sent to the model, with no events, as in the earliest releases.

Usually a prompt's event comes just after the row that was sent. So a sent prompt is known to stand alone only when
the model answers and no event has come. Until then the cursor holds its row's number, and none of its text.
"""

import re
from itertools import islice

from hosts.codex.files import rows_in
from hosts.codex.threads import typed_in
from hosts.shared.reading import dict_at, dicts_at, text_at
from plugin_core.events import Cursor, Transcript
from plugin_core.util.jsonl import Row

_NOTICE = re.compile(
    r"\s*(?:<([a-z]+_[a-z_]+|skill|INSTRUCTIONS|permissions instructions)\b[^>]*>.*</\1>\s*\Z|</?image\b[^>]*>\s*\Z"
    r"|# AGENTS\.md instructions|Another language model started|Warning: (?:apply_patch|The maximum number))",
    re.DOTALL,
)
_FOLDER = re.compile(r"\A\s*<environment_context>.*?(?:<cwd>|Current working directory: )([^<\n]+)", re.DOTALL)
_MOST_HELD = 20


def words_in(message: Row) -> str:
    """Without AGENTS.md, skill bodies and the other notices that Codex files under the user's role."""
    texts = [text_at(block, "text") for block in dicts_at(message, "content")] or [text_at(message, "content")]
    if message.get("role") == "assistant":
        return "\n".join(filter(None, texts))
    kinds = dict_at(message, "internal_chat_message_metadata_passthrough").get("content_item_kinds")
    if message.get("role") != "user" or (isinstance(kinds, list) and "user.text" not in kinds):
        return ""
    return typed_in("\n".join(text for text in texts if text and not _NOTICE.match(text)))


def folder_in(text: str) -> str:
    return match[1] if (match := _FOLDER.match(text)) else ""


def note_event(cursor: Cursor, *, is_prompt: bool) -> None:
    cursor.update(held=[], sent_only=False, awaiting_reply=is_prompt, has_events=True)
    cursor["has_reply_events"] = cursor.get("has_reply_events") or not is_prompt


def without_events(row: Row, cursor: Cursor, transcript: Transcript) -> list[tuple[int, Row]]:
    """The messages, with their rows' numbers, that this sent row shows to have no event."""
    message, this = dict_at(row, "payload"), (cursor["row"], row)
    if message.get("type") != "message":  # A call.
        return [] if cursor.get("has_events") else _release(cursor, transcript)
    if not words_in(message):
        return []
    if message["role"] == "user":
        if cursor.get("sent_only"):
            return [this]
        if not cursor.get("awaiting_reply"):
            cursor["held"] = [*cursor.get("held", [])[-_MOST_HELD:], cursor["row"]]
        return []
    prompts = _release(cursor, transcript)
    only_prompts_have_events = cursor.get("has_events") and not (cursor["has_reply_events"] or cursor.get("paginated"))
    cursor["awaiting_reply"] = False
    return [*prompts, this] if cursor.get("sent_only") or only_prompts_have_events else []


def _release(cursor: Cursor, transcript: Transcript) -> list[tuple[int, Row]]:
    if not (held := cursor.get("held")):
        return []
    cursor.update(held=[], sent_only=True)
    numbered = enumerate(islice(rows_in(transcript.path), held[-1]), 1)
    return [(number, row) for number, row in numbered if number in held]
