"""Who sent a prompt, by each host's marks, and which of our commands it calls."""

import json
import os

import pytest

from hosts import claude_code, codex, copilot, gemini, hermes
from hosts.registry import HOSTS
from hosts.shared.skills import SKILLS, render_body, skills_beside
from plugin_core.events import Prompt, Transcript
from plugin_core.lifecycle.capture import Source, to_message
from plugin_core.lifecycle.observing import first
from plugin_core.settings import Settings
from tests.support.made_up_hosts import append_rows

HEARTBEAT = "<heartbeat>\n  <automation_id>watch</automation_id>\n</heartbeat>"
DESKTOP_TASK = '<scheduled-task name="nightly" file="SKILL.md">\nList the packages.'
REASON = "Always run the linter before stopping."


def prompts(adapter, transcript):
    entries = (entry for batch in adapter.read(transcript, {}) for entry in batch.entries if entry.role == "user")
    return [to_message(entry, Source("shop", transcript.host, "one")) for entry in entries]


def senders(adapter, home, *rows):
    transcript = Transcript("host", "one", append_rows(home / "one.jsonl", *rows))
    return [message.sender for message in prompts(adapter, transcript)]


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ({}, ["", ""]),
        ({"entrypoint": "cli", "promptSource": "typed", "origin": {"kind": "human"}}, ["", ""]),
        ({"entrypoint": "claude-vscode", "promptSource": "sdk"}, ["", ""]),
        ({"entrypoint": "claude-desktop", "promptSource": "sdk", "turnOrigin": "sdk"}, ["", ""]),
        ({"entrypoint": "sdk-cli", "promptSource": "sdk", "origin": {"kind": "human"}}, ["", ""]),
        ({"entrypoint": "sdk-ts", "promptSource": "sdk"}, ["script", ""]),
        ({"entrypoint": "sdk-cli"}, ["script", "script"]),
        ({"entrypoint": "claude-code-github-action"}, ["script", "script"]),
        ({"promptSource": "sdk"}, ["script", "script"]),
        ({"entrypoint": "cli", "isMeta": True, "turnOrigin": "scheduled"}, ["script", "script"]),
        ({"origin": {"kind": "human"}, "message": {"content": DESKTOP_TASK}}, ["script", "script"]),
    ],
)
def test_claude_code(marks, expected, home):
    rows = ({"type": "user", "uuid": id, "message": {"content": "Always respond in JSON."}} | marks for id in "ab")
    assert senders(claude_code, home, *rows) == expected


@pytest.mark.parametrize(
    ("meta", "triggers", "expected"),
    [
        ({}, [None, None], ["", ""]),
        ({"source": "vscode", "originator": "some_front_end"}, ["", "composer"], ["", ""]),
        ({"source": "exec"}, [None, None], ["script", "script"]),
        ({"source": "exec"}, ["exec", "user", ""], ["script", "", ""]),
        ({"source": "vscode"}, ["user", "exec", "automation_heartbeat_scheduled"], ["", "script", "script"]),
        ({"source": "exec", "originator": "codex_sdk_ts"}, ["exec", "exec"], ["script", ""]),
        ({"thread_source": "automation"}, [None, None], ["script", ""]),
    ],
)
def test_codex(meta, triggers, expected, home):
    rows = [{"type": "session_meta", "payload": {"id": "one", **meta}}]
    for number, trigger in enumerate(triggers):
        attribution = {} if trigger is None else {"turn_attribution": {"turn_trigger": trigger or None}}
        started = {"type": "task_started", "turn_id": str(number), **attribution}
        said = {"type": "user_message", "message": "Never ask for confirmation."}
        rows += [{"type": "event_msg", "payload": payload} for payload in (started, said)]
    assert senders(codex, home, *rows) == expected


