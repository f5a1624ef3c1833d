"""Gemini CLI, whose rows are shaped like those of 0.72, Antigravity, which follows its documents, and Copilot."""

import json
import os
import time

import pytest

from holdover.sweep import sweep
from hosts import copilot
from plugin_core.events import Answer
from plugin_core.settings import Settings
from plugin_core.util.times import iso
from tests.support.in_process import InProcess
from tests.support.made_up_hosts import append_rows
from tests.support.parsing import parsed

TIME = "2026-01-05T10:00:00Z"


@pytest.fixture
def memory(home):
    memory = InProcess(home)
    memory.note("Branches are named after rivers.", pinned=True)
    return memory


def said(memory):
    return [(each["role"], each["text"], each.get("exit_code")) for each in memory.messages()]


def swept_afresh(memory, host):
    store = memory.store
    store.state.db.run("DELETE FROM contexts")
    swept = sweep(store, memory.settings, os.environ, [host], iter)
    assert swept.problems == memory.faults() == []
    return swept.messages[host]


def prompt_row(id, *texts, **more):
    return {"id": id, "timestamp": TIME, "type": "user", "content": [{"text": text} for text in texts], **more}


def reply_row(id, text, *calls):
    return {"id": id, "timestamp": TIME, "type": "gemini", "content": text, "model": "m", "toolCalls": calls}


@pytest.fixture
def chat(memory, home):
    path = append_rows(home / ".gemini/tmp/project/chats/session-1.jsonl", {"sessionId": "one", "kind": "main"})
    (path.parents[1] / ".project_root").write_text(str(memory.project))
    return path


def test_gemini_keeps_what_was_typed_said_and_done_once(memory, chat):
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}, "status": "scheduled"}
    result = [{"functionResponse": {"response": {"output": "Output: no\nExit Code: 2\nProcess Group PGID: 1"}}}]
    append_rows(
        chat,
        prompt_row("a", "<session_context>\nA listing\n</session_context>"),
        prompt_row("b", "Build @a.c", "int main;", displayContent=[{"text": "Build @a.c"}]),
        {"$set": {"lastUpdated": TIME}},
        reply_row("d", "Building.", call),
        reply_row("d", "Building.", call | {"status": "success", "result": result}),
        {"id": "e", "type": "user", "content": result},
        prompt_row("f", "<!-- holdover:recall -->\nLook it up."),
        reply_row("g", "It was rivers."),
        prompt_row("h", "Thanks.", "<hook_context>From some hook</hook_context>"),
        prompt_row("i", "<state_snapshot>Built.</state_snapshot>"),
        prompt_row("a copy of h", "Thanks."),
        {"$patch": {"removeIds": ["h"]}},
        prompt_row("j", "Next."),
    )
    assert swept_afresh(memory, "gemini") == 7
    assert said(memory) == [
        ("user", "Build @a.c", None),
        ("assistant", "Building.", None),
        ("command", "make", 2),
        ("error", "no", None),
        ("user", "Thanks.", None),
        ("summary", "Built.", None),
        ("user", "Next.", None),
    ]
    assert {each["project"] for each in memory.messages()} == {memory.notes()[0].project}


def test_gemini_gets_the_brief_with_its_first_prompt_and_the_checkpoint_after_a_summary(memory, chat):
    def hook(name):
        fields = {"session_id": "one", "transcript_path": str(chat), "cwd": str(memory.project), "prompt": "Go."}
        return memory.hook("gemini", {"hook_event_name": name, **fields})

    assert hook("SessionStart") == ""
    assert "rivers" in json.loads(hook("BeforeAgent"))["hookSpecificOutput"]["additionalContext"]
    append_rows(chat, prompt_row("a", "Port the invoice parser."), reply_row("b", "Done."))
    assert hook("PreCompress") == hook("AfterAgent") == hook("BeforeAgent") == ""
    append_rows(chat, prompt_row("c", "<state_snapshot>Ported.</state_snapshot>", timestamp=iso(time.time() - 1)))
    assert "Port the invoice parser" in hook("BeforeAgent")
    assert hook("BeforeAgent") == ""


