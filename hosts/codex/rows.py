"""The entries in one row of a rollout, in the current format and in the older ones.

Prompts and replies are taken from events where there are any. The rows that were sent to the model repeat them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from hosts.codex import dialogs, goals, senders, sent_messages
from hosts.codex.files import rows_in
from hosts.codex.threads import our_command_in, typed_in
from hosts.codex.tool_calls import Run, changed_files, finish_command, open_steps, run_in, start_command
from hosts.shared.commands import with_hidden_failure
from hosts.shared.reading import dict_at, dicts_at, text_at, time_at
from plugin_core.events import Cursor, Entry, Role, Transcript, answer_entry, host_error
from plugin_core.redaction import redact
from plugin_core.util.jsonl import Row

_BEFORE_A_SUMMARY = re.compile(r"\AAnother language model[^\n]*")
_PROMPTS = ("UserMessage", "user_message")
_REPLIES = ("AgentMessage", "agent_message", "Plan")
_IMPORTED_TURN = "external-import-turn-"
_END_OF_IMPORT = "<EXTERNAL SESSION IMPORTED>"


@dataclass(frozen=True)
class _Origin:
    """What the entries of one row share."""

    turn: str
    time: float | None
    id: str
    """Empty if Codex gave none."""
    row_id: str

    def entry(self, role: Role, text: str, exit_code: int | None = None) -> list[Entry]:
        return [Entry(self.turn, role, text, self.time, self.id, exit_code=exit_code)] if text.strip() else []

    def part(self, role: Role, text: str, name: str) -> list[Entry]:
        return replace(self, id=f"{self.id or self.row_id}/{name}").entry(role, text)

    def answers(self, pairs: list[tuple[str, str]]) -> list[Entry]:
        id = self.id or self.row_id
        return [answer_entry(self.turn, *pair, self.time, f"{id}/answer {n}") for n, pair in enumerate(pairs)]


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


def entries_in(row: Row, cursor: Cursor, transcript: Transcript) -> list[Entry]:
    """Call it for every row in order. The cursor counts rows in `row`, and the turns that people began in `turns`."""
    body = dict_at(row, "payload", "item") or dict_at(row, "payload")
    kind, time = kind_of(row), time_at(row, "timestamp")
    cursor["row"] = cursor.get("row", 0) + 1
    _follow_turn(row, kind, cursor, transcript.session)
    _follow_folder(kind, body, cursor, transcript.session)
    if _is_imported(kind, body, cursor):
        return []
    turn = cursor.get("turn") or transcript.session
    # The ids of replies and calls are the model provider's, and some providers start counting again with each turn.
    own_id = text_at(body, "call_id") or text_at(body, "id")
    origin = _Origin(turn, time, f"{turn}/{own_id}" if own_id else "", f"{turn}/row {cursor['row']}")
    entries = []
    if kind in ("sent message", "sent function_call", "sent custom_tool_call"):
        for number, message in sent_messages.without_events(row, cursor, transcript):
            entries += _sent(message, number, turn, cursor)
    entries += _said(kind, body, origin, cursor) + _done(kind, body, origin, cursor)
    return [_completed(entry, f"{origin.row_id}/{number}", cursor) for number, entry in enumerate(entries)]


def replay(transcript: Transcript, cursor: Cursor) -> Iterator[tuple[Row, list[Entry]]]:
    """Each row of a rollout from its start, with its entries."""
    for row in rows_in(transcript.path):
        yield row, entries_in(row, cursor, transcript)


def _follow_turn(row: Row, kind: str, cursor: Cursor, session: str) -> None:
    if turn_id := text_at(row, "payload", "turn_id"):
        if turn_id != cursor.get("turn"):
            cursor["importing"] = turn_id.startswith(_IMPORTED_TURN)
        cursor.update(turn=turn_id, names_turns=True)
    elif kind == "user_message" and not cursor.get("names_turns"):
        cursor["turn"] = f"{session} {time_at(row, 'timestamp')}"
    if kind == "task_started":
        cursor["task"] = "started"
        senders.follow_trigger(row, cursor)
    elif kind in ("task_complete", "turn_aborted", "thread_rolled_back"):
        cursor["task"] = ""
    if kind in ("task_started", "turn_context"):  # A release that writes events may have resumed the thread.
        cursor["sent_only"] = False
    elif kind in _PROMPTS + _REPLIES:
        sent_messages.note_event(cursor, is_prompt=kind in _PROMPTS)


def _follow_folder(kind: str, body: Row, cursor: Cursor, session: str) -> None:
    is_own_meta = kind == "session_meta" and body.get("id") == session
    folder = text_at(body, "cwd") if is_own_meta or kind == "turn_context" else ""
    if kind == "sent message" and not cursor.get("cwd"):
        folder = sent_messages.folder_in(text_of(body))
    if folder:
        cursor.update(turn_cwd=folder, cwd=cursor.get("cwd") or folder)
    # The first row's branch is the batch's. It may be out of date for any later turn.
    if (is_own_meta or kind == "turn_context") and cursor["row"] > 1 and (branch := text_at(body, "git", "branch")):
        cursor["turn_branch"] = redact(branch)


def _is_imported(kind: str, body: Row, cursor: Cursor) -> bool:
    """`/import` copies another agent's session, with its tool output as replies. The original is the record."""
    is_the_end = text_of(body).strip() == _END_OF_IMPORT and kind not in _PROMPTS
    if not (cursor.get("importing") or is_the_end):
        return False
    cursor.update(importing=not is_the_end, spoken=True, turns=cursor.get("turns", 0) + (kind in _PROMPTS))
    return True


