"""Gemini CLI's dialogs, rewinds and older files. The rows are shaped as the source of 0.72 writes them."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from hosts import gemini
from plugin_core.events import Transcript, undone_entry
from plugin_core.settings import Settings

HEADER = {"sessionId": "one", "kind": "main"}


@pytest.fixture
def path(home):
    (home / ".gemini/tmp/shop/chats").mkdir(parents=True)
    return home / ".gemini/tmp/shop/chats/session-one.jsonl"


def prompt(id, text):
    return {"id": id, "type": "user", "content": [{"text": text}]}


def reply(id, text, *calls):
    return {"id": id, "type": "gemini", "model": "m", "content": text, "toolCalls": calls}


def call(name, output="", status="success", **given):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"id": name, "name": name, "args": given, "status": status, "result": result}


def batches(path, cursor=None):
    return list(gemini.read(Transcript("gemini", "one", path), json.loads(json.dumps(cursor or {}))))


def read(path, *rows):
    """The entries, which must be the same when the rows come one at a time."""
    cursor, gathered = {}, []
    for row in (HEADER, *rows):
        with path.open("a") as file:
            print(json.dumps(row), file=file)
        for batch in batches(path, cursor):
            cursor, gathered = batch.cursor, gathered + batch.entries
    assert gathered == [entry for batch in batches(path) for entry in batch.entries]
    return gathered


def spoken(entries):
    return [(entry.role, entry.text) for entry in entries]


def test_turns_that_are_only_in_bookkeeping(holdover, path):
    path.write_bytes((Path(__file__).parent / "fixtures/gemini/session-one.jsonl").read_bytes())
    holdover.run("sweep")
    assert [each["text"] for each in holdover.messages()] == ["Which font do receipts use?", "Inter."]
    assert holdover.faults() == []


def test_restating_adds_only_what_is_new(path):
    first = [prompt("a", "Yes."), reply("b", "Done.")]
    grown = [prompt("a", "Yes. And a file's text."), first[1], prompt("c", "Again."), reply("d", "Done.")]
    compacted = [prompt("e", "<state_snapshot>So far.</state_snapshot>"), prompt("f", "Again."), reply("g", "Done.")]
    found = read(path, *first, {"$set": {"messages": grown}}, {"$set": {"messages": compacted}})
    assert [entry.message_id for entry in found] == list("abcde")


def test_a_rewind_names_all_from_its_message_on(path):
    rows = [prompt("a", "One."), prompt("b", "Two."), reply("c", "Read.", call("read_file", file_path="x.py"))]
    found = read(path, *rows, {"$rewindTo": "b"}, prompt("d", "Three."), {"$rewindTo": "unknown"}, {"$rewindTo": "d"})
    assert [entry for entry in found if entry.role == "undone"] == [
        undone_entry("b", ["b", "c", "read_file/read"], None),
        undone_entry("d", ["d"], None),
    ]


def test_a_rewind_to_a_turn_that_a_compaction_kept(path):
    rows = [prompt("a", "One."), prompt("b", "Two."), prompt("c", "<state_snapshot>So far.</state_snapshot>")]
    assert read(path, *rows, prompt("copy", "Two."), {"$rewindTo": "copy"})[-1] == undone_entry("copy", ["b"], None)


def test_answers_feedback_and_hints_are_the_persons_and_the_plan_is_not(path):
    questions = [{"question": "Which queue?", "options": [{"label": "Kafka"}]}, {"question": "Skipped?"}]
    feedback = "Plan rejected. User feedback: No.\n\nToo big.\n\nThe plan is stored at: /p.md\nRevise the plan."
    calls = [
        call("ask_user", json.dumps({"answers": {"0": "NATS"}}), questions=questions),
        call("write_file", "Wrote to new file: /h/.gemini/tmp/shop/1/plans/p.md.", file_path="p.md", content="# Plan"),
        call("exit_plan_mode", feedback),
        call("run_shell_command", "[Operation Cancelled] Reason: User denied execution.", "cancelled", command="rm a"),
    ]
    hint = "User steering update:\n<user_input>\nSkip the docs.\n</user_input>\nInternal instruction: Re-evaluate."
    notice = "Background execution update:\n<background_output>\nbuilt\n</background_output>"
    found = read(path, reply("a", "", *calls), prompt("b", hint), prompt("c", notice))
    assert spoken(found) == [
        ("user", "> Which queue?\n\nNATS"),
        ("edit", "p.md"),
        ("assistant", "# Plan"),
        ("user", "No.\n\nToo big."),
        ("user", "Skip the docs."),
    ]
    assert all(entry.within_turn for entry in found if entry.role == "user") and found[-1].formerly.text == hint


def test_the_work(path):
    calls = [
        call("read_file", "ITS TEXT", file_path="a.py"),
        call("run_shell_command", "Output: no rule\nExit Code: 2\nProcess Group PGID: 1", command="make"),
        call("invoke_agent", "Subagent 'scout' finished.\nTermination Reason: GOAL\nResult:\nIt is Redis."),
    ]
    own = "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na.py\n```"
    assert spoken(read(path, reply("a", "", *calls), prompt("b", own))) == [
        ("read", "a.py"),
        ("command", "make"),
        ("error", "no rule\n"),
        ("report", "It is Redis."),
        ("command", "ls"),
    ]


def test_a_session_in_one_json_object_under_the_hash_of_its_folder(home):
    path = home / ".gemini/tmp" / hashlib.sha256(b"/home/sam/shop").hexdigest() / "chats/session-one.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(HEADER | {"messages": [prompt("a", "Hi."), reply("b", "Hello.")]}, indent=2))
    (home / ".gemini/projects.json").write_text(json.dumps({"projects": {"/home/sam/shop": "shop"}}))
    assert list(gemini.transcripts(os.environ, Settings())) == [Transcript("gemini", "one", path)]
    [batch] = batches(path)
    assert (spoken(batch.entries), batch.cwd) == ([("user", "Hi."), ("assistant", "Hello.")], "/home/sam/shop")
    assert batches(path, batch.cursor) == []
