"""One conversation, whichever of Cursor's stores or hooks it comes from.

They share no id of a message or a turn, and any of them may lack some messages. So a message is named by its
conversation and by how often the same words came before it there. A source that has missed something counts too low,
never too high, and so cannot add a message twice.

One store adds the model's reasoning to a reply, so a reply's message id rests on its first paragraph alone.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from hosts.cursor.places import native_path
from hosts.shared.acts import is_our_reason
from hosts.shared.reading import dicts_at, text_at
from hosts.shared.skills import is_bare_call, is_expansion, slash_command_in
from plugin_core import envelope
from plugin_core.events import Batch, Cursor, Entry, Role
from plugin_core.records import MAX_COMMAND_CHARACTERS, MAX_MESSAGE_CHARACTERS, derived_id
from plugin_core.redaction.clipping import redact_and_clip
from plugin_core.util.jsonl import Row
from plugin_core.util.text import one_line

_QUERY = re.compile(r"(?:^|(?<=>))[ \t]*<user_query>", re.MULTILINE)
_FROM_THE_HOST = re.compile(r"\s*<(?:[a-z]+_[a-z_]+|rules|timestamp)>|.*<user_info>", re.DOTALL)
_SUMMARY = "[Previous conversation summary]:"
_HIDDEN_REASONING = re.compile(r"^\[REDACTED\][ \t]*$", re.MULTILINE)

_SHELL_TOOLS = ("Shell", "run_terminal_cmd", "run_terminal_command_v2")
_EDIT_TOOLS = ("Write", "StrReplace", "Delete", "write", "search_replace", "edit_file", "edit_file_v2", "delete_file")
_READ_TOOLS = ("Read", "ReadFile", "read_file", "read_file_v2")
_PATH_KEYS = ("path", "file_path", "relativeWorkspacePath", "targetFile", "target_file")


@dataclass
class Conversation:
    """Turns what a store holds, given in order, into entries. All that it must remember is in `cursor`."""

    session: str
    cursor: Cursor
    entries: list[Entry] = field(default_factory=list)
    understood: bool = False
    reply_elsewhere: Callable[[str], str] | None = None
    """Gives the reply with this message id as another source has it, without reasoning, or else nothing."""

    def __post_init__(self) -> None:
        self.cursor = {**self.cursor, "counts": dict(self.cursor.get("counts", {}))}

    def batch(self) -> Batch:
        return Batch(self.entries, self.cursor, self.cursor.get("cwd", ""), understood=self.understood)

    def add_model_message(self, role: str, holder: Row, time: float | None) -> None:
        """A message as the model saw it, which is how the JSON Lines and the CLI's database keep it."""
        blocks, text = dicts_at(holder, "content"), text_of(holder)
        self.understood |= role in ("user", "assistant") and bool(text)
        if role == "user" and text.lstrip().startswith(_SUMMARY):
            self._add("summary", text.partition(_SUMMARY)[2].strip(), time)
        elif role == "user" and (query := _QUERY.search(text.rpartition("</user_query>")[0])):
            self.add_prompt(query.string[query.end() :], time)
        elif role == "user" and not _FROM_THE_HOST.match(text):
            self.add_prompt(text, time)
        elif role == "assistant":
            self.add_reply(text, time)
            for block in blocks:
                given = block.get("input") or block.get("args")
                if block.get("type") in ("tool_use", "tool-call") and isinstance(given, dict):
                    self.add_call(text_at(block, "name") or text_at(block, "toolName"), given, time)

    def add_prompt(self, text: str, time: float | None) -> None:
        self._finish_commands(time)
        self.cursor.update(ours=is_our_command(text), reply=None)
        if not self.cursor["ours"] and not is_our_reason(text):
            self._add("user", text.strip(), time)

    def add_reply(self, text: str, time: float | None) -> None:
        self._finish_commands(time)
        # The answer to one of our own commands only repeats what is stored.
        if (text := _visible(text)) and not self.cursor.get("ours"):
            id = f"{_opening_key(text)} {self._count(_opening_key(text))}"
            alone = self.reply_elsewhere(id) if self.reply_elsewhere and "\n\n" in text else ""
            text = alone if alone and text.startswith(f"{alone}\n\n") else text
            opening = _essence(_paragraphs(text)[0])
            self.cursor["reply"] = [len(opening), derived_id("", opening)]
            self._add("assistant", text, time, id)

    def add_call(self, tool: str, given: Row, time: float | None) -> None:
        if tool in _SHELL_TOOLS:
            # It waits for the next message: while it runs, the hook that will know its outcome is still to come.
            self.cursor["running"] = [*self.cursor.get("running", []), _stored_command(text_at(given, "command"))]
        elif tool in _EDIT_TOOLS + _READ_TOOLS and (path := _path_in(given)):
            is_relative = native_path(path) == path and not re.match(r"[A-Z]:|[\\/]", path)
            path = os.path.join(self.cursor.get("cwd", ""), path) if is_relative else native_path(path)
            if tool in _EDIT_TOOLS:
                self._add("edit", path, time)
            else:
                self._add("read", path, time)
        elif tool in ("TodoWrite", "todo_write") and (todos := dicts_at(given, "todos")):
            self._add("plan", self._open_steps(todos, merge=given.get("merge") is True), time)

    def _add(self, role: Role, text: str, time: float | None, id: str = "") -> None:
        if text or role == "plan":
            self.entries.append(_nth(self._count(_key(role, text)), self.session, role, text, time, id))

    def _count(self, key: str) -> int:
        counts: dict[str, int] = self.cursor["counts"]
        counts[key] = counts.get(key, 0) + 1
        return counts[key]

    def _finish_commands(self, time: float | None) -> None:
        """The stores do not say how a command ended, and without that a second run of it tells us nothing."""
        for command in self.cursor.pop("running", []):
            if command and (key := _key("command", command)) not in self.cursor["counts"]:
                self.cursor["counts"][key] = 1
                self.entries.append(Entry(self.session, "command", command, time, message_id=key))

    def _open_steps(self, todos: list[Row], *, merge: bool) -> str:
        steps = self.cursor["steps"] = dict(self.cursor.get("steps", {})) if merge else {}
        for todo in todos:
            id = derived_id("", todo.get("id") or todo.get("content"))
            if text_at(todo, "status").lower().endswith(("completed", "cancelled")):
                steps.pop(id, None)
            elif content := text_at(todo, "content"):
                steps[id] = one_line(content)
        return "\n".join(steps.values())


