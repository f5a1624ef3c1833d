"""Codex's adapter and installer, on payloads and rollouts recorded from 0.177.3 and 0.130.0."""

import json
import os
import tomllib
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
import zstandard

from hosts import codex
from installers import codex as installer
from plugin_core import envelope
from plugin_core.errors import HoldoverError
from plugin_core.events import Answer, Transcript
from plugin_core.redaction import redact
from plugin_core.settings import Settings
from plugin_core.store.withholding import with_held_text
from tests.installers.helpers import install, snapshot, uninstall
from tests.support.parsing import Moment, parsed

FIXTURES = Path(__file__).parent / "fixtures" / "codex"
HOOKS = json.loads((FIXTURES / "hooks.json").read_text())
THREAD = HOOKS["Stop"]["session_id"]
MAIN_DIALOGUE = ["We use", "REPLY-1", "Look it", "REPLY-3", "Run it.", "REPLY-5", "Delegat", "REPLY-9", "What ne"]


def recorded(name):
    return [json.loads(line) for line in (FIXTURES / f"{name}.jsonl").read_text().splitlines()]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def save(home, rows, folder=".codex/sessions/2026/12/25", compress=False):
    name = f"rollout-2026-12-25T05-20-31-{rows[0].get('payload', {}).get('id', THREAD)}.jsonl"
    path = home / folder / (f"{name}.zst" if compress else name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zstandard.compress(lines(rows)) if compress else lines(rows))
    return path


def batches(path, cursor=None):
    return list(codex.read(Transcript("codex", THREAD, path), json.loads(json.dumps(cursor or {}))))


def entries(path, *roles):
    return [entry for batch in batches(path) for entry in batch.entries if not roles or entry.role in roles]


def texts(path, *roles):
    return [entry.text for entry in entries(path, *roles)]


def said(turn, kind, text, id=""):
    item = {"type": kind, "id": id, "content": [{"type": "text", "text": text}]}
    return {"type": "event_msg", "payload": {"type": "item_completed", "turn_id": turn, "item": item}}


def sent(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def call_and_output(id, name, arguments, output):
    call = sent("function_call", call_id=id, name=name, arguments=json.dumps(arguments))
    return [call, sent("function_call_output", call_id=id, output=output)]


def injection(body):
    return sent("message", role="developer", content=[{"type": "input_text", "text": envelope.wrap(body)}])


def parse(name, **changes):
    return parsed(codex, HOOKS[name] | changes, Settings())


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        ("SessionStart.startup", Moment.START),
        ("SessionStart.resume", Moment.START),
        ("SessionStart.clear", Moment.START),
        ("SessionStart.fork", Moment.FORK),
        ("SessionStart.compact", Moment.COMPACTED),
        ("UserPromptSubmit", Moment.PROMPT),
        ("PreCompact.auto", Moment.COMPACTING),
        ("Stop", Moment.IDLE),
        ("SessionEnd.other", Moment.IDLE),
    ],
)
def test_each_moment(name, moment):
    event = parse(name)
    assert (event.moment, event.session, event.cwd) == (moment, HOOKS[name]["session_id"], "/home/user/project")
    assert event.transcript.path == Path(HOOKS[name]["transcript_path"])


@pytest.mark.parametrize(
    "name",
    [
        "SessionStart.builtin-memory-agent",
        "UserPromptSubmit.builtin-memory-agent",
        "UserPromptSubmit.subagent",
        "SubagentStop",
        "PostToolUse.Bash",
    ],
)
def test_what_is_none_of_our_business(name):
    assert parse(name) is None


def test_a_subagent_is_known_by_its_transcript_too():
    assert parse("UserPromptSubmit.subagent", agent_id=None) is None


def test_the_memory_agent_is_known_wherever_codex_home_is(home):
    (home / "work codex").mkdir()
    (home / "work codex/hooks.json").touch()
    assert parse("SessionStart.builtin-memory-agent", cwd=str(home / "work codex/memories")) is None
    assert parse("SessionStart.builtin-memory-agent", cwd=str(home / "photos/memories")).moment is Moment.START


