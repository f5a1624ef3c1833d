"""Copilot's event logs, one for each session."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise, takewhile
from pathlib import Path

from hosts.copilot.tool_calls import ToolCalls
from hosts.protocol import Environment
from hosts.shared.acts import is_our_reason
from hosts.shared.reading import dict_at, dicts_at, fingerprint, host_folder, text_at, time_at
from plugin_core.events import Batch, Cursor, Entry, Role, Transcript, hook_entry, undone_entry
from plugin_core.settings import Settings
from plugin_core.util.jsonl import Row, read_segments

NAME = "vscode"

_LOG = "events.jsonl"
_ROLES: dict[str, Role] = {"user.message": "user", "assistant.message": "assistant"}
_SOURCES_OF_NOTICES = ("agent-", "autopilot", "hook", "instruction", "skill", "system")
_HEADLESS = "You are running in non-interactive mode"
_IDS_TO_KEEP = 2000


def transcripts(environment: Environment, settings: Settings) -> Iterator[Transcript]:
    """Older releases gave a session no folder. Copilot moves it into one when it is resumed."""
    sessions = host_folder(environment, "COPILOT_HOME", ".copilot") / "session-state"
    paths = {path.stem: path for path in sessions.glob("*.jsonl")}
    paths |= {path.parent.name: path for path in sessions.glob(f"*/{_LOG}")}
    for session, path in sorted(paths.items()):
        yield Transcript(NAME, session, path)


def owner_of(path: Path) -> str:
    """The session whose log this is, if the path tells. Its subagents write there too, and have ids of their own."""
    return path.parent.name if path.match(f"session-state/*/{_LOG}") else ""


def read(transcript: Transcript, cursor: Cursor) -> Iterator[Batch]:
    if owner_of(transcript.path) not in ("", transcript.session):
        return
    for segment, following in pairwise(chain(read_segments(transcript.path, cursor.get("position", "")), [None])):
        assert segment is not None
        if segment.from_start:
            cursor = {"before_rewrite": cursor.get("before_rewrite") or cursor.get("given", [])}
        modes = _modes_in([*segment.rows, *(following.rows if following else ())])
        log = _Log(transcript.session, {**cursor, "position": segment.position}, modes)
        entries = [entry for row in segment.rows for entry in log.entries_in(row)]
        if following is None:
            entries += log.rewound()
        cursor = log.cursor
        # A session that was opened and closed holds only bookkeeping, which says nothing about the format of the rest.
        if entries or segment.damaged or not all(text_at(row, "type").startswith("session.") for row in segment.rows):
            cwd = cursor.get("cwd") or _recorded_folder(transcript.path)
            yield Batch(entries, cursor, cwd, damaged=segment.damaged, remote=cursor.get("remote", ""))


class _Log:
    """Turns rows, given in order, into entries. All that it must remember is in `cursor`."""

    def __init__(self, session: str, cursor: Cursor, modes: dict[str, bool]) -> None:
        self._session, self.cursor, self._modes = session, cursor, modes
        cursor.update(given=list(cursor.get("given", [])), calls=dict(cursor.get("calls", {})))
        self._tools = ToolCalls(cursor)

    def entries_in(self, row: Row) -> list[Entry]:
        kind = text_at(row, "type")
        by_subagent = bool(text_at(row, "agentId") or text_at(row, "data", "parentToolCallId"))
        if kind.startswith("session.") and not by_subagent:
            self._move(dict_at(row, "data") if kind == "session.context_changed" else dict_at(row, "data", "context"))
        if kind == "hook.end" and text_at(row, "data", "hookType") == "agentStop" and not by_subagent:
            self.cursor["stop_reason"] = fingerprint(text_at(row, "data", "output", "reason"))
        if kind in _ROLES:
            entries = self._message(row, _ROLES[kind], by_subagent)
        else:
            entries = self._tools.entries_in(row, self.cursor.get("turn", self._session), by_subagent)
        self.cursor["given"] += [entry.message_id for entry in entries if entry.message_id]
        return [
            replace(each, cwd=self.cursor.get("here", ""), branch=self.cursor.get("branch", "")) for each in entries
        ]

    def rewound(self) -> list[Entry]:
        """Call it at the end of the file. A rewind cuts rows off the log, and leaves nothing in their place."""
        kept = set(self.cursor["given"])
        gone = list(takewhile(lambda id: id not in kept, reversed(self.cursor.pop("before_rewrite", []))))
        del self.cursor["given"][:-_IDS_TO_KEEP]
        return [undone_entry(gone[-1], gone, None)] if gone else []

    def _message(self, row: Row, role: Role, by_subagent: bool) -> list[Entry]:
        id, data = text_at(row, "id"), dict_at(row, "data")
        if not (text := text_at(data, "content")).strip():
            return []
        entry = Entry(id or f"{self._session} {row.get('timestamp')}", role, text, time_at(row, "timestamp"), id)
        if by_subagent and role == "user":  # Its task, which the main agent wrote.
            return [replace(entry, role="assistant", formerly=entry)]
        if by_subagent:
            return [] if dicts_at(data, "toolRequests") else [replace(entry, role="report", formerly=entry)]
        if role == "assistant":
            return [entry]
        return [] if is_our_reason(text) else self._prompt(entry, data)

    def _prompt(self, entry: Entry, data: Row) -> list[Entry]:
        self.cursor["headless"] = self._modes.get(text_at(data, "interactionId"), self.cursor.get("headless", False))
        if data.get("isAutopilotContinuation") or text_at(data, "source").startswith(_SOURCES_OF_NOTICES):
            return []
        if text_at(data, "source").startswith("schedule"):  # It is paused or forgotten with the turn before.
            return [replace(entry, within_turn=True, is_scripted=True)]
        if data.get("delivery") == "steering":
            return [replace(entry, within_turn=True)]
        self.cursor["turn"] = entry.turn
        # A stop hook's reason is queued just as a person's prompt is, and names no source.
        if fingerprint(entry.text) == self.cursor.get("stop_reason"):
            return [hook_entry(entry)]
        return [replace(entry, is_scripted=self.cursor["headless"])]

    def _move(self, context: Row) -> None:
        if not (folder := text_at(context, "cwd")):
            return
        self.cursor.update(here=folder, branch=text_at(context, "branch"))
        if not self.cursor.get("cwd"):
            self.cursor.update(cwd=folder, remote=_remote(context))


def _modes_in(rows: list[Row]) -> dict[str, bool]:
    """Whether each interaction is headless. Only the system prompt tells, which follows the prompt if it changed."""
    prompts = (dict_at(row, "data") for row in rows if row.get("type") == "system.message" and not row.get("agentId"))
    opening = {text_at(each, "interactionId"): text_at(each, "content").partition("\n")[0] for each in prompts}
    return {interaction: _HEADLESS in line for interaction, line in opening.items() if interaction}


def _remote(context: Row) -> str:
    """Copilot keeps only parts of the address, which give it back for GitHub but not for Azure DevOps."""
    repository, host = text_at(context, "repository"), text_at(context, "repositoryHost") or "github.com"
    return f"https://{host}/{repository}" if repository.count("/") == 1 else ""


def _recorded_folder(path: Path) -> str:
    """Some releases name the folder only in a file beside the log."""
    try:
        lines = path.with_name("workspace.yaml").read_text("utf-8", "replace").splitlines()
    except OSError:
        return ""
    return next((line.removeprefix("cwd: ").strip("'\" ") for line in lines if line.startswith("cwd: ")), "")
