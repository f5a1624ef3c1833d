"""Claude Code's transcripts. Most of their rows are bookkeeping, and some of those repeat the conversation."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from hosts.claude_code import queued
from hosts.claude_code.dialogs import feedback, handed_plan
from hosts.claude_code.folders import folder_and_remote, projects_folder
from hosts.claude_code.observers import is_from_observer, is_observers_folder
from hosts.claude_code.reports import notified_reports
from hosts.claude_code.rewinds import follow_chain
from hosts.claude_code.rows import between_tags, blocks_of, content_text, is_failure_notice, message_text, typed_in
from hosts.claude_code.senders import is_scheduled, is_scripted
from hosts.claude_code.terminals import is_open_twice
from hosts.claude_code.tool_calls import finish_call, start_call
from hosts.protocol import Environment
from hosts.shared.reading import dict_at, fingerprint, text_at, time_at
from hosts.shared.skills import is_bare_call, is_qualified_call
from plugin_core.events import Batch, Cursor, Entry, Role, Transcript, host_error, restored_entry, undone_entry
from plugin_core.settings import Settings
from plugin_core.util.jsonl import Row, read_segments

NAME = "claude-code"
SUMMARY_TURN = "summary"

_LATEST_REPLY = "latest reply"
"""In the cursor only while a segment is read. A fingerprint is slow to take, and only the last one is needed."""
_BUILT_IN_COMMANDS = ("memory",)
_SUMMARY = re.compile(r"<summary>(.*?)(?:</summary>|\Z)", re.DOTALL)
_AROUND_A_SUMMARY = re.compile(
    r"\AThis session is being continued(?:.{0,2000}?\nSummary:|[^\n]*)"
    r"|\n(?:If you need specific details from before compaction|Recent messages are preserved|The messages after this"
    r"|Continue the conversation from where|Please continue the conversation from where).*",
    re.DOTALL,
)


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    for path in sorted(projects_folder(environment).glob("*/*.jsonl")):
        # Older releases kept subagents beside the sessions.
        if not path.name.startswith("agent-") and not is_observers_folder(path.parent.name):
            yield Transcript(NAME, path.stem, path)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    locate = cache(partial(folder_and_remote, transcript.path))
    has_company = cache(partial(is_open_twice, transcript))
    for segment in read_segments(transcript.path, cursor.get("position", "")):
        cursor = {} if segment.from_start else deepcopy(cursor)
        entries: list[Entry] = []
        injected: list[str] = []
        branch, understood = "", False
        for row in segment.rows:
            _follow_session(row, cursor)
            branch = text_at(row, "gitBranch") or branch
            is_message = row.get("type") in ("user", "assistant")
            understood |= is_message and bool(message_text(row) or row.get("isSidechain"))
            if row.get("subtype") == "compact_boundary":
                injected.clear()
            elif text_at(row, "attachment", "type") == "hook_additional_context":
                injected.append(str(row["attachment"].get("content")))
            if not row.get("isSidechain") and not cursor.get("observer"):
                entries += _entries(row, cursor, transcript, has_company)
        cursor["position"] = segment.position
        if reply := cursor.pop(_LATEST_REPLY, ""):
            cursor["reply"] = fingerprint(reply)
        folder, remote = locate(cursor.get("cwd", ""), cursor.get("before_worktree", ""))
        yield Batch(entries, cursor, folder, branch, understood, injected, segment.damaged, remote)


def unflushed_reply(reply: str, prompt_id: str, session: str, cursor: Cursor) -> list[Entry]:
    """The reply is not always on disk at `Stop`. It gets the identity that its row will have when it is."""
    turn = cursor.get("turn", "")
    if prompt_id and prompt_id != cursor.get("prompt_id"):  # Nor is the prompt.
        if cursor.get("names_turns", True):
            turn = prompt_id
        elif cursor.get("prompt_id"):  # In an older release, only the prompt's row can tell that identity.
            return []
    # The row of a later prompt or notice may follow it already, so the latest reply counts whatever its turn.
    if cursor.get("reply") == fingerprint(reply) or (cursor.get("ours") and turn == cursor.get("turn")):
        return []
    return [Entry(turn or session, "assistant", reply)]


def is_our_command(text: str) -> bool:
    return is_qualified_call(text) or is_bare_call(text, _BUILT_IN_COMMANDS)


def summary_in(text: str) -> str:
    """A hook gets the model's raw answer, and the transcript the same summary between two notices."""
    tagged = _SUMMARY.search(text.rpartition("</analysis>")[2])
    return (tagged[1] if tagged else _AROUND_A_SUMMARY.sub("", text)).strip()


