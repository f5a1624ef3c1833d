"""Each host's payloads after a tool and at a subagent's start. Those of Cursor follow its documentation."""

import json

import pytest

from hosts.registry import HOSTS
from plugin_core.events import Act, Answer, CommandFailed, FileRead, Searched, SubagentStart, ToolUse
from plugin_core.settings import Settings

MAKE = {"command": "make"}
READ, FAILED, STARTED = [("FileRead", "a.py")], [("CommandFailed", "make", "no rule")], [("SubagentStart",)]
SEARCHED = [("Searched", "load rows")]
COMMON = {
    "claude-code": {"session_id": "main"},
    "codex": {"session_id": "main", "hook_event_name": "PostToolUse", "tool_name": "Bash"},
    "gemini": {"session_id": "main", "hook_event_name": "AfterTool"},
    "vscode": {"sessionId": "main"},
    "cursor": {"conversation_id": "main", "workspace_roots": ["/shop"]},
    "opencode": {"session": "main", "event": "tool"},
    "hermes": {"session_id": "main", "event": "tool", "platform": "cli", "hermes_home": "missing"},
}


def after(event, tool, given, **fields):
    return {"hook_event_name": event, "tool_name": tool, "tool_input": given, **fields}


def gemini_shell(content):
    return after("AfterTool", "run_shell_command", MAKE, tool_response={"llmContent": content})


def copilot_shell(code):
    result = {"textResultForLlm": f"no rule\n<shellId: 0 completed with exit code {code}>"}
    return {"toolName": "bash", "toolArgs": MAKE, "toolResult": result}


CASES = [
    ("claude-code", after("PostToolUse", "Read", {"file_path": "a.py"}), READ),
    ("claude-code", after("PostToolUse", "Grep", {"pattern": "load rows"}), SEARCHED),
    ("codex", {"tool_input": {"command": "cd src && rg -n -i 'load rows' ."}, "tool_response": "a.py:1:"}, SEARCHED),
    ("codex", {"tool_input": {"command": "make | grep rows"}, "tool_response": "rows", "tool_use_id": "ok"}, []),
    ("vscode", {"toolName": "grep", "toolArgs": {"pattern": "load rows"}, "toolResult": {}}, SEARCHED),
    ("claude-code", after("PostToolUseFailure", "Read", {"file_path": "a.py"}, error="File does not exist."), []),
    ("claude-code", after("PostToolUseFailure", "Bash", MAKE, error="Exit code 2\nno rule"), FAILED),
    ("claude-code", after("PostToolUseFailure", "Bash", MAKE, error="Exit code 130", is_interrupt=True), []),
    ("claude-code", after("PostToolUseFailure", "Bash", MAKE, error="The user refused."), []),
    ("claude-code", {"hook_event_name": "SubagentStart", "agent_id": "helper"}, STARTED),
    ("claude-code", {"hook_event_name": "UserPromptSubmit", "prompt": "Look.", "agent_id": "helper"}, []),
    ("codex", {"tool_input": {"command": "cat a.py"}, "tool_response": "raise Error: x", "tool_use_id": "ok"}, READ),
    ("codex", {"tool_input": MAKE, "tool_response": "no rule", "tool_use_id": "bad"}, FAILED),
    ("codex", {"tool_input": MAKE, "tool_response": "Error: none", "tool_use_id": "ok"}, []),
    ("codex", {"tool_input": MAKE, "tool_response": "no rule", "tool_use_id": "bad", "transcript_path": None}, []),
    ("codex", {"hook_event_name": "SubagentStart", "agent_id": "helper"}, STARTED),
    ("codex", {"hook_event_name": "UserPromptSubmit", "prompt": "Look.", "agent_id": "helper"}, []),
    ("gemini", after("AfterTool", "read_file", {"file_path": "a.py"}), READ),
    ("gemini", after("AfterTool", "read_file", {"file_path": "a.py"}, tool_response={"error": {"type": "gone"}}), []),
    ("gemini", gemini_shell("Output: no rule\nExit Code: 2\nProcess Group PGID: 7"), FAILED),
    ("gemini", gemini_shell("Output: Error: none\nProcess Group PGID: 7"), []),
    ("vscode", {"toolName": "view", "toolArgs": '{"path": "a.py"}', "toolResult": {}}, READ),
    ("vscode", copilot_shell(2), FAILED),
    ("vscode", copilot_shell(0), []),
    ("vscode", {"toolName": "create", "toolArgs": {"path": "a.py"}, "toolResult": {}}, []),
    ("vscode", {"sessionId": "helper", "parentAgentId": "main", "transformedPrompt": "Look."}, STARTED),
    ("cursor", after("postToolUse", "Read", {"file_path": "a.py"}), READ),
    ("cursor", after("postToolUseFailure", "Shell", MAKE, error_message="no rule"), FAILED),
    ("cursor", after("postToolUseFailure", "Shell", MAKE, error_message="No", failure_type="permission_denied"), []),
    ("opencode", {"path": "a.py"}, READ),
    ("opencode", MAKE | {"output": "no rule"}, FAILED),
    ("opencode", {"event": "start", "subagent": "helper"}, STARTED),
    ("hermes", {"path": "a.py"}, READ),
    ("hermes", MAKE | {"output": "no rule"}, FAILED),
    ("hermes", {"event": "subagent", "subagent": "helper"}, STARTED),
    ("hermes", {"event": "subagent", "subagent": "helper", "platform": "telegram", "user_id": "stranger"}, []),
    ("hermes", {"path": "a.py", "platform": "cron"}, []),
]


def summed_up(event):
    match event:
        case FileRead():
            return "FileRead", event.path
        case Searched():
            return "Searched", event.pattern
        case CommandFailed():
            return "CommandFailed", event.command, event.output.strip()
    return (type(event).__name__,)


@pytest.mark.parametrize(("host", "fields", "expected"), CASES)
def test_a_payload_gives_its_events_and_the_answer_decides_nothing(host, fields, expected, home):
    rows = ({"payload": {"item": {"id": id, "exit_code": code}}} for id, code in (("bad", 2), ("ok", 0)))
    (rollout := home / "rollout.jsonl").write_text("".join(json.dumps(row, separators=",:") + "\n" for row in rows))
    payload = COMMON[host] | ({"transcript_path": str(rollout)} if host == "codex" else {}) | fields
    events = [event for event in HOSTS[host].parse(payload, Settings()) if not isinstance(event, Act)]
    if host == "cursor":  # Its hooks are also the only way to capture how a command ended.
        events = [event for event in events if isinstance(event, ToolUse)]

    assert list(map(summed_up, events)) == expected
    for event in events:
        assert (event.session.id, event.session.subagent) == ("main", "helper" * isinstance(event, SubagentStart))
        output = HOSTS[host].render(payload, Answer("Text", "Notice"), Settings())
        assert "Text" in output
        assert not any(word in output.lower() for word in ("decision", "permission", "updated", "continue"))