@pytest.mark.parametrize(
    ("prompt", "ours"),
    [
        ("$remember tabs", True),
        ("[$recall](/a/SKILL.md) db", True),
        ("$holdover-onboard", True),
        ("$holdover:recall db", True),
        ("$recall-all x", False),
        ("echo $recall", False),
    ],
)
def test_our_skills_are_not_searched_for(prompt, ours):
    assert parse("UserPromptSubmit", prompt=prompt).prompt == ("" if ours else prompt)


def test_an_ephemeral_run_gets_recall_and_leaves_no_trace():
    assert parse("UserPromptSubmit", transcript_path=None).moment is Moment.PROMPT
    event = parse("Stop", transcript_path=None)
    assert not (event.transcript or event.entries or event.unflushed)


def test_the_output_has_no_key_that_codex_would_refuse():
    output = codex.render(HOOKS["UserPromptSubmit"], Answer("[looks like JSON"), Settings())
    wanted = {"hookEventName": "UserPromptSubmit", "additionalContext": "[looks like JSON"}
    assert json.loads(output) == {"hookSpecificOutput": wanted}
    assert codex.render(HOOKS["Stop"], Answer(""), Settings()) == ""


@pytest.mark.parametrize(("count", "length"), [(1, 5_800), (10, 560), (190, 28)])
def test_the_output_is_capped_in_bytes_and_every_envelope_closes(count, length):
    checkpoint = "\n".join(f"{number} {'記' * length}" for number in range(count))
    text = f"{envelope.wrap(checkpoint)}\n{envelope.wrap('[label] ' + '憶' * 1_800)}"
    output = json.loads(codex.render(HOOKS["UserPromptSubmit"], Answer(text), Settings()))
    given = output["hookSpecificOutput"]["additionalContext"]
    assert 8_000 < len(given.encode()) <= 10_000
    assert given.count("<holdover-memory>") == given.count("</holdover-memory>") == 2
    assert envelope.strip(given) == "" and "\n0 記" in given
    assert count > 10 or (f"\n{count - 1} 記" in given and "[label] 憶" in given), "long lines give way, not late ones"


def test_a_current_rollout(home):
    path = save(home, recorded("main"))
    assert [text[:7].strip() for text in texts(path, "user", "assistant")] == [*MAIN_DIALOGUE, "REPLY-1"]
    assert texts(path, "summary") == ["SUMMARY-10"]
    assert [(each.text, each.exit_code) for each in entries(path, "command")] == [("echo hi", 0)]
    assert entries(path)[0].turn == HOOKS["UserPromptSubmit"]["turn_id"]
    assert entries(path)[0].time == pytest.approx(1798176032.168, abs=1)
    assert batches(path)[0].cwd == "/home/user/project"
    for foreign in ("AGENTS.md", "environment_context", "<skill>", "CTX-", "MCP-RESULT", "$recall", "REPLY-6"):
        assert foreign not in " ".join(texts(path))


def test_a_rollout_of_0_130(home):
    assert [(each.role, each.text[:9]) for each in entries(save(home, recorded("0.130")))] == [
        *[("user", "We use Po"), ("assistant", "REPLY-1"), ("user", "Run it. @"), ("assistant", "REPLY-3")],
        *[("user", "Big. @@TO"), ("assistant", "REPLY-4"), ("summary", "SUMMARY-5")],
        *[("user", "What next"), ("assistant", "REPLY-6")],
    ]


@pytest.mark.parametrize(
    ("name", "commands", "files"),
    [
        ("tools", [("exit 3", 3), ("sleep 1; exit 4", 4), ("sleep 2", 0)], ["a.txt", "b.txt"]),
        ("tools-0.130", [("exit 3", 3), ("sleep 1; exit 4", None), ("sleep 2", 0)], ["a.txt", "b.txt"]),
        ("tools-code-mode", [("exit 3", 3)], ["a.txt"]),
    ],
)
def test_commands_patches_and_plans(name, commands, files, home):
    path = save(home, recorded(name))
    assert [(each.text, each.exit_code) for each in entries(path, "command")] == commands
    assert texts(path, "edit") == [f"/home/user/project/{file}" for file in files]
    assert texts(path, "plan") == ["Port the parser\nRun the tests"]


