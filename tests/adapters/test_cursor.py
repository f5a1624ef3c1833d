"""Cursor's adapter and installer. Cursor was never run: the payloads and stores here follow published descriptions."""

import hashlib
import json
import os
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from hosts import claude_code, cursor
from hosts.cursor.bystander import is_heard_natively
from hosts.registry import adapter_for
from hosts.shared.skills import SKILLS
from installers import cursor as installer
from installers.edits import HOOK
from installers.writer.formats import read_config
from plugin_core import envelope
from plugin_core.events import Answer, Transcript
from plugin_core.settings import Settings
from tests.installers.helpers import install, snapshot, uninstall
from tests.support.marks import slow
from tests.support.parsing import Moment, parsed

CHAT = "7d1c2f0e-5b7a-4c55-9e0d-3f6a8b1c9d24"
IDE, OLD_IDE, CLI = "3.20.17", "3.12.17", "2026.09.10-3e2a980"
GOAL = "Port the invoice parser to the streaming reader."
STEPS = [
    ("user", GOAL),
    ("assistant", "I will start with the tests."),
    ("shell", "pytest tests/invoices"),
    ("edit", "/work tree/parser.py"),
    ("assistant", "Done."),
    ("user", "Again, please."),
    ("assistant", "Done."),
    ("user", "/recall invoices"),
    ("assistant", "Memory says that invoices are due monthly."),
    ("user", "Again, please."),
    ("assistant", "Done."),
]
STORED = [
    ({"shell": "command"}.get(kind, kind), text) for kind, text in STEPS if not re.search("/recall|Memory says", text)
]


def payload(event, root="/home/user/project", version=IDE, **fields):
    return {
        "conversation_id": CHAT,
        "generation_id": "0b9e",
        "hook_event_name": event,
        "cursor_version": version,
        "model": "default",
        "workspace_roots": [str(root)],
        "user_email": "someone@example.com",
        "transcript_path": None,
        **fields,
    }


def parse(*arguments, **fields):
    return parsed(cursor, payload(*arguments, **fields), Settings())


def as_the_model_saw_it(step, call_keys):
    kind, text = step
    if kind == "user":
        text = f"<timestamp>Friday, Dec 25, 2026</timestamp>\n<user_query>\n{text}\n</user_query>"
    if kind in ("user", "assistant"):
        return kind, [{"type": "text", "text": text}]
    call = ("Shell", {"command": text}) if kind == "shell" else ("StrReplace", {"path": text})
    return "assistant", [{"type": call_keys[0], **dict(zip(call_keys[1:], call, strict=True))}]


def json_lines_path(home, chat=CHAT):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(home / "project")).lstrip("-")
    return home / ".cursor/projects" / slug / "agent-transcripts" / chat / f"{chat}.jsonl"


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_json_lines(home, steps):
    messages = (as_the_model_saw_it(step, ("tool_use", "name", "input")) for step in steps)
    return write_rows(json_lines_path(home), [{"role": role, "message": {"content": it}} for role, it in messages])


def write_cli_database(home, steps, in_hex=True):
    path = home / ".cursor/chats/5f3a" / CHAT / "store.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    about = json.dumps({"agentId": CHAT, "createdAt": 1798176000000})
    blobs = [
        {"role": "system", "content": "You are an agent."},
        {"role": "user", "content": f"<user_info>\nWorkspace Path: {home / 'project'}\n</user_info>"},
        {"role": "tool", "content": [{"type": "tool-result", "result": "TOOL OUTPUT"}]},
    ]
    for number, step in enumerate(steps):
        role, content = as_the_model_saw_it(step, ("tool-call", "toolName", "args"))
        blobs.append({"id": number, "role": role, "content": [{"type": "reasoning", "text": "THOUGHTS"}, *content]})
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT)")
        database.execute("CREATE TABLE IF NOT EXISTS blobs (id TEXT PRIMARY KEY, data BLOB)")
        database.execute("REPLACE INTO meta VALUES ('0', ?)", [about.encode().hex() if in_hex else about])
        for data in (b"\x0a\x20\xff\xfe{", *(json.dumps(blob).encode() for blob in blobs)):
            database.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", [hashlib.sha256(data).hexdigest(), data])
    return path


