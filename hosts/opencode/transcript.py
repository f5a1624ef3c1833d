"""From one session's stored messages to entries.

A fork gives every message a new id but keeps the millisecond at which it was created, and so does the copy that 2.x
makes of a 1.x session. That millisecond is therefore the turn.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from hosts.opencode.sessions import folder_of
from hosts.opencode.tables import Call, Message, messages_1x, messages_2x
from hosts.shared.databases import open_read_only, table_names
from hosts.shared.reading import dict_at, dicts_at, text_at
from hosts.shared.skills import is_expansion
from plugin_core.events import Batch, Cursor, Entry, Role, Transcript
from plugin_core.util.text import one_line

MESSAGES_PER_BATCH = 100

# A 1.x database has an empty session_message table, so each layout is known by its table of sessions.
_LAYOUTS = {"session": messages_1x, "session_v2": messages_2x}
_SUMMARY_TURN = "summary"  # The 2.x copy dates a summary by the request for it, so its time will not do.
_SKILL_BODY = re.compile(r"\nBase directory for this skill: .*\nRelative paths in this skill .*")
_QUOTED_BY_RUN = re.compile(r'"((?:\\"|[^"])*+)"')
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    if not transcript.path.exists():
        return
    with open_read_only(transcript.path) as database:
        cwd, tables = folder_of(database, transcript.session) or "", table_names(database)
        for layout in (name for name in _LAYOUTS if name in tables):
            while True:
                messages = _LAYOUTS[layout](database, transcript.session, cursor.get(layout), MESSAGES_PER_BATCH)
                batch = _batch(takewhile(lambda message: message.finished, messages), layout, dict(cursor), cwd)
                if batch.cursor == cursor:
                    break
                cursor = batch.cursor
                yield batch


def as_typed(text: str) -> str:
    """`opencode run` puts quotes around an argument that has a space. In 1.x, a skill can be sent as a command."""
    if (quoted := _QUOTED_BY_RUN.fullmatch(text.strip())) and " " in quoted[1]:
        return quoted[1].replace('\\"', '"')
    return _SKILL_BODY.split(text)[-1].strip()


def _batch(messages: Iterable[Message], layout: str, cursor: Cursor, cwd: str) -> Batch:
    entries: list[Entry] = []
    injected: list[str] = []
    understood = False
    for message in messages:
        cursor[layout] = message.position
        understood |= bool(message.text or message.calls)
        if message.role == "summary":
            injected.clear()
        if message.added:
            injected.append(message.added)
        if message.role == "user" and message.text:
            cursor["ours"] = is_expansion(message.text)
        entries += _entries(message, in_our_command=cursor.get("ours", False))
    return Batch(entries, cursor, cwd, understood=understood, injected=injected)


def _entries(message: Message, *, in_our_command: bool) -> Iterator[Entry]:
    turn, time = str(message.created), message.created / 1000
    if message.role == "summary":
        yield Entry(_SUMMARY_TURN, "summary", message.text, time, message.id)
    elif message.text and not in_our_command:  # That turn only repeats what is stored.
        if message.role == "user":
            yield Entry(turn, "user", as_typed(message.command or message.text), time, message.id)
        else:
            yield Entry(turn, "assistant", message.text, time, message.id)
    done = (effect for call in message.calls for effect in _tool_effects(call))
    for number, (role, text, exit_code) in enumerate(done):
        yield Entry(turn, role, text, time, f"{message.id}/{number}", exit_code=exit_code)


def _tool_effects(call: Call) -> Iterator[tuple[Role, str, int | None]]:
    """Role, text and exit code. 2.x renamed `bash`, `apply_patch` and `filePath`, but not in the sessions it copied."""
    if call.state.get("status") != "completed":  # A command that fails still completes; one that is refused does not.
        return
    given = dict_at(call.state, "input")
    match call.tool:
        case "bash" | "shell":
            code = dict_at(call.state, "metadata").get("exit")
            yield "command", text_at(given, "command"), code if isinstance(code, int) else None
        case "edit" | "multiedit" | "write":
            yield "edit", text_at(given, "filePath") or text_at(given, "path"), None
        case "apply_patch" | "patch":
            for path in _PATCHED_FILE.findall(text_at(given, "patchText")):
                yield "edit", path.strip(), None
        case "todowrite":
            steps = (todo for todo in dicts_at(given, "todos") if todo.get("status") not in ("completed", "cancelled"))
            yield "plan", "\n".join(one_line(text_at(step, "content")) for step in steps), None