def _said(kind: str, body: Row, origin: _Origin, cursor: Cursor) -> list[Entry]:
    if objective := goals.new_objective(kind, body, cursor):
        return _goal(objective, origin, cursor)
    if kind in _PROMPTS:
        return _prompt(typed_in(text_of(body)), origin, cursor)
    if kind in _REPLIES:
        return _reply(text_of(body), origin, cursor)
    match kind:
        case "compacted":
            return origin.entry("summary", _BEFORE_A_SUMMARY.sub("", text_at(body, "message")).strip())
        case "retained_context":
            return origin.answers(dialogs.answers_to_a_script(body, cursor))
        case "sent function_call":
            dialogs.note_questions(body, cursor)
        case "sent function_call_output" if body.get("name") == "proposed_plan":  # Handed to a new thread.
            return origin.part("assistant", text_at(body, "output"), "plan")
        case "sent function_call_output":
            return origin.answers(dialogs.answers(body, cursor)) + _reports(body, origin)
        case "sent message" | "sent agent_message":
            return _reports(body, origin)
    return []


def _prompt(typed: str, origin: _Origin, cursor: Cursor) -> list[Entry]:
    steers = cursor.get("task") == "prompted"
    is_scripted = senders.is_scheduled(typed) if steers else senders.is_scripted(typed, cursor)
    cursor.update(spoken=cursor.get("spoken") or bool(typed), ours=bool(our_command_in(typed)))
    cursor.update(task=cursor.get("task") and "prompted", turns=cursor.get("turns", 0) + (not steers))
    if cursor["ours"] or not (whole := origin.entry("user", typed)):
        return []
    plan = origin.part("assistant", dialogs.handed_over_plan(typed), "plan")
    if meant := plan or origin.answers(dialogs.late_answers(typed)):
        return [replace(meant[0], formerly=whole[0]), *meant[1:]]
    return [replace(whole[0], within_turn=steers, is_scripted=is_scripted)]


def _goal(objective: str, origin: _Origin, cursor: Cursor) -> list[Entry]:
    """It comes before the turn that it sets off has a name. Codex does not count it as a turn when it rolls back."""
    cursor.update(spoken=True, ours=False)
    is_scripted = cursor.get("opener") in ("automation", "exec") and not cursor.get("turns")
    entry = Entry(f"goal {origin.time}", "user", objective, origin.time, f"{origin.row_id}/goal", was_passed_over=True)
    return [replace(entry, within_turn=bool(cursor.get("task")), is_scripted=is_scripted)]


def _reply(text: str, origin: _Origin, cursor: Cursor) -> list[Entry]:
    """The answer to one of our own commands only repeats what is stored."""
    return [] if cursor.get("ours") else origin.entry("assistant", text)


def _sent(row: Row, number: int, turn: str, cursor: Cursor) -> list[Entry]:
    id, time = f"{turn}/row {number}", time_at(row, "timestamp") or cursor.get("started")
    is_named = cursor.get("names_turns") or not cursor.get("sent_only")
    origin, text = _Origin(turn if is_named else id, time, id, id), sent_messages.words_in(row["payload"])
    return (_prompt if row["payload"]["role"] == "user" else _reply)(text, origin, cursor)


def _reports(body: Row, origin: _Origin) -> list[Entry]:
    """One report can arrive twice, in different turns. So the subagent stands for the turn."""
    found = enumerate(dialogs.reports(body, text_of(body)).items())
    return [
        entry
        for number, (agent, text) in found
        for entry in replace(origin, turn=f"subagent {agent}").part("report", text, f"report {number}")
    ]


def _done(kind: str, body: Row, origin: _Origin, cursor: Cursor) -> list[Entry]:
    match kind:
        case "CommandExecution" if body.get("status") != "declined":
            return _ran(run_in(body), origin)
        case "task_complete" if error := text_at(body, "error", "message"):
            return [host_error(origin.turn, error, origin.time, f"{origin.turn}/error")]
        case "FileChange" | "patch_apply_end":
            return [Entry(origin.turn, "edit", path, origin.time) for path in changed_files(body)]
        case "sent function_call" | "sent custom_tool_call":
            if not cursor.get("paginated"):
                start_command(body, cursor)
            if (steps := open_steps(body)) is not None:
                return [Entry(origin.id or origin.turn, "plan", steps, origin.time, origin.id)]
        case "sent function_call_output":
            if run := finish_command(body, cursor):
                return _ran(run, origin)
    return []


def _ran(run: Run, origin: _Origin) -> list[Entry]:
    if not (entries := origin.entry("command", run.command, run.exit_code)):
        return []
    if run.exit_code:
        return entries + origin.part("error", run.output, "error")
    entries = with_hidden_failure(entries[0], run.output) if origin.id else entries
    return entries + [entry for n, path in enumerate(run.read) for entry in origin.part("read", path, f"read {n}")]


def _completed(entry: Entry, spare_id: str, cursor: Cursor) -> Entry:
    """Older rows have no id, nor has a changed file. An undo needs one to name them by."""
    if not entry.message_id:
        entry = replace(entry, message_id=spare_id, formerly=entry)
    time = cursor.get("started") if entry.time is None else entry.time
    return replace(entry, time=time, cwd=cursor.get("turn_cwd", ""), branch=cursor.get("turn_branch", ""))