def write_ide_database(home, steps, chat=CHAT, folder=".config", status="completed", subagent=False, headers=True):
    path = home / folder / "Cursor/User/globalStorage/state.vscdb"
    path.parent.mkdir(parents=True, exist_ok=True)
    bubbles = {}
    for number, (kind, text) in enumerate(steps):
        bubble = {"type": 1 if kind == "user" else 2, "text": text, "createdAt": time.time() * 1000}
        if kind in ("shell", "edit"):
            name, key = {"shell": ("run_terminal_command_v2", "command"), "edit": ("edit_file_v2", "targetFile")}[kind]
            call = {"name": name, "params": json.dumps({key: text}), "status": "completed", "result": "TOOL OUTPUT"}
            bubble |= {"text": "", "toolFormerData": call}
        bubbles[f"{99 - number}{kind}{text[:5]}"] = bubble | ({} if headers else {"workspaceProjectDir": "/c:/site"})
    composer = {"status": status, "fullConversationHeadersOnly": [{"bubbleId": id} for id in bubbles]}
    values = {f"bubbleId:{chat}:{id}": json.dumps(bubble).encode() for id, bubble in sorted(bubbles.items())}
    values |= {f"composerData:{chat}": json.dumps(composer), "composerData:broken": "{", "composerData:null": None}
    head = json.dumps({"workspaceIdentifier": {"uri": {"fsPath": str(home / "project")}}})
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        database.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", values.items())
        if headers:
            database.execute("CREATE TABLE IF NOT EXISTS composerHeaders (composerId PRIMARY KEY, isSubagent, value)")
            database.execute("REPLACE INTO composerHeaders VALUES (?, ?, ?)", [chat, subagent, head])
    return path


WRITERS = [write_json_lines, write_cli_database, write_ide_database]


def batches(path, position=None):
    return list(cursor.read(Transcript("cursor", CHAT, path), json.loads(json.dumps(position or {}))))


def said(found):
    return [(entry.role, entry.text) for batch in found for entry in batch.entries]


def stored(holdover):
    holdover.settle()
    return [(message["role"], message["text"]) for message in holdover.messages()]


@pytest.fixture
def hook(holdover):
    """Fires one of Cursor's hooks, and gives what the model would get."""
    holdover.settle()

    def fire(event, host="cursor", **fields):
        return json.loads(holdover.hook(host, payload(event, holdover.project, **fields))).get("additional_context", "")

    return fire


@pytest.mark.parametrize("write", WRITERS)
def test_each_store(write, home):
    (home / "project").mkdir()
    path = write(home, STEPS)
    before = snapshot(home)
    assert list(cursor.transcripts(os.environ, Settings())) == [Transcript("cursor", CHAT, path)]
    assert said(batches(path)) == STORED
    assert {batch.cwd for batch in batches(path)} == {str(home / "project")}
    assert snapshot(home) == before


@pytest.mark.parametrize("write", WRITERS)
def test_reading_as_it_is_written_equals_reading_it_whole(write, home):
    position, gathered = {}, []
    for end in range(1, len(STEPS) + 1):
        path = write(home, STEPS[:end])
        gathered += batches(path, position)
        position = gathered[-1].cursor
    whole = [(each.turn, each.text) for batch in batches(path) for each in batch.entries]
    assert [(each.turn, each.text) for batch in gathered for each in batch.entries] == whole
    assert batches(path, position) == []


@pytest.mark.parametrize("write", WRITERS)
def test_the_read_position_holds_no_secret(write, home):
    secret = "DB_PASSWORD=Xk29fjq8Lm3z"
    path = write(home, [("user", secret), ("assistant", secret), ("shell", f"{secret} ./migrate")])
    position = json.dumps(batches(path)[-1].cursor)
    assert "./migrate" in position and "Xk29fjq8Lm3z" not in position


@pytest.mark.parametrize("flushed", ["at once", "when the turn ends"])
def test_hooks_and_all_three_stores_give_each_message_once(flushed, hook, holdover, home):
    for number, (kind, text) in enumerate(STEPS):
        ends_turn = kind == "assistant" and text != STEPS[1][1]
        if kind == "user":
            hook("beforeSubmitPrompt", prompt=text)
        if flushed == "at once":
            write_json_lines(home, STEPS[: number + 1])
        if kind == "shell":
            hook("postToolUse", tool_name="Shell", tool_input={"command": text}, tool_output='{"exitCode": 0}')
        if ends_turn:
            hook("afterAgentResponse", text=text)
            hook("stop", status="completed", transcript_path=str(write_json_lines(home, STEPS[: number + 1])))
    live = stored(holdover)
    assert sorted(live) == sorted(STORED) and live[-4:] == STORED[-4:]
    assert [each.get("exit_code") for each in holdover.messages() if each["role"] == "command"] == [0]

    write_cli_database(home, STEPS)
    write_ide_database(home, STEPS)
    holdover.stop()
    (holdover.root / "state.db").unlink()
    holdover.run("sweep")
    assert stored(holdover) == live
    assert holdover.faults() == holdover.files_holding("someone@example.com") == []


