"""What cannot be read in a JSON Lines transcript is a recorded fault, in every host that keeps one."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass

import pytest
import zstandard

from holdover.sweep import sweep
from plugin_core.util import jsonl
from tests.support.in_process import InProcess


@dataclass(frozen=True)
class Format:
    host: str
    path: str
    opening: list[dict]
    prompt: Callable[[str], dict]

    def begin(self, home):
        path = home / self.path
        path.parent.mkdir(parents=True)
        path.write_bytes(b"".join(map(line, self.opening)))
        return path

    def says(self, text):
        return line(self.prompt(text))


CLAUDE_CODE = Format(
    "claude-code",
    ".claude/projects/shop/one.jsonl",
    [],
    lambda text: {"type": "user", "uuid": text, "message": {"content": text}},
)
CODEX = Format(
    "codex",
    ".codex/sessions/rollout-one.jsonl",
    [{"type": "session_meta", "payload": {"id": "one", "cwd": "/shop"}}],
    lambda text: {"type": "event_msg", "payload": {"type": "user_message", "message": text}},
)
CURSOR = Format(
    "cursor",
    ".cursor/projects/shop/agent-transcripts/one/one.jsonl",
    [],
    lambda text: {"role": "user", "message": {"content": text}},
)
GEMINI = Format(
    "gemini",
    ".gemini/tmp/shop/chats/session-one.jsonl",
    [{"sessionId": "one", "kind": "main"}],
    lambda text: {"type": "user", "id": text, "content": text},
)
ANTIGRAVITY = Format(
    "antigravity",
    ".gemini/antigravity/brain/one/.system_generated/logs/transcript_full.jsonl",
    [],
    lambda text: {"type": "USER_INPUT", "source": "USER_EXPLICIT", "content": text},
)
COPILOT = Format(
    "vscode",
    ".copilot/session-state/one/events.jsonl",
    [{"type": "session.start"}],
    lambda text: {"type": "user.message", "id": text, "data": {"content": text}},
)
each_format = pytest.mark.parametrize(
    "format", [CLAUDE_CODE, CODEX, CURSOR, GEMINI, ANTIGRAVITY, COPILOT], ids=lambda format: format.host
)


@pytest.fixture
def memory(home):
    return InProcess(home)


def line(row):
    return json.dumps(row).encode() + b"\n"


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def capture(memory, format):
    assert sweep(memory.store, memory.settings, os.environ, [format.host], iter).problems == []


@each_format
@pytest.mark.parametrize("damage", [b'{"type": "us\n', line({"long": "x" * 3000})], ids=["not JSON", "too long"])
def test_a_damaged_line_is_named_once_and_the_others_are_captured(format, damage, memory, home, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 1000)
    path = format.begin(home)
    append(path, format.says("Before.") + damage + format.says("After."))
    capture(memory, format)
    capture(memory, format)
    assert memory.texts() == ["Before.", "After."]
    [fault] = memory.store.state.faults()
    assert "damaged lines" in fault.detail and str(path) in fault.detail and fault.count == 1


@each_format
def test_damage_before_the_first_message_is_not_forgotten_when_one_comes(format, memory, home, monkeypatch):
    monkeypatch.setattr(jsonl, "_SEGMENT_BYTES", 1)
    append(format.begin(home), b"\0\0\0\n" + format.says("After."))
    capture(memory, format)
    assert memory.texts() == ["After."]
    [fault] = memory.faults()
    assert "damaged lines" in fault


@each_format
def test_a_blank_line_and_one_that_is_still_being_written_are_no_fault(format, memory, home):
    path, last = format.begin(home), format.says("Second.")
    append(path, format.says("First.") + b"\r\n" + last[:20])
    capture(memory, format)
    assert (memory.texts(), memory.faults()) == (["First."], [])
    append(path, last[20:])
    capture(memory, format)
    assert (memory.texts(), memory.faults()) == (["First.", "Second."], [])


@each_format
def test_rows_of_an_unknown_format_are_a_fault_and_an_opening_alone_is_not(format, memory, home):
    path = format.begin(home)
    capture(memory, format)
    assert memory.faults() == [], "a session in which nothing was said"
    append(path, line({"type": "turn", "speaker": "person", "words": "Hello."}))
    capture(memory, format)
    [fault] = memory.faults()
    assert str(path) in fault and "format may have changed" in fault


@each_format
def test_a_transcript_that_cannot_be_opened_is_named(format, memory, home):
    path = format.begin(home)
    path.unlink()
    path.mkdir()
    [problem] = sweep(memory.store, memory.settings, os.environ, [format.host], iter).problems
    assert str(path) in problem


def test_a_compressed_rollouts_last_line_will_never_be_finished(memory, home):
    plain = CODEX.begin(home)
    content = plain.read_bytes() + CODEX.says("Whole.") + CODEX.says("Cut short.")[:20]
    plain.unlink()
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(content))
    capture(memory, CODEX)
    assert memory.texts() == ["Whole."]
    [fault] = memory.faults()
    assert "damaged lines" in fault and f"{plain}.zst" in fault


def test_doctor_names_the_file_after_a_hook(holdover, home):
    path = CLAUDE_CODE.begin(home)
    append(path, b"oops\n" + CLAUDE_CODE.says("Kept."))
    holdover.hook("claude-code", {"hook_event_name": "Stop", "session_id": "one", "transcript_path": str(path)})
    report = holdover.json("doctor", check=False)
    [fault] = report["faults"]
    assert str(path) in fault["detail"]
    [host] = [check for check in report["checks"] if check["subject"] == "claude-code"]
    assert "Last capture: 2" in host["detail"]