def text_of(message: Row) -> str:
    texts = (text_at(block, "text") for block in dicts_at(message, "content") if block.get("type") == "text")
    return text_at(message, "content") or "\n".join(texts)


def is_our_command(typed: str) -> bool:
    """The skill that the agent may use by itself can be typed too, as /holdover."""
    return is_expansion(typed) or is_bare_call(typed) or slash_command_in(typed) == "holdover"


def unflushed_prompt(session: str, prompt: str, cursor: Cursor) -> list[Entry]:
    """A hook may still refuse the prompt, so no store has it yet."""
    return [_nth(cursor.get("counts", {}).get(_key("user", prompt), 0) + 1, session, "user", prompt)]


def unflushed_reply(session: str, reply: str, cursor: Cursor) -> list[Entry]:
    """A repeated reply is left to the stores, since this one may or may not be among those that were counted."""
    reply = _visible(reply)
    # The hook's text may be all that the agent said in the turn, of which the stores keep each part by itself.
    length, fingerprint = cursor.get("reply") or (0, "")
    if any(derived_id("", _essence(paragraph)[-length:]) == fingerprint for paragraph in _paragraphs(reply)):
        return []
    id = f"{_opening_key(reply)} {cursor.get('counts', {}).get(_opening_key(reply), 0) + 1}"
    return [_nth(1, session, "assistant", reply, id=id)]


def successful_command(session: str, command: str, cursor: Cursor) -> list[Entry]:
    """With the message id that the stores will give it, this takes the place of their entry, which has no outcome."""
    key = _key("command", _stored_command(command))
    return [Entry(session, "command", command, message_id="" if key in cursor.get("counts", {}) else key, exit_code=0)]


def failed_command(session: str, command: str, exit_code: int, output: str, cursor: Cursor) -> list[Entry]:
    """It takes the place of the stores' entry by its identity, and leaves their message id to a run that works."""
    key = _key("command", _stored_command(command))
    in_stores = None if key in cursor.get("counts", {}) else Entry(session, "command", command)
    failed = Entry(session, "command", command, message_id=f"{key}/failed", exit_code=exit_code, formerly=in_stores)
    return [failed, Entry(f"{session} {key}", "error", output)]


def _nth(number: int, session: str, role: Role, text: str, time: float | None = None, id: str = "") -> Entry:
    return Entry(f"{session} {number}", role, text, time, id)


def _path_in(given: Row) -> str:
    return next(filter(None, (text_at(given, key) for key in _PATH_KEYS)), "")


def _paragraphs(text: str) -> list[str]:
    return text.split("\n\n")


def _opening_key(reply: str) -> str:
    return derived_id("", "opening", _essence(_paragraphs(reply)[0]))


def _key(role: Role, text: str) -> str:
    return derived_id("", role, _essence(text))


def _essence(text: str) -> str:
    return "".join(redact_and_clip(envelope.strip(text), MAX_MESSAGE_CHARACTERS, for_id=True).split())


def _visible(reply: str) -> str:
    return _HIDDEN_REASONING.sub("", reply).strip()


def _stored_command(command: str) -> str:
    return redact_and_clip(command, MAX_COMMAND_CHARACTERS, for_id=True)