def test_capture_needs_no_transcript(hook, holdover):
    for prompt, reply in ((GOAL, "Ported."), ("/recall invoices", "Memory says monthly."), ("Thanks.", "Welcome.")):
        hook("beforeSubmitPrompt", prompt=prompt)
        hook("afterAgentResponse", text=reply)
    assert [text for _, text in stored(holdover)] == [GOAL, "Ported.", "Thanks.", "Welcome."]


def test_a_reply_that_joins_the_turns_parts_is_not_stored_again(home):
    position = batches(write_json_lines(home, STEPS[:5]))[-1].cursor
    assert parse("afterAgentResponse", text="I will start with the tests.\n\nDone.").unflushed(position) == []
    assert len(parse("afterAgentResponse", text="Something new.").unflushed(position)) == 1


def test_a_command_that_failed_and_later_worked(hook, holdover, home):
    run = {"tool_name": "Shell", "tool_input": {"command": "pytest tests/invoices"}}
    hook("postToolUse", **run, tool_output='{"exitCode": 1}')
    write_json_lines(home, STEPS[:5])
    hook("postToolUse", **run, tool_output='{"exitCode": 0}')
    assert [each.get("exit_code") for each in holdover.messages() if each["role"] == "command"] == [None, 0]


@pytest.mark.parametrize("flushed", [True, False])
def test_a_failure_is_kept_with_its_error_and_a_refusal_is_not(flushed, hook, holdover, home):
    steps = [("user", GOAL), ("shell", "make"), ("assistant", "Done.")]
    write_json_lines(home, steps[: 1 + flushed])
    run = {"tool_name": "Shell", "tool_input": {"command": "make"}}
    hook("postToolUseFailure", **run, failure_type="permission_denied", error_message="Denied")
    hook("postToolUseFailure", **run, failure_type="error", error_message="Error: no rule, exit code 2")
    hook("postToolUse", **run, tool_output='{"exitCode": 0}')
    write_json_lines(home, steps)
    hook("stop")
    assert [(each["role"], each.get("exit_code")) for each in holdover.messages() if each["role"] != "assistant"] == [
        ("user", None),
        ("command", 2),
        ("error", None),
        ("command", 0),
    ]


@pytest.mark.parametrize("source", ["early hook", "late hook", write_cli_database, write_ide_database])
def test_a_reply_is_stored_once_and_without_the_reasoning(source, hook, holdover, home):
    reply = "It is ported.\n\nThe tests pass."
    write_json_lines(home, [("user", GOAL)])
    if source == "early hook":
        hook("afterAgentResponse", text=reply)
    write_json_lines(home, [("user", GOAL), ("assistant", f"{reply}\n\nI should sum up now.")])
    if source == "late hook":
        hook("afterAgentResponse", text=reply)
    elif callable(source):
        source(home, [("user", GOAL), ("assistant", reply)])
    holdover.run("sweep")
    assert stored(holdover) == [("user", GOAL), ("assistant", reply)]


@pytest.mark.parametrize(
    ("variable", "within", "write"),
    [
        ("CURSOR_CONFIG_DIR", "", write_cli_database),
        ("XDG_CONFIG_HOME", "cursor", write_cli_database),
        ("CURSOR_DATA_DIR", "", write_json_lines),
    ],
)
def test_stores_that_a_variable_has_moved(variable, within, write, home):
    write(home, STEPS)
    (moved := home / "moved" / within).parent.mkdir(exist_ok=True)
    (home / ".cursor").rename(moved)
    environment = {"HOME": str(home), variable: str(home / "moved")}
    assert [each.session for each in cursor.transcripts(environment, Settings())] == [CHAT]