def _follow_session(row: Row, cursor: Cursor) -> None:
    if not cursor.get("cwd"):  # Later rows follow the agent's `cd`.
        cursor["cwd"] = text_at(row, "cwd")
        if is_observers_folder(cursor["cwd"]):
            cursor["observer"] = "session"
    if folder := text_at(row, "worktreeSession", "originalCwd"):
        cursor.setdefault("before_worktree", folder)
    if row.get("type") != "user" or row.get("isSidechain") or cursor.get("observer") == "session":
        return
    if is_from_observer(row, text := message_text(row)):  # Some resume the person's own session for one turn.
        cursor["observer"] = "turn" if "turn" in cursor else "session"
    elif typed_in(row, text):
        cursor.pop("observer", None)


def _entries(row: Row, cursor: Cursor, transcript: Transcript, has_company: Callable[[], bool]) -> list[Entry]:
    turn, is_prompt = cursor.get("turn") or transcript.session, False
    entries: list[Entry] = []
    match row.get("type"):
        case "queue-operation":
            queued.follow_queue(row, cursor, cursor.get("position", ""))
        case "attachment" if text_at(row, "attachment", "type") == "queued_command":
            entries = _attached(row, cursor, turn)
        case "assistant":
            entries = _unattached(transcript.path, cursor, turn) + _reply(row, cursor, turn)
        case "user" if row.get("isCompactSummary"):
            entries = _entry(row, SUMMARY_TURN, "summary", summary_in(message_text(row)))
        case "user" if results := blocks_of(row, "tool_result"):
            entries = [each for block in results for each in finish_call(block, row, cursor, turn)]
            entries = _unless_ours(entries, cursor) + feedback(row, turn)
        case "user" if row.get("isMeta") and is_scheduled(row):
            entries = _scheduled(row, cursor, turn)
        case "user" if row.get("isMeta"):
            entries = notified_reports(message_text(row), row, text_at(row, "uuid"))
        case "user":
            text = message_text(row)
            if is_prompt := bool(typed_in(row, text) or row.get("planContent")) and not is_failure_notice(row, text):
                queued.see_prompt(text, cursor)
            entries = _unattached(transcript.path, cursor, turn) + _begin_turn(row, cursor, transcript.session)
            turn = cursor["turn"]
    # A summary retells earlier turns as well, and a message left over from the queue belongs to the turn before.
    ids = [each.message_id for each in entries if each.turn == turn or each.role in ("plan", "report")]
    undone, restored = follow_chain(row, is_prompt, ids, cursor, has_company)
    if restored:
        entries.append(restored_entry(turn, restored, time_at(row, "timestamp")))
    if undone:
        entries.append(undone_entry(turn, undone, time_at(row, "timestamp")))
    return [replace(each, cwd=text_at(row, "cwd"), branch=text_at(row, "gitBranch")) for each in entries]