def test_a_plan_in_javascript(home):
    script = """await tools.update_plan({plan: [
        {status: 'completed', step: 'Read'}, {step: 'Don\\'t "rush"', status: "pending"},
        {step: `Ship`, status: `x`}]})"""
    rows = [recorded("main")[0], sent("custom_tool_call", name="exec", call_id="1", input=script)]
    assert texts(save(home, rows), "plan") == ['Don\'t "rush"\nShip']


def test_exit_codes_in_older_rollouts(home):
    rows = [
        recorded("0.130")[0],
        *call_and_output("1", "exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n"),
        *call_and_output("2", "write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\nExit code: 0"),
        *call_and_output("3", "shell", {"command": ["bash", "-lc", "ls"]}, '{"metadata": {"exit_code": 0}}'),
        *call_and_output("4", "shell_command", {"command": "false"}, "Exit code: 1\nWall time: 0 seconds\nOutput:\n"),
        *call_and_output("5", "exec_command", {"cmd": "rm -r build"}, "rejected by user"),
    ]
    found = [(each.text, each.exit_code) for each in entries(save(home, rows), "command")]
    assert found == [("make", None), ("make", 2), ("ls", 0), ("false", 1)]


def test_a_waiting_command_is_held_where_capture_redacts_it(home):
    call, _ = call_and_output("1", "exec_command", {"cmd": "DB_PASSWORD=Xk29fjq8Lm3z ./migrate"}, "")
    cursor = json.dumps(with_held_text(batches(save(home, [recorded("0.130")[0], call]))[-1].cursor, redact))
    assert "./migrate" in cursor and "Xk29fjq8Lm3z" not in cursor


def test_the_editors_context_is_not_the_prompt(home):
    prompt = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it."
    assert texts(save(home, [recorded("main")[0], said("t", "UserMessage", prompt)])) == ["Fix it."]
    assert parse("UserPromptSubmit", prompt=prompt).prompt == "Fix it."


@pytest.mark.parametrize("name", ["main", "0.130", "tools", "tools-0.130"])
def test_reading_as_it_is_written_equals_reading_it_whole(name, home):
    path = save(home, recorded(name))
    whole, content, cursor, gathered = entries(path), path.read_bytes(), {}, []
    for end in [*range(0, len(content), 331), len(content)]:
        path.write_bytes(content[:end])
        for batch in batches(path, cursor):
            assert batch.understood, "a rollout that has no prompt yet is no fault"
            cursor = batch.cursor
            gathered += batch.entries
    assert gathered == whole
    assert batches(path, cursor) == []


@pytest.mark.parametrize(
    "rows",
    [
        [{"kind": "hello"}],
        [recorded("main")[0], said("t", "HumanTurn", "Hello."), said("t", "RobotTurn", "Hi.")],
        [recorded("main")[0], sent("message", role="assistant", content=[{"text": "Hi."}])],
    ],
)
def test_an_unknown_format_is_not_understood(rows, home):
    assert [(batch.entries, batch.understood) for batch in batches(save(home, rows))] == [([], False)]


@pytest.mark.parametrize("odd", [None, 3, "text", [None], {"type": {}}])
def test_fields_of_the_wrong_type(odd, home):
    rows = [recorded("0.130")[0]]
    for row in recorded("tools") + recorded("tools-0.130"):
        body = row["payload"].get("item", row["payload"])
        rows += [{"type": row["type"], "payload": body | {key: odd}} for key in body] + [row | {"payload": odd}]
    assert texts(save(home, [*rows, said("t", "UserMessage", "Still read.")]))[-1] == "Still read."