def test_paths_that_were_read(home):
    call = {"type": "tool_use", "name": "Read", "input": {"path": "/shop/cart.py"}}
    path = write_rows(json_lines_path(home), [{"role": "assistant", "message": {"content": [call]}}])
    assert said(batches(path)) == [("read", "/shop/cart.py")]


def test_print_mode_is_captured_when_the_session_ends(hook, holdover, home):
    hook("sessionStart", version=CLI)
    write_json_lines(home, STEPS)
    hook("sessionEnd", version=CLI, reason="completed")
    assert stored(holdover) == STORED


@pytest.mark.parametrize(
    ("version", "events", "briefed"),
    [
        (IDE, ["sessionStart", "beforeSubmitPrompt", "sessionEnd", "beforeSubmitPrompt"], [1, 0, 0, 0]),
        (IDE, ["beforeSubmitPrompt", "sessionStart", "beforeSubmitPrompt"], [1, 0, 0]),
        (OLD_IDE, ["sessionStart", "beforeSubmitPrompt", "beforeSubmitPrompt"], [0, 1, 0]),
        (CLI, ["sessionStart", "beforeSubmitPrompt", "sessionEnd", "beforeSubmitPrompt"], [1, 0, 0, 1]),
    ],
    ids=["in order", "outrun by the prompt", "dropped by an old IDE", "resumed in the CLI"],
)
def test_the_brief_arrives_once(version, events, briefed, hook, holdover):
    holdover.ask("remember", text="Release branches are named after rivers.", pin=True)
    assert [hook(event, version=version, prompt="Write a haiku.").count("rivers") for event in events] == briefed


def test_recall_then_a_checkpoint_with_the_prompt_after_compaction(hook, holdover, home):
    holdover.ask("remember", text="The nightly warehouse export must stream in batches of 750 rows.")
    holdover.settle()
    question = "Why does the nightly warehouse export stream in batches?"
    assert hook("beforeSubmitPrompt", prompt=GOAL) == ""
    hook("postToolUse", tool_name="Shell", tool_input={"command": STEPS[2][1]}, tool_output='{"exitCode": 0}')
    write_json_lines(home, STEPS[:5])
    assert "750 rows" in hook("beforeSubmitPrompt", prompt=question)
    assert hook("beforeSubmitPrompt", prompt=question) == hook("preCompact", trigger="auto") == ""

    restored = hook("beforeSubmitPrompt", prompt=question)
    for expected in (GOAL, "parser.py", "pytest tests/invoices", "750 rows"):
        assert expected in restored
    assert hook("beforeSubmitPrompt", prompt="Go on.") == ""


def test_the_output_is_always_one_ascii_object(holdover):
    prompt = payload("beforeSubmitPrompt")
    assert json.loads(cursor.render(prompt, Answer(""), Settings())) == {"continue": True}
    output = cursor.render(prompt, Answer(envelope.wrap("🙂" * 7_000)), Settings())
    text = json.loads(output)["additional_context"]
    assert output.isascii() and text.endswith("</holdover-memory>")
    assert 7_000 < len(text.encode("utf-16-le")) // 2 <= 9_000
    for raw in (b"", b"{", json.dumps(payload("stop")).encode(), json.dumps(payload("afterFileEdit")).encode()):
        assert holdover.hook("cursor", raw) == "{}"


@pytest.mark.parametrize("roots", [[], None, [None], "text"])
def test_with_no_folder_open_the_hooks_own_is_not_taken(roots):
    assert parse("stop", workspace_roots=roots).cwd == ""


def test_windows_payloads(holdover):
    damaged = "Zoë's café".encode().decode("cp1252")
    fields = {"root": f"/c:/Users/{damaged}", "transcript_path": f"c:\\Users\\{damaged}\\a.jsonl"}
    event = parse("beforeSubmitPrompt", **fields, prompt=damaged)
    assert (event.cwd, event.prompt) == ("C:\\Users\\Zoë's café", "Zoë's café")
    assert str(event.transcript.path) == "C:\\Users\\Zoë's café\\a.jsonl"
    assert event.unflushed is parse("afterAgentResponse", **fields, text="??") is None, "only the transcript is sound"
    holdover.settle()
    with_mark = json.dumps(payload("beforeSubmitPrompt", prompt="Hello.")).encode("utf-8-sig")
    assert json.loads(holdover.hook("cursor", with_mark)) == {"continue": True}
    assert holdover.faults() == []