def _begin_turn(row: Row, cursor: Cursor, session: str) -> list[Entry]:
    text, id = message_text(row), text_at(row, "uuid")
    typed = typed_in(row, text)
    # A fork copies rows under a new promptId, but keeps turnPromptId and uuid.
    turn = text_at(row, "turnPromptId") or id or f"{session} {text_at(row, 'timestamp')}"
    cursor.update(
        turn=turn,
        prompt_id=text_at(row, "promptId"),
        names_turns="turnPromptId" in row,
        ours=is_our_command(typed),
    )
    prompt = [] if cursor["ours"] else _entry(row, turn, "user", typed)
    plan, added = handed_plan(row, text)
    if plan:
        [written] = _entry(row, turn, "assistant", plan)
        note = [replace(written, role="user", text=added, message_id=f"{id}/feedback", within_turn=True)]
        return [replace(written, formerly=prompt[0] if prompt else None), *(note if added else [])]
    if prompt and is_failure_notice(row, text):
        return [replace(prompt[0], role="error", text=text.partition("\n")[0], formerly=prompt[0])]
    if text.startswith("<bash-input>"):  # Typed after `!`. Its exit code is not recorded.
        ran = _entry(row, turn, "command", between_tags(text, "bash-input"))
        return [replace(each, was_passed_over=True) for each in ran]
    if not prompt:
        return notified_reports(text, row, id)
    is_first, cursor["prompted"] = not cursor.get("prompted"), True
    is_goal = between_tags(text, "command-name") == "/goal"
    return [replace(prompt[0], is_scripted=is_scripted(row, typed, is_first=is_first), was_passed_over=is_goal)]


def _scheduled(row: Row, cursor: Cursor, turn: str) -> list[Entry]:
    """It stays in the turn before, by which its replies are named, and is paused or forgotten with that."""
    cursor["prompt_id"] = text_at(row, "promptId")
    said = _entry(row, turn, "user", message_text(row))
    return _unless_ours([replace(each, within_turn=True, is_scripted=True) for each in said], cursor)


def _reply(row: Row, cursor: Cursor, turn: str) -> list[Entry]:
    # The host writes its own error notices as if the model had.
    if row.get("isApiErrorMessage"):
        return [host_error(turn, message_text(row), time_at(row, "timestamp"), text_at(row, "uuid"))]
    if row.get("isMeta") or text_at(row, "message", "model") == "<synthetic>":
        return []
    plans = [each for block in blocks_of(row, "tool_use") for each in start_call(block, row, cursor, turn)]
    if text := message_text(row):
        cursor[_LATEST_REPLY] = text
    return _unless_ours(_entry(row, turn, "assistant", text) + plans, cursor)


def _attached(row: Row, cursor: Cursor, turn: str) -> list[Entry]:
    attachment = dict_at(row, "attachment")
    text = content_text(attachment, "prompt")
    queued.see_attachment(text, cursor)
    typed = typed_in(attachment, text) if attachment.get("commandMode", "prompt") == "prompt" else ""
    scripted = is_scripted(row | attachment, typed, is_first=False)
    said = [replace(each, within_turn=True, is_scripted=scripted) for each in _entry(row, turn, "user", typed)]
    return said or notified_reports(text, row, text_at(row, "uuid"))


def _unattached(path: Path, cursor: Cursor, turn: str) -> list[Entry]:
    entries = []
    for row in queued.take_unattached(path, cursor):
        text = content_text(row)
        id, typed = f"queued/{text_at(row, 'timestamp')}/{fingerprint(text)}", typed_in(row, text)
        if typed.strip() and not is_our_command(typed) and not text.lstrip().startswith("<channel "):
            entries.append(Entry(turn, "user", typed, time_at(row, "timestamp"), id, within_turn=True))
        entries += notified_reports(text, row, id)
    return entries


def _unless_ours(entries: list[Entry], cursor: Cursor) -> list[Entry]:
    """What the agent says or asks in answer to one of our own commands only repeats what is stored."""
    return [each for each in entries if not (cursor.get("ours") and each.role in ("assistant", "user", "report"))]


def _entry(row: Row, turn: str, role: Role, text: str) -> list[Entry]:
    return [Entry(turn, role, text, time_at(row, "timestamp"), text_at(row, "uuid"))] if text.strip() else []
