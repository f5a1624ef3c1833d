"""Claude Code's adapter, on payloads and transcripts recorded from release 2.1.358."""

import json
import shutil
from pathlib import Path

import pytest

from hosts import claude_code
from plugin_core import envelope
from plugin_core.errors import HoldoverError
from plugin_core.events import Transcript
from plugin_core.settings import Settings
from tests.support.conversation import Conversation
from tests.support.parsing import Moment, parsed

FIXTURES = Path(__file__).parent / "fixtures" / "claude_code"
HOOKS = json.loads((FIXTURES / "hooks.json").read_text())
MOMENTS = {
    "SessionStart.startup": Moment.START,
    "PreToolUse.Bash": Moment.RUN,
    "SessionStart.resume": Moment.START,
    "SessionStart.clear": Moment.START,
    "SessionStart.fork": Moment.FORK,
    "SessionStart.compact": Moment.COMPACTED,
    "UserPromptSubmit": Moment.PROMPT,
    "UserPromptSubmit.skill": Moment.PROMPT,
    "SubagentStart": Moment.SUBAGENT_START,
    "PreCompact.auto": Moment.COMPACTING,
    "PreCompact.manual": Moment.COMPACTING,
    **{name: Moment.IDLE for name in HOOKS if name.startswith(("PostCompact", "Stop", "SessionEnd", "Notification"))},
}
INTERACTIVE = [
    ("user", "We use PostgreSQL 16 in this project."),
    ("assistant", "REPLY-2"),
    ("user", 'Save that. @@CALL mcp__mem__save {"text": "db is postgres"}'),
    ("assistant", "REPLY-4"),
    ("command", "echo hi"),
    ("assistant", "REPLY-6"),
    ("user", 'Check. @@CALL Bash {"command": "echo hi"}'),
    ("command", "echo hi"),
    ("assistant", "REPLY-8"),
    (
        "user",
        'Delegate. @@CALL Agent {"description":"look","prompt":"Find the db name","subagent_type":"general-purpose"}',
    ),
    ("assistant", "REPLY-10"),
    ("report", "REPLY-11"),
    ("assistant", "REPLY-12"),
    ("summary", "SUMMARY-13"),
    ("user", "What next?"),
    ("assistant", "REPLY-14"),
]


def batches(path, cursor=None):
    return list(claude_code.read(Transcript("claude-code", "session", path), cursor or {}))


def entries(path):
    return [entry for batch in batches(path) for entry in batch.entries]


def said(path):
    return [(entry.role, entry.text) for entry in entries(path)]


def send(core, name, transcript):
    return core.hook("claude-code", HOOKS[name] | {"transcript_path": str(transcript), "cwd": str(core.project)})


@pytest.mark.parametrize("name", HOOKS)
def test_each_payload_is_its_moment_and_finished_tasks_are_none(name):
    event = parsed(claude_code, HOOKS[name], Settings())
    assert (event and event.moment) == MOMENTS.get(name)


def test_our_own_command_is_not_searched_for():
    assert parsed(claude_code, HOOKS["UserPromptSubmit.skill"], Settings()).prompt == ""


def test_an_unknown_source_is_a_start_and_a_missing_session_is_an_error():
    assert parsed(claude_code, HOOKS["SessionStart.startup"] | {"source": "new"}, Settings()).moment is Moment.START
    with pytest.raises(HoldoverError, match="session_id"):
        parsed(claude_code, HOOKS["Stop"] | {"session_id": None}, Settings())