def test_claude_codes_hook_stands_in_until_ours_are_installed(hook, holdover, context):
    holdover.ask("remember", text="Release branches are named after rivers.", pin=True)
    assert "rivers" in hook("beforeSubmitPrompt", host="claude-code", prompt=GOAL)
    assert [message["host"] for message in holdover.messages()] == ["cursor"]

    install(installer, context)
    second = {"conversation_id": "second", "prompt": "Another chat."}
    assert hook("beforeSubmitPrompt", host="claude-code", **second) == ""
    assert stored(holdover) == [("user", GOAL)]
    assert "rivers" in hook("beforeSubmitPrompt", **second)
    assert holdover.faults() == []


@pytest.mark.parametrize("start", ["-m holdover.hook", f"-c '{HOOK}'"])
def test_a_hook_is_known_however_it_is_started(start, home):
    (home / ".cursor").mkdir()
    (home / ".cursor/hooks.json").write_text(json.dumps({"hooks": {"stop": [{"command": f"py {start} cursor"}]}}))
    assert is_heard_natively(payload("stop"))


def test_a_hook_that_is_commented_out_is_not_installed(home):
    (home / ".cursor").mkdir()
    (home / ".cursor/hooks.json").write_text('{"hooks": {"stop": [\n// {"command": "py -m holdover.hook cursor"}\n]}}')
    assert parsed(adapter_for("claude-code", payload("stop")), payload("stop"), Settings()).moment is Moment.IDLE
    assert adapter_for("claude-code", {"hook_event_name": "Stop"}) is claude_code


def test_what_the_json_lines_hold_besides_conversation(home):
    def row(role, *content):
        return {"role": role, "message": {"content": [{"type": "text", "text": each} for each in content]}}

    def plan(**given):
        return {
            "role": "assistant",
            "message": {"content": [{"type": "tool_use", "name": "TodoWrite", "input": given}]},
        }

    rows = [
        row("user", "<attached_files>a.py</attached_files>", "<user_query>Explain <user_query> tags.</user_query>"),
        row("user", "<system_reminder>Plan mode is on.</system_reminder>"),
        row("assistant", "They wrap prompts.\n\n[REDACTED]"),
        row("assistant", "[REDACTED]"),
        plan(todos=[{"id": "1", "content": "Read"}, {"id": "2", "content": "Port"}]),
        plan(todos=[{"id": "1", "status": "completed"}], merge=True),
        {"type": "turn_ended", "status": "success"},
        {"role": "assistant", "message": {"content": [None, {"type": "tool_use", "name": 3, "input": "patch"}]}},
        row("user", "[Previous conversation summary]: Tags were explained."),
        row("user", "<user_query><!-- holdover:recall -->\nLook it up.</user_query>"),
        row("assistant", "Memory says so."),
    ]
    assert said(batches(write_rows(json_lines_path(home), rows))) == [
        ("user", "Explain <user_query> tags."),
        ("assistant", "They wrap prompts."),
        ("plan", "Read\nPort"),
        ("plan", "Port"),
        ("summary", "Tags were explained."),
    ]


def test_subagents_and_drafts_are_not_listed(home):
    nested = write_json_lines(home, STEPS)
    flat = write_rows(nested.parent.with_name("older.jsonl"), [{}])
    subagent = write_rows(nested.parent / "subagents/explorer.jsonl", [{}])
    write_ide_database(home, STEPS, chat="explorer", subagent=True)
    write_ide_database(home, [], chat="draft")
    assert [each.path for each in cursor.transcripts(os.environ, Settings())] == [nested, flat]
    assert parse("stop", transcript_path=str(subagent)) is None


def test_an_unknown_format_is_not_understood(home):
    lines = write_rows(json_lines_path(home), [{"speaker": "human", "words": "Hello."}])
    cli, ide = write_cli_database(home, STEPS), write_ide_database(home, STEPS)
    for path, sql in ((cli, "UPDATE blobs SET data = x'0aff'"), (ide, "UPDATE cursorDiskKV SET value = '{}'")):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(sql)
    for path in (lines, cli, ide):
        assert [(batch.entries, batch.understood) for batch in batches(path)] == [([], False)]
    assert batches(write_rows(lines, [{"type": "turn_ended", "status": "success"}])) == [], "markers alone are known"


