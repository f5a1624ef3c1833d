"""Each host's payloads and answers for rules' checks. Those of Cursor follow its documentation."""

import json
from dataclasses import replace

import pytest

from hosts.copilot.tool_calls import outcome_of_command
from hosts.registry import HOSTS
from hosts.shared.acts import edits_in_patch, is_our_reason
from plugin_core.envelope import ASK_TO_SAVE as OURS
from plugin_core.events import Act, Answer, Edit, Finish, Run, Session
from plugin_core.settings import Settings

COMMON = {
    "claude-code": {"session_id": "main", "hook_event_name": "PreToolUse"},
    "codex": {"session_id": "main", "hook_event_name": "PreToolUse"},
    "gemini": {"session_id": "main", "hook_event_name": "BeforeTool"},
    "vscode": {"sessionId": "main"},
    "cursor": {"conversation_id": "main", "workspace_roots": ["/shop"], "hook_event_name": "postToolUse"},
    "opencode": {"session": "main", "event": "before"},
    "hermes": {"session_id": "main", "event": "before_tool", "platform": "cli", "hermes_home": "x", "can_remind": True},
}
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n kept\n-old\n+new\n*** End Patch"
MAKE, ANY = {"command": "make"}, Session("", "", "")
RUN, EDIT = Run(ANY, "make"), Edit(ANY, "a.py", "new")
TO_STOP, TO_REMIND = {"can_remind": False}, {"can_stop": False}


def call(tool, given, **fields):
    return {"tool_name": tool, "tool_input": given, **fields}


def from_shim(tool, given, **fields):
    return {"tool_name": tool, "input": given, **fields}


def from_copilot(tool, given):
    return {"toolName": tool, "toolArgs": given}


ACTS = [
    ("claude-code", call("Bash", MAKE), RUN),
    ("claude-code", call("Edit", {"file_path": "a.py", "old_string": "old", "new_string": "new"}), EDIT),
    ("claude-code", call("MultiEdit", {"file_path": "a.py", "edits": [{"new_string": "new"}]}), EDIT),
    ("claude-code", call("NotebookEdit", {"notebook_path": "a.py", "new_source": "new"}), EDIT),
    ("codex", call("Bash", MAKE), RUN),
    ("codex", call("apply_patch", {"command": PATCH}), EDIT),
    ("codex", call("Bash", {"command": f"apply_patch <<P\n{PATCH}\nP\nmake"}), Run(ANY, "apply_patch <<P\n\nP\nmake")),
    ("gemini", call("run_shell_command", MAKE), replace(RUN, **TO_STOP)),
    ("gemini", call("run_shell_command", MAKE, hook_event_name="AfterTool"), replace(RUN, **TO_REMIND)),
    ("gemini", call("replace", {"file_path": "a.py", "new_string": "new"}), replace(EDIT, **TO_STOP)),
    ("vscode", from_copilot("bash", json.dumps(MAKE)), RUN),
    ("vscode", from_copilot("edit", {"path": "a.py", "old_str": "old", "new_str": "new"}), EDIT),
    ("vscode", from_copilot("apply_patch", PATCH), EDIT),
    ("vscode", from_copilot("apply_patch", {"input": PATCH}), EDIT),
    ("vscode", from_copilot("str_replace_editor", {"command": "create", "path": "a.py", "file_text": "new"}), EDIT),
    ("vscode", from_copilot("str_replace_editor", {"command": "view", "path": "a.py"}), None),
    ("cursor", call("Shell", MAKE, tool_output='{"exitCode": 0}'), replace(RUN, **TO_REMIND)),
    ("cursor", call("Shell", MAKE, hook_event_name="postToolUseFailure"), None),
    ("cursor", call("Write", {"file_path": "a.py", "content": "new"}), replace(EDIT, **TO_REMIND)),
    ("cursor", call("Shell", MAKE, hook_event_name="preToolUse"), None),
    ("opencode", from_shim("shell", MAKE), RUN),
    ("opencode", from_shim("edit", {"filePath": "a.py", "oldString": "old", "newString": "new"}), EDIT),
    ("opencode", from_shim("patch", {"patchText": PATCH}), EDIT),
    ("hermes", from_shim("terminal", MAKE), RUN),
    ("hermes", from_shim("terminal", MAKE, can_remind=False), replace(RUN, **TO_STOP)),
    ("hermes", from_shim("terminal", MAKE, platform="cron"), None),
    ("hermes", from_shim("patch", {"path": "a.py", "old_string": "old", "new_string": "new"}), EDIT),
    ("hermes", from_shim("patch", {"mode": "patch", "patch": PATCH}), EDIT),
]
COPILOT_STOP = {"transcriptPath": "/copilot/session-state/main/events.jsonl", "stopReason": "end_turn"}
CURSOR_STOP = {"hook_event_name": "stop", "status": "completed", "loop_count": 0}
AGAIN = {"stop_hook_active": True}
# The end of a turn that can be sent back, and the changes after which it cannot.
ENDS = [
    ("claude-code", {"hook_event_name": "Stop"}, [AGAIN, {"agent_id": "helper"}]),
    ("codex", {"hook_event_name": "Stop"}, [AGAIN, {"agent_id": "helper"}, {"hook_event_name": "SessionEnd"}]),
    ("gemini", {"hook_event_name": "AfterAgent"}, [AGAIN, {"hook_event_name": "SessionEnd"}]),
    ("vscode", COPILOT_STOP, [AGAIN, {"sessionId": "helper"}]),
    ("cursor", CURSOR_STOP, [{"loop_count": 1}, {"status": "aborted"}]),
]