def test_the_answer_has_the_one_shape_that_reaches_the_model_even_before_there_is_a_transcript(core, home):
    core.note("Prices are in cents.", pinned=True)
    output = json.loads(send(core, "SessionStart.startup", home / "missing.jsonl"))
    assert list(output) == ["systemMessage", "hookSpecificOutput"]
    assert output["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert "cents" in output["hookSpecificOutput"]["additionalContext"]
    assert core.faults() == []


def test_only_starts_and_prompts_print_anything(core):
    """Output from Stop would force another turn, and output around compaction is echoed to the model."""
    core.note("Prices are in cents.", pinned=True)
    others = [name for name in HOOKS if not name.startswith(("SessionStart", "SubagentStart", "UserPromptSubmit"))]
    assert {send(core, name, FIXTURES / "interactive.jsonl") for name in others} == {""}


def test_a_transcript_gives_what_was_typed_answered_and_run_and_none_of_the_noise():
    assert said(FIXTURES / "interactive.jsonl") == INTERACTIVE
    assert said(FIXTURES / "headless.jsonl") == [
        ("user", "a"),
        ("assistant", "REPLY-1"),
        ("user", "b"),
        ("assistant", "REPLY-2"),
        ("summary", "SUMMARY-3"),
    ]


def test_the_tags_are_enough_where_rows_name_no_origin(home):
    rows = map(json.loads, (FIXTURES / "interactive.jsonl").read_text().splitlines())
    newer = ("origin", "turnOrigin", "turnPromptId", "promptSource")
    older = [{name: value for name, value in row.items() if name not in newer} for row in rows]
    (home / "older.jsonl").write_text("".join(json.dumps(row) + "\n" for row in older))
    assert said(home / "older.jsonl") == INTERACTIVE


def test_reading_a_row_at_a_time_gives_the_same_entries(home):
    path, cursor, read = home / "growing.jsonl", {}, []
    for line in (FIXTURES / "interactive.jsonl").read_bytes().splitlines(keepends=True):
        with path.open("ab") as file:
            file.write(line)
        [batch] = batches(path, cursor)
        read += batch.entries
        cursor = json.loads(json.dumps(batch.cursor))
    assert read == entries(FIXTURES / "interactive.jsonl")
    assert batches(path, cursor) == []


def test_a_reply_and_a_summary_from_hooks_are_the_transcripts_own(core, home):
    path = home / "late.jsonl"
    for name in ("Stop", "PostCompact.manual"):
        send(core, name, path)
    assert core.texts() == ["REPLY-2", "SUMMARY-13"]
    shutil.copy(FIXTURES / "interactive.jsonl", path)
    send(core, "SessionEnd.clear", path)
    assert sorted(core.texts()) == sorted(text for _, text in INTERACTIVE)


def test_a_sweep_passes_over_subagents_and_follows_the_config_folder(core, home):
    folder = home / "elsewhere" / "projects" / "-home-user-project"
    (folder / "main" / "subagents").mkdir(parents=True)
    shutil.copy(FIXTURES / "headless.jsonl", folder / "main.jsonl")
    for name in ("main/subagents/agent-a.jsonl", "agent-b.jsonl", "only-sidechain.jsonl"):
        shutil.copy(FIXTURES / "subagent.jsonl", folder / name)
    core.env["CLAUDE_CONFIG_DIR"] = str(home / "elsewhere")
    core.sweep()
    assert {(each["session"], each["project"]) for each in core.messages()} == {("main", "/home/user/project")}
    assert core.faults() == []


def test_the_answer_to_our_own_command_is_not_stored_even_unflushed(core, chat):
    chat.user("<command-message>x</command-message><command-name>/holdover:recall</command-name>").stop("Old news.")
    chat.assistant("Old news.")
    chat.user("<command-message>x</command-message><command-name>/review</command-name><command-args>7</command-args>")
    chat.stop()
    assert core.texts() == ["/review 7"]


def test_the_hosts_own_additions_are_dropped_and_a_queued_prompt_is_kept(chat):
    blocks = [{"type": "image"}, {"type": "text", "text": "<ide_selection>code</ide_selection>Explain."}]
    chat.user(blocks).write(type="assistant", message={"content": [{"type": "thinking", "thinking": "Hm."}]})
    chat.write(type="attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "Briefly."})
    chat.write(type="assistant", message={"model": "<synthetic>", "content": "API Error"})
    chat.user("[Request interrupted by user]")
    assert said(chat.transcript) == [("user", "Explain."), ("user", "Briefly.")]


def test_tools_count_by_how_they_ended(chat):
    chat.user("Go.").shell("make").shell("make lint", 2).tool("Bash", {"command": "rm x"}, "Denied.", failed=True)
    chat.tool("Bash", {"command": "serve"}, backgroundTaskId="b1")
    chat.tool("Edit", {"file_path": "a.py"}).tool("Edit", {"file_path": "b.py"}, "No match.", failed=True)
    chat.tool("TaskCreate", {"subject": "One"}, task={"id": "1"}).tool("TaskCreate", {"subject": "Two"}, task={"id": 2})
    chat.tool("TaskUpdate", {"taskId": "1", "status": "completed"})
    assert [(entry.role, entry.text, entry.exit_code) for entry in entries(chat.transcript)[1:]] == [
        ("command", "make", 0),
        ("command", "make lint", 2),
        ("command", "serve", None),
        ("edit", "a.py", None),
        *(("plan", steps, None) for steps in ("One", "One\nTwo", "Two")),
    ]


def test_only_injections_since_the_last_compaction_are_still_in_the_context(chat):
    def inject(id):
        content = [envelope.wrap(f"[{id} · fact] Text")]
        chat.write(type="attachment", attachment={"type": "hook_additional_context", "content": content})

    inject("naaaaaaaaaaaa")
    chat.write(type="system", subtype="compact_boundary")
    inject("nbbbbbbbbbbbb")
    [batch] = batches(chat.transcript)
    assert [envelope.ids_in(text) for text in batch.injected] == [["nbbbbbbbbbbbb"]]


@pytest.mark.parametrize("odd", [None, 7, [7], {"content": [7, {"type": "text", "text": 7}]}])
def test_a_field_of_another_type_costs_no_other_row(odd, chat):
    for kind in ("user", "assistant", "attachment"):
        chat.write(type=kind, **dict.fromkeys(("message", "attachment", "origin", "cwd", "timestamp", "uuid"), odd))
    assert said(chat.user("Hello.").transcript) == [("user", "Hello.")]


def test_its_own_memory_is_copied_for_other_hosts_and_not_given_back(core, chat):
    folder = chat.user("Hello.").transcript.parent / "memory"
    folder.mkdir()
    files = {
        "MEMORY.md": "# Memory\n- [Tabs](tabs.md) - indentation\n",
        "tabs.md": "---\nname: tabs\nmetadata:\n  type: feedback\n---\nIndent with tabs.\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    assert [core.sweep().notes.total() for _ in range(2)] == [1, 0]
    [note] = core.notes()
    assert (note.text, note.kind, note.project) == ("Indent with tabs.", "preference", str(core.project))
    assert "tabs" not in Conversation(core).start()
    assert {path.name: path.read_text() for path in folder.iterdir()} == files