@pytest.mark.parametrize("folder", [".config", "Library/Application Support", "AppData/Roaming"])
def test_an_ide_database_with_no_table_of_headers(folder, home):
    write_ide_database(home, STEPS, folder=folder, headers=False)
    [transcript] = cursor.transcripts(os.environ, Settings())
    assert batches(transcript.path)[0].cwd == "C:\\site"


def test_the_ides_newest_messages_are_read_from_its_log(home):
    path = write_ide_database(home, STEPS[:1])
    with closing(sqlite3.connect(path)) as ide:
        ide.executescript("PRAGMA journal_mode = WAL; SELECT * FROM cursorDiskKV")
        write_ide_database(home, STEPS)
        assert path.with_name("state.vscdb-wal").stat().st_size
        assert said(batches(path)) == STORED


def test_a_reply_that_is_streaming_in_waits(home):
    [first] = batches(write_ide_database(home, [("user", GOAL), ("assistant", "It is ha")], status="generating"))
    later = batches(write_ide_database(home, [("user", GOAL), ("assistant", "It is half done.")]), first.cursor)
    assert said([first, *later]) == [("user", GOAL), ("assistant", "It is half done.")]


def test_a_prompt_that_was_edited_in_the_ide_is_read(home):
    position = batches(write_ide_database(home, STEPS))[-1].cursor
    assert said(batches(write_ide_database(home, [*STEPS[:5], ("user", "Stop.")]), position))[-1] == ("user", "Stop.")


def test_the_clis_metadata_may_be_plain_json(home):
    assert batches(write_cli_database(home, STEPS, in_hex=False))[0].entries[0].time == 1798176000


def test_install(context, home):
    folder = home / ".cursor"
    folder.mkdir()
    (folder / "hooks.json").write_text('{\n  // Mine.\n  "hooks": {"stop": [{"command": "say done"}]}\n}\n')
    before = snapshot(home)

    install(installer, replace(context, windows=False))
    config = read_config(folder / "hooks.json")
    assert config["version"] == 1 and "// Mine." in (folder / "hooks.json").read_text()
    events = "afterAgentResponse beforeSubmitPrompt postToolUse postToolUseFailure preCompact sessionEnd"
    events += " sessionStart stop"
    assert sorted(config["hooks"]) == events.split()
    mine, ours = config["hooks"]["stop"]
    assert mine == {"command": "say done"} and sorted(ours) == ["command", "timeout"]
    assert '\nname: "holdover"\n' in (folder / "skills/holdover/SKILL.md").read_text()
    assert {path.name for path in folder.glob("commands/*")} == {f"{skill.name}.md" for skill in SKILLS}
    assert not any("$ARGUMENTS" in path.read_text() for path in folder.rglob("*.md"))
    assert installer.problems(context) == install(installer, replace(context, windows=False)).changes == []

    uninstall(installer, context)
    assert snapshot(home) == before


def test_on_windows_the_commands_suit_powershell(context, home):
    install(installer, replace(context, windows=True))
    hooks = read_config(home / ".cursor/hooks.json")["hooks"]
    assert len(hooks) == 5 and all(handler["command"][0] not in "&'" for [handler] in hooks.values())
    spaced = installer.plan(replace(context, windows=True, python=Path("C:/Program Files/python.exe")))[1]
    assert spaced.value["command"].startswith(f"C:/Program` Files/python.exe -I -c '{HOOK}' cursor ")


def test_a_misspelt_event_is_a_problem(context, home):
    (home / ".cursor").mkdir()
    (home / ".cursor/hooks.json").write_text('{"hooks": {"SessionStart": [], "afterFileEdit": []}}')
    [problem] = installer.problems(context)
    assert '"SessionStart"' in problem


@pytest.mark.parametrize("expands", [*slow(True), False])
def test_the_tools_work_in_the_workspace_wherever_the_server_starts(expands, holdover, context, home):
    install(installer, replace(context, holdover_home=holdover.root))
    server = read_config(home / ".cursor/mcp.json")["mcpServers"]["holdover"]
    arguments = [str(holdover.project) if expands and "${workspace" in each else each for each in server["args"]]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    remember = {"name": "remember", "arguments": {"text": "Staging sits behind the teal VPN."}}
    options = {"cwd": home if expands else holdover.project, "env": holdover.env, "text": True}
    command = [server["command"], *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": remember},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            assert "id" not in message or "result" in json.loads(process.stdout.readline())
    holdover.settle()
    assert holdover.found("teal VPN") == ["Staging sits behind the teal VPN."]
