"""Copilot's event logs, with rows shaped like those of 1.0.102."""

import json
import os
from dataclasses import replace

import pytest

from hosts import copilot
from plugin_core.events import Entry, Resend, Session, SubagentStart, Transcript, undone_entry
from plugin_core.settings import Settings

PLACE = {"cwd": "/home/sam/shop", "repository": "acme/shop", "repositoryHost": "github.com", "branch": "main"}
REFUSAL = {"message": "The user rejected this tool call. User feedback: Use make.", "code": "denied"}
ROWS = [
    {"type": kind, "id": f"e{number}", "data": data, **more}
    for number, (kind, data, more) in enumerate(
        [
            ("session.start", {"context": PLACE}, {}),
            ("user.message", {"content": "Build it."}, {}),
            ("tool.execution_start", {"toolCallId": "a", "toolName": "bash", "arguments": {"command": "cc"}}, {}),
            ("permission.completed", {"toolCallId": "a", "result": {"feedback": "Use make."}}, {}),
            ("tool.execution_complete", {"toolCallId": "a", "success": False, "error": REFUSAL}, {}),
            ("tool.execution_start", {"toolCallId": "b", "toolName": "bash", "arguments": {"command": "make"}}, {}),
            (
                "tool.execution_complete",
                {"toolCallId": "b", "success": True, "result": {"content": "No rule\n<exited with exit code 2>"}},
                {},
            ),
            ("user.message", {"content": "Be quick.", "delivery": "steering"}, {}),
            ("user.message", {"content": "A skill's text.", "source": "skill-pdf"}, {}),
            ("user.message", {"content": "Find the rule."}, {"agentId": "helper"}),
            ("assistant.message", {"content": "It is missing."}, {"agentId": "helper"}),
            ("session.context_changed", {"cwd": "/home/sam/shop/api", "branch": "fix"}, {}),
            ("user.message", {"content": "Add it."}, {}),
            ("assistant.message", {"content": "Added."}, {}),
        ]
    )
]


@pytest.fixture
def log(home):
    path = home / ".copilot/session-state/one/events.jsonl"
    path.parent.mkdir(parents=True)
    return path


def read(log, rows, cursor):
    log.write_text("".join(json.dumps(row) + "\n" for row in rows))
    batches = list(copilot.read(Transcript("vscode", "one", log), cursor))
    entries = [entry for batch in batches for entry in batch.entries]
    return entries, json.loads(json.dumps(batches[-1].cursor if batches else cursor))


def test_each_row_is_given_to_whoever_said_it(log):
    entries, cursor = read(log, ROWS, {})
    assert [(each.role, each.text, each.within_turn, each.branch) for each in entries] == [
        ("user", "Build it.", False, "main"),
        ("user", "Use make.", True, "main"),
        ("command", "make", False, "main"),
        ("error", "No rule\n", False, "main"),
        ("user", "Be quick.", True, "main"),
        ("assistant", "Find the rule.", False, "main"),
        ("report", "It is missing.", False, "main"),
        ("user", "Add it.", False, "fix"),
        ("assistant", "Added.", False, "fix"),
    ]
    assert entries[5].formerly == Entry("e9", "user", "Find the rule.", None, "e9")
    assert (entries[-1].cwd, cursor["remote"]) == ("/home/sam/shop/api", "https://github.com/acme/shop")


def test_reading_row_by_row_gives_the_same(log):
    entries, cursor = [], {}
    for end in range(len(ROWS)):
        more, cursor = read(log, ROWS[: end + 1], cursor)
        entries += more
    assert entries == read(log, ROWS, {})[0]


@pytest.mark.parametrize(("kept", "undone"), [(ROWS[:-2], ["e12", "e13"]), (ROWS[2:], [])])
def test_only_rows_cut_off_the_end_are_undone(log, kept, undone):
    entries, _ = read(log, kept, read(log, ROWS, {})[1])
    expected = [undone_entry("e12", undone, None)] if undone else []
    assert [each for each in entries if each.role == "undone"] == expected


def test_a_subagents_hooks_never_make_a_session(log):
    payload = {"sessionId": "helper", "agentId": "helper", "parentAgentId": "one"}
    [start] = copilot.parse(payload | {"prompt": "Look.", "transformedPrompt": "Look."}, Settings())
    assert start == SubagentStart(Session("vscode", "one", "", subagent="helper"))
    [stop] = copilot.parse(payload | {"transcriptPath": str(log)}, Settings())
    assert stop.session.id == stop.session.transcript.session == "one"
    read(log, ROWS, {})
    assert list(copilot.read(replace(stop.session.transcript, session="helper"), {})) == []


def test_a_resume_gets_the_brief_again():
    assert isinstance(copilot.parse({"sessionId": "one", "source": "resume"}, Settings())[0], Resend)


def test_a_session_that_was_moved_into_a_folder_is_listed_once(log):
    for path in (log, log.parent.with_suffix(".jsonl")):
        path.touch()
    assert [each.path for each in copilot.transcripts(os.environ, Settings())] == [log]