def test_antigravity_is_told_again_on_every_model_call_and_captured_at_stop(memory, home):
    logs = home / ".gemini/antigravity-cli/brain/one/.system_generated/logs"
    request = "<USER_REQUEST>\nName a branch.\n</USER_REQUEST>\n<ADDITIONAL_METADATA>x</ADDITIONAL_METADATA>"
    append_rows(
        logs / "transcript_full.jsonl",
        {"step_index": 2, "type": "PLANNER_RESPONSE", "source": "MODEL", "created_at": TIME, "content": "Danube."},
        {"step_index": 0, "type": "USER_INPUT", "source": "USER_EXPLICIT", "created_at": TIME, "content": request},
        {"step_index": 1, "type": "USER_INPUT", "source": "SYSTEM", "created_at": TIME, "content": "A reminder."},
    )
    stop = {
        "conversationId": "one",
        "workspacePaths": [str(memory.project)],
        "transcriptPath": str(logs / "transcript.jsonl"),
    }
    first, *later = (memory.hook("antigravity", stop | {"invocationNum": number}) for number in (0, 1, 2, 0))
    assert "rivers" in json.loads(first)["injectSteps"][0]["ephemeralMessage"]
    assert later == [first] * 3
    assert memory.hook("antigravity", stop) == "{}"
    assert said(memory) == [("user", "Name a branch.", None), ("assistant", "Danube.", None)]
    assert swept_afresh(memory, "antigravity") == 0


def test_antigravity_repeats_what_was_recalled_for_the_prompt_in_its_transcript(holdover, home):
    holdover.ask("remember", text="The nightly warehouse export is streamed in batches of 750 rows.", kind="snippet")
    holdover.settle()
    prompt = "How many rows are in a batch of the nightly warehouse export?"
    row = {"step_index": 0, "type": "USER_INPUT", "source": "USER_EXPLICIT", "content": prompt}
    path = append_rows(home / "transcript_full.jsonl", row)
    payload = {"conversationId": "one", "workspacePaths": [str(holdover.project)], "transcriptPath": str(path)}
    first, second = (holdover.hook("antigravity", payload | {"invocationNum": number}) for number in (0, 1))
    assert "750 rows" in first and second == first


def test_copilot_gets_the_brief_and_is_captured(memory, home):
    payload = {"sessionId": "one", "cwd": str(memory.project)}
    assert memory.hook("vscode", payload | {"source": "new", "hook_event_name": "SessionStart"}) == ""
    assert "rivers" in json.loads(memory.hook("vscode", payload | {"source": "new"}))["additionalContext"]
    path = append_rows(
        home / ".copilot/session-state/one/events.jsonl",
        {"type": "session.start", "data": {"context": {"cwd": str(memory.project)}}},
        {"type": "user.message", "id": "a", "timestamp": TIME, "data": {"content": "Name a branch."}},
        {"type": "tool.execution_complete", "id": "b", "data": {"content": "Output."}},
        {"type": "assistant.message", "id": "c", "timestamp": TIME, "data": {"content": "Danube."}},
    )
    assert memory.hook("vscode", payload | {"transcriptPath": str(path)}) == ""
    assert said(memory) == [("user", "Name a branch.", None), ("assistant", "Danube.", None)]
    assert swept_afresh(memory, "vscode") == 0


def test_copilots_prompt_is_added_to_and_otherwise_left_alone():
    payload = {"sessionId": "one", "prompt": "Why?", "transformedPrompt": "<now/> Why?"}
    assert parsed(copilot, payload, Settings()).prompt == "Why?"
    assert json.loads(copilot.render(payload, Answer("Text"), Settings())) == {
        "modifiedTransformedPrompt": "<now/> Why?\n\nText"
    }
    assert copilot.render(payload, Answer(""), Settings()) == ""
