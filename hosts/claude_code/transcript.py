"""Claude Code's transcripts. Most of their rows are bookkeeping, and some of those repeat the conversation."""

import re
from collections.abc import Iterator
from pathlib import Path

from hosts.claude_code.tool_calls import finish_call, start_call
from hosts.protocol import Environment
from hosts.shared.reading import dict_at, dicts_at, host_folder, text_at, time_at
from hosts.shared.skills import is_bare_call, is_qualified_call
from plugin_core.events import Batch, Cursor, Entry, Role, Transcript
from plugin_core.records import MAX_MESSAGE_CHARACTERS, derived_id
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.settings import Settings
from plugin_core.util.jsonl import Row, read_segments

NAME = "claude-code"
SUMMARY_TURN = "summary"

_FROM_THE_HOST = ("<local-command-", "<bash-", "<task-notification>", "<teammate-message", "[Request interrupted")
_ADDED_BY_THE_HOST = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.DOTALL)
_BUILT_IN_COMMANDS = ("init", "memory")
_SUMMARY = re.compile(r"<summary>(.*?)(?:</summary>|\Z)", re.DOTALL)
_AROUND_A_SUMMARY = re.compile(
    r"\AThis session is being continued(?:.{0,2000}?\nSummary:|[^\n]*)"
    r"|\n(?:If you need specific details from before compaction|Recent messages are preserved|The messages after this"
    r"|Continue the conversation from where|Please continue the conversation from where).*",
    re.DOTALL,
)


def projects_folder(environment: Environment) -> Path:
    return host_folder(environment, "CLAUDE_CONFIG_DIR", ".claude") / "projects"


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    for path in sorted(projects_folder(environment).glob("*/*.jsonl")):
        if not path.name.startswith("agent-"):  # Older releases kept subagents beside the sessions.
            yield Transcript(NAME, path.stem, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    for segment in read_segments(transcript.path, cursor.get("position", "")):
        cursor = {**({} if segment.from_start else cursor), "position": segment.position}
        entries: list[Entry] = []
        injected: list[str] = []
        branch, understood = "", False
        for row in segment.rows:
            if not cursor.get("cwd"):  # Later rows follow the agent's `cd`.
                cursor["cwd"] = text_at(row, "cwd")
            branch = text_at(row, "gitBranch") or branch
            understood |= row.get("type") in ("user", "assistant") and bool(_text(row) or row.get("isSidechain"))
            if row.get("subtype") == "compact_boundary":
                injected.clear()
            elif text_at(row, "attachment", "type") == "hook_additional_context":
                injected.append(str(row["attachment"].get("content")))
            elif not row.get("isSidechain"):
                entries += _entries(row, cursor, transcript.session)
        yield Batch(entries, cursor, cursor.get("cwd", ""), branch, understood, injected, segment.damaged)


def unflushed_reply(reply: str, prompt_id: str, session: str, cursor: Cursor) -> list[Entry]:
    """The reply is not always on disk at `Stop`. It gets the identity that its row will have when it is."""
    turn = cursor.get("turn", "")
    if prompt_id != cursor.get("prompt_id") and cursor.get("names_turns", True):
        turn = prompt_id or turn  # Nor is the prompt.
    if cursor.get("reply") == _fingerprint(reply) or (cursor.get("ours") and turn == cursor.get("turn")):
        return []
    return [Entry(turn or session, "assistant", reply)]


def is_typed(text: str) -> bool:
    return bool(text.strip()) and not text.lstrip().startswith(_FROM_THE_HOST)


def is_our_command(text: str) -> bool:
    return is_qualified_call(text) or is_bare_call(text, _BUILT_IN_COMMANDS)


def summary_in(text: str) -> str:
    """A hook gets the model's raw answer, and the transcript the same summary between two notices."""
    tagged = _SUMMARY.search(text.rpartition("</analysis>")[2])
    return (tagged[1] if tagged else _AROUND_A_SUMMARY.sub("", text)).strip()


def _entries(row: Row, cursor: Cursor, session: str) -> list[Entry]:
    def entry(role: Role, text: str, turn: str = "") -> list[Entry]:
        turn = turn or cursor.get("turn") or session
        return [Entry(turn, role, text, time_at(row, "timestamp"), text_at(row, "uuid"))] if text.strip() else []

    if row.get("type") == "assistant" and not _is_stand_in(row):
        for block in _blocks(row, "tool_use"):
            start_call(block, cursor)
        if text := _text(row):
            cursor["reply"] = _fingerprint(text)
        # The answer to one of our own commands only repeats what is stored.
        return [] if cursor.get("ours") else entry("assistant", text)

    queued = dict_at(row, "attachment")
    if queued.get("type") == "queued_command" and queued.get("commandMode") == "prompt":  # Typed while it worked.
        return entry("user", _typed(queued, _text_of(queued, "prompt")))

    if row.get("type") != "user":
        return []
    if row.get("isCompactSummary"):
        return entry("summary", summary_in(_text(row)), SUMMARY_TURN)
    if results := _blocks(row, "tool_result"):
        return [each for block in results for each in finish_call(block, row, cursor, cursor.get("turn") or session)]
    if row.get("isMeta"):
        return []
    # A fork copies rows under a new promptId, but keeps turnPromptId and uuid.
    typed = _typed(row, _text(row))
    cursor.update(
        turn=text_at(row, "turnPromptId") or text_at(row, "uuid") or f"{session} {text_at(row, 'timestamp')}",
        prompt_id=text_at(row, "promptId"),
        names_turns="turnPromptId" in row,
        ours=is_our_command(typed),
        reply="",
    )
    return [] if cursor["ours"] else entry("user", typed)


def _typed(row: Row, text: str) -> str:
    if row.get("isMeta") or text_at(row, "origin", "kind") not in ("", "human") or not is_typed(text):
        return ""
    if not text.lstrip().startswith(("<command-name>", "<command-message>")):
        return _ADDED_BY_THE_HOST.sub("", text)
    name, arguments = (
        text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0] for tag in ("command-name", "command-args")
    )
    # /compact, /model and the like never reach the model, and their rows say nothing of who sent them.
    to_the_model = "origin" in row or "turnOrigin" in row or text.lstrip().startswith("<command-message>")
    return f"{name} {arguments}".strip() if to_the_model else ""


def _is_stand_in(row: Row) -> bool:
    """The host writes its own error notices as if the model had."""
    return bool(row.get("isApiErrorMessage") or row.get("isMeta")) or text_at(row, "message", "model") == "<synthetic>"


def _fingerprint(text: str) -> str:
    return derived_id("", redact_and_clip(text.strip(), MAX_MESSAGE_CHARACTERS))


def _blocks(row: Row, kind: str) -> list[Row]:
    return [block for block in dicts_at(row, "message", "content") if block.get("type") == kind]


def _text(row: Row) -> str:
    return _text_of(dict_at(row, "message"), "content")


def _text_of(holder: Row, key: str) -> str:
    blocks = (text_at(block, "text") for block in dicts_at(holder, key) if block.get("type") == "text")
    return text_at(holder, key) or "\n".join(blocks)
