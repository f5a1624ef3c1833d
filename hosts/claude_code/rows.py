"""The text of a transcript's row, and how much of it a person typed."""

import re

from hosts.shared.reading import dict_at, dicts_at, text_at
from plugin_core.util.jsonl import Row

_FROM_THE_HOST = ("<local-command-", "<bash-", "<task-notification>", "<teammate-message", "[Request interrupted")
_ENDS_A_GOAL = ("clear", "stop", "off", "reset", "none", "cancel")
_ADDED_BY_THE_HOST = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.DOTALL)
_FAILURE_NOTICE = re.compile(
    r"Operation stopped by hook(?::|\Z)|Stop hook feedback:\n|Unknown (?:skill|slash command): \S+\Z"
)


def blocks_of(row: Row, kind: str) -> list[Row]:
    return [block for block in dicts_at(row, "message", "content") if block.get("type") == kind]


def message_text(row: Row) -> str:
    return content_text(dict_at(row, "message"))


def content_text(holder: Row, key: str = "content") -> str:
    """Content is a string or a list of blocks."""
    blocks = (text_at(block, "text") for block in dicts_at(holder, key) if block.get("type") == "text")
    return text_at(holder, key) or "\n".join(blocks)


def between_tags(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def is_typed(text: str) -> bool:
    return bool(text.strip()) and not text.lstrip().startswith(_FROM_THE_HOST)


def is_failure_notice(row: Row, text: str) -> bool:
    """Releases that name no origin write these just as they write a prompt."""
    return "origin" not in row and bool(_FAILURE_NOTICE.match(text))


def without_additions(text: str) -> str:
    return _ADDED_BY_THE_HOST.sub("", text)


def typed_in(row: Row, text: str) -> str:
    if row.get("isMeta") or text_at(row, "origin", "kind") not in ("", "human") or not is_typed(text):
        return ""
    if not text.lstrip().startswith(("<command-name>", "<command-message>")):
        return without_additions(text)
    name, given = between_tags(text, "command-name"), between_tags(text, "command-args")
    # /compact, /model and the like never reach the model, and their rows say nothing of who sent them.
    to_the_model = "origin" in row or "turnOrigin" in row or text.lstrip().startswith("<command-message>")
    if name == "/goal" and not to_the_model:  # The host runs it, and then sets the model to work on it.
        return "" if given.strip().lower() in _ENDS_A_GOAL else given
    return f"{name} {given}".strip() if to_the_model else ""