def test_only_a_persons_threads_are_listed(home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    old = recorded("0.130")[0]
    for id, fields in (("review", {"source": {"subagent": "review"}}), ("memory", {"cwd": "/a/.codex/memories"})):
        save(home, [old | {"payload": old["payload"] | fields | {"id": id}}], "elsewhere/sessions")
    subagent = save(home, recorded("subagent"), "elsewhere/sessions")
    wanted = [
        save(home, recorded("main"), "elsewhere/archived_sessions"),
        save(home, recorded("0.130"), "elsewhere/sessions/2026/12/25", compress=True),
    ]
    found = list(codex.transcripts(os.environ, Settings()))
    assert [(each.session, each.path) for each in found] == [(THREAD, wanted[0]), (old["payload"]["id"], wanted[1])]
    assert [(batch.entries, batch.understood) for batch in batches(subagent)] == [([], True)]


def test_a_compressed_rollout_is_read_once(home):
    path = save(home, recorded("main"), compress=True)
    assert entries(path) == entries(save(home, recorded("main")))
    assert batches(path, batches(path)[-1].cursor) == []


def test_a_compressed_rollout_is_never_all_in_memory(home):
    rows = [recorded("main")[0], *(said(f"t{number}", "UserMessage", "word " * 8_000) for number in range(1_000))]
    transcript = Transcript("codex", THREAD, save(home, rows, compress=True))
    tracemalloc.start()
    try:
        assert sum(len(batch.entries) for batch in codex.read(transcript, {})) == 1_000
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("damage", [lambda data: b"not Zstandard at all", lambda data: data[:-9]])
def test_a_damaged_compressed_rollout_is_named(damage, home):
    path = save(home, recorded("main"), compress=True)
    path.write_bytes(damage(path.read_bytes()))
    assert [each.path for each in codex.transcripts(os.environ, Settings())] == [path]
    with pytest.raises(HoldoverError, match="cannot be decompressed"):
        batches(path)


def test_a_fork_knows_what_its_context_holds_of_its_parent(home):
    meta, *rows = recorded("main")
    later = said("later", "UserMessage", "After the fork.") | {"ordinal": 104}
    save(home, [meta, injection("dropped by compaction"), *rows, injection("still there"), later])
    fork = save(home, recorded("fork"))
    assert texts(fork) == ["In a fork.", "REPLY-12"]
    assert batches(fork)[0].injected == [envelope.wrap("still there")]
    inherited = parse("SessionStart.fork", transcript_path=str(fork)).unflushed({})
    assert [entry.text for entry in inherited] == ["SUMMARY-10", "REPLY-8", "What next?", "REPLY-11"]


def test_no_message_twice_and_none_lost(holdover, home):
    rows = recorded("main")
    for turn in ("again-1", "again-2"):  # From a provider that gives every reply the same id.
        rows += [said(turn, "UserMessage", "Once more."), said(turn, "AgentMessage", "Done.", "msg_0")]
    path = save(home, rows)
    assert holdover.hook("codex", HOOKS["Stop"] | {"transcript_path": str(path)}) == ""
    holdover.settle()
    live = holdover.messages()
    assert [each["text"] for each in live][-4:] == ["Once more.", "Done."] * 2

    holdover.stop()
    (holdover.root / "state.db").unlink()
    path.unlink()
    save(home, rows, ".codex/archived_sessions", compress=True)
    holdover.run("sweep")
    assert holdover.messages() == live
    assert holdover.faults() == []


MEMORY = """\
# Task Group: Billing exports

scope: The nightly export.
applies_to: cwd=/home/user/my billing, /home/user/other; reuse_rule=this checkout only

## Task 1: Speed up the export, success

### keywords

- export, batches

## User preferences

- Wants a dry run before any migration [Task 1]

## Reusable knowledge

- Batches hold 750 rows,
  never more [Task 1]
- The warehouse closes at two

# Task Group: Some client's site
applies_to: cwd=any checkout

## Reusable knowledge

- The site is static
"""


def test_built_in_memory_is_imported_by_project(home):
    assert list(codex.memories(os.environ)) == []
    folder = home / ".codex/memories"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("# Memory\n\nUses fish.\n\n" + MEMORY, newline="\r\n")
    before = snapshot(home)
    assert [(each.text, each.kind, each.cwd) for each in codex.memories(os.environ)] == [
        ("Uses fish.", "fact", ""),
        ("Wants a dry run before any migration (Billing exports)", "preference", "/home/user/my billing"),
        ("Batches hold 750 rows,\n  never more (Billing exports)", "fact", "/home/user/my billing"),
        ("The warehouse closes at two (Billing exports)", "fact", "/home/user/my billing"),
        ("The site is static (Some client's site)", "fact", str(folder)),
    ]
    assert snapshot(home) == before


def test_built_in_memory_reaches_other_hosts_but_not_codex(holdover, home):
    (home / ".codex/memories").mkdir(parents=True)
    (home / ".codex/memories/MEMORY.md").write_text("## User preferences\n\n- Answers should be in British English\n")
    holdover.run("sweep")
    start = HOOKS["SessionStart.startup"] | {"cwd": str(holdover.project), "transcript_path": None}
    assert "British English" in holdover.hook("claude-code", start)
    assert holdover.hook("codex", start) == ""


@pytest.mark.parametrize("start", ["-m holdover.hook", "-c 'import holdover.hook as h, sys; h.main(sys.argv[1:])'"])
def test_the_hooks_text_never_changes(start, context, home):
    """Changing what this test expects revokes every user's trust at their next install."""
    command = f"/opt/venv/bin/python -I {start} codex --home '{context.holdover_home}'"
    (home / ".codex").mkdir()
    (home / ".codex/hooks.json").write_text(json.dumps({"hooks": {"Stop": [{"hooks": [{"command": command}]}]}}))
    install(installer, replace(context, python=Path("/opt/venv/bin/python"), windows=False))
    timeouts = {"SessionStart": 10, "UserPromptSubmit": 10, "PreCompact": 10, "Stop": 10, "SessionEnd": 3}
    groups = {
        event: {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        for event, timeout in (timeouts | {"SubagentStart": 10, "PostToolUse": 10}).items()
    }
    groups["PostToolUse"]["matcher"] = "Bash"
    before = command.replace(start, "-c 'import holdover.before_tool as t; t.main()'")
    handler = {"type": "command", "command": before, "timeout": 10}
    groups["PreToolUse"] = {"matcher": "Bash|apply_patch", "hooks": [handler]}
    hooks = {event: [group] for event, group in groups.items()}
    assert json.loads((home / ".codex/hooks.json").read_text()) == {"hooks": hooks}


def test_install_moves_no_hook_and_writes_no_trust(context, home, monkeypatch):
    folder = home / "work codex"
    monkeypatch.setenv("CODEX_HOME", str(folder))
    folder.mkdir()
    mine = {"hooks": [{"type": "command", "command": "say done"}]}
    (folder / "hooks.json").write_text(json.dumps({"hooks": {"Stop": [mine]}}))
    (folder / "config.toml").write_text('notify = ["ping"] # mine\n')
    before = snapshot(home)

    install(installer, context)
    assert json.loads((folder / "hooks.json").read_text())["hooks"]["Stop"][0] == mine
    config = tomllib.loads((folder / "config.toml").read_text())
    assert list(config) == ["notify", "mcp_servers"]
    assert config["mcp_servers"]["holdover"]["args"][-2:] == ["--home", str(context.holdover_home)]
    assert "$ARGUMENTS" not in (folder / "skills/holdover-recall/SKILL.md").read_text()
    assert install(installer, context).changes == []
    [problem] = installer.problems(context)
    assert "trust" in problem and "all of holdover's" in problem

    uninstall(installer, context)
    assert snapshot(home) == before


def test_on_windows_the_command_suits_powershell(context):
    hook = installer.plan(replace(context, python=Path("C:/Program Files/python.exe"), windows=True))[0]
    assert hook.value["command"].startswith("& 'C:")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("config.toml", "[features]\nhooks = false\n", "hooks = false"),
        ("hooks.json", '{"version": 1}', 'the key "version"'),
        ("hooks.json", '{"hooks": {"Stop": [{"hooks": [{"type": "http"}]}]}}', "type http"),
        ("hooks.json", '{"hooks": {} /* mine */}', "comments"),
    ],
)
def test_what_silently_stops_the_hooks_is_a_problem(name, text, complaint, context, home):
    (home / ".codex").mkdir()
    (home / ".codex" / name).write_text(text)
    install(installer, context)
    assert complaint in installer.problems(context)[0]