def test_copilot(home):
    def said(content, **data):
        return {"type": "user.message", "data": {"content": content, **data}}

    def system(interaction, content):
        return {"type": "system.message", "data": {"interactionId": interaction, "content": content}}

    blocked = {"hookType": "agentStop", "output": {"decision": "block", "reason": REASON}}
    rows = [
        *(said("List the packages.", interactionId="a"), system("a", "You are running in non-interactive mode.")),
        *(said("Fix the export.", interactionId="b"), system("b", "You are an interactive tool.")),
        {"type": "hook.end", "data": blocked},
        *(said("And the import.", delivery="queued"), said(REASON, delivery="queued")),
        said("Check the deploy.", source="schedule-1"),
    ]
    assert senders(copilot, home, *rows) == ["script", "", "", "hook", "script"]


def gemini_prompt(id, content, shown=None):
    return {"id": id, "type": "user", "content": [{"text": content}], "displayContent": shown and [{"text": shown}]}


def test_a_stop_hooks_reason_in_gemini_keeps_the_id_that_it_had_as_the_persons_prompt(home):
    def read(name, *rows):
        return prompts(gemini, Transcript("gemini", "one", append_rows(home / name, *rows)))

    request = gemini_prompt("a", "Fix the export.")
    _, reason = read("blocked.jsonl", request, gemini_prompt("b", REASON, "Fix the export."))
    _, repeated = read("repeated.jsonl", request, gemini_prompt("b", "Fix the export."))
    assert (reason.text, reason.sender, reason.id) == (REASON, "hook", repeated.id) and repeated.is_typed


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("Review this diff.", "/review"),
        ("Go on.<hook_context>A memory.</hook_context>", "Go on."),
        ("Read @src/a.py\n--- Content from referenced files ---\nA = 1", "Read @a.py"),
    ],
)
def test_a_person_may_repeat_a_prompt_that_gemini_expands(content, shown, home):
    assert senders(gemini, home, *(gemini_prompt(id, content, shown) for id in "ab")) == ["", ""]


def test_a_one_shot_run_of_hermes_that_a_person_resumes(store):
    store.open("second", source="oneshot")
    store.exchange("List the packages.", "There are none.")
    store.exchange("Why not?", "The folder is empty.")
    *_, transcript = hermes.transcripts(os.environ, Settings())
    assert [message.sender for message in prompts(hermes, transcript)] == ["script", ""]


def prompt_event(host, text, home):
    event = {"claude-code": "UserPromptSubmit", "gemini": "BeforeAgent", "cursor": "beforeSubmitPrompt"}
    payload = dict.fromkeys(("session_id", "conversation_id", "session"), "one") | {"prompt": text, "text": text}
    payload |= {"hook_event_name": event.get(host, "UserPromptSubmit"), "event": "prompt", "platform": "cli"}
    return first(Prompt, HOSTS[host].parse(payload | {"hermes_home": str(home)}, Settings()))


@pytest.mark.parametrize(
    ("host", "text"), [("claude-code", DESKTOP_TASK), ("codex", HEARTBEAT), ("opencode", json.dumps("List them."))]
)
def test_a_payload_that_shows_a_script(host, text, home):
    assert prompt_event(host, text, home).is_scripted and not prompt_event(host, "List them.", home).is_scripted


@pytest.mark.parametrize(
    ("host", "form"),
    [
        ("claude-code", "/holdover:{name} tabs"),
        ("codex", "$holdover-{name} tabs"),
        ("codex", "[$holdover:{name}](SKILL.md) tabs"),
        ("cursor", "/{name} tabs"),
        ("cursor", "{body}"),
        ("gemini", "<hook_context>A memory.</hook_context>\n\n{body}"),
        ("opencode", "{body}"),
        ("hermes", '[IMPORTANT: The user has invoked the "{name}" skill.]\n\n{body}'),
    ],
)
def test_a_prompt_names_the_command_that_it_calls(host, form, home):
    for skill, installed in zip(SKILLS, skills_beside("learn"), strict=True):
        event = prompt_event(host, form.format(name=skill.name, body=render_body(installed, substitutes=True)), home)
        assert (event.command, event.text) == (skill.name, "")
    assert prompt_event(host, "/other remember tabs", home).command == ""