def events_of(host, fields):
    return HOSTS[host].parse(COMMON[host] | fields, Settings())


def output_of(host, fields, answer):
    return json.loads(HOSTS[host].render(COMMON[host] | fields, answer, Settings()))


@pytest.mark.parametrize(("host", "fields", "expected"), ACTS)
def test_a_call_gives_its_act_and_a_reminder_decides_nothing(host, fields, expected):
    acts = [replace(event, session=ANY) for event in events_of(host, fields) if isinstance(event, Act)]
    assert acts == ([expected] if expected else [])
    output = json.dumps(output_of(host, fields, Answer("Mind"))).lower()
    assert "mind" in output and not any(word in output for word in ("decision", "permission", "stops", "followup"))


def test_a_denial_has_each_hosts_form():
    denial, why = {"permissionDecision": "deny", "permissionDecisionReason": "Why"}, Answer("Why", stops=True)
    for host in ("claude-code", "codex"):
        assert output_of(host, {}, why) == {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}}
    assert output_of("vscode", from_copilot("bash", MAKE), why) == denial
    assert output_of("gemini", {}, why) == {"decision": "block", "reason": "Why"}
    assert output_of("opencode", {}, why)["stops"] is output_of("hermes", {}, why)["stops"] is True


@pytest.mark.parametrize(("host", "end", "changes"), ENDS)
def test_only_the_first_end_of_the_main_agents_turn_can_be_sent_back(host, end, changes):
    finishes = [sum(isinstance(each, Finish) for each in events_of(host, end | change)) for change in ({}, *changes)]
    assert finishes == [1] + [0] * len(changes)
    expected = {"followup_message": "Why"} if host == "cursor" else {"decision": "block", "reason": "Why"}
    assert output_of(host, end, Answer("Why", stops=True)) == expected


@pytest.mark.parametrize(
    ("host", "fields"),
    [
        ("gemini", {"hook_event_name": "BeforeAgent"}),
        ("vscode", {"transformedPrompt": "Anything"}),
        ("cursor", {"hook_event_name": "beforeSubmitPrompt"}),
    ],
)
def test_our_reason_is_no_prompt_unless_a_person_quotes_it(host, fields):
    assert events_of(host, fields | {"prompt": OURS}) == []
    assert events_of(host, fields | {"prompt": f"What is this?\n{OURS}"})
    assert not is_our_reason("")


def test_a_patch_edits_each_file_that_it_names():
    patch = (
        "*** Begin Patch\r\n*** Add File: new file.py\r\n+one\n+*** Add File: quoted.py\n*** Delete File: gone.py\n"
        "*** Update File: old.py\n*** Move to: moved.py\n@@\n+two\n*** Move File: a.py -> b.py\n*** End Patch"
    )
    assert {edit.path: edit.text for edit in edits_in_patch(ANY, patch)} == {
        "new file.py": "one\n*** Add File: quoted.py",
        "moved.py": "two",
        **dict.fromkeys(("gone.py", "old.py", "a.py", "b.py"), ""),
    }


def test_a_reminder_does_not_hide_the_exit_code_in_copilots_result():
    result = f"no rule\n<shellId: 0 completed with exit code 2>\nAdditional context from preToolUse hook:\n{OURS}"
    assert outcome_of_command(result) == (2, "no rule\n")
