"""OpenCode's adapter and installer, on databases that the real 1.x and 2.x wrote."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from hosts import opencode
from hosts.opencode import transcript as reader
from hosts.shared.skills import SKILLS, render_body
from installers import opencode as installer
from installers.protocol import Context
from plugin_core.errors import HoldoverError
from plugin_core.events import Answer, Transcript, undone_entry
from plugin_core.settings import Settings
from tests.installers.helpers import install, snapshot, uninstall
from tests.support.parsing import Moment, parsed

FIXTURES = Path(__file__).parent / "fixtures" / "opencode"
SESSIONS = {"1.19.5": "ses_d5459baabffeHUwy7jEQGIg73j", "2.2.5": "ses_d54587d33ffeC6qKcBoKlkz9t9"}
OUR_COMMAND = render_body(SKILLS[0], substitutes=True)


class Database:
    """A fixture where OpenCode keeps it, held open in WAL mode, and added to in that version's own way."""

    def __init__(self, home, version, name="opencode.db"):
        self.is_1x = version.startswith("1.")
        self.transcript = Transcript("opencode", SESSIONS[version], home / ".local/share/opencode" / name)
        self.transcript.path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.transcript.path, isolation_level=None)
        self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        self.db.executescript((FIXTURES / f"{version}.sql").read_text())
        self.clock = 1_800_000_000_000
        self.cursor = {}

    def insert(self, table, *values):
        values = [json.dumps(each, separators=(",", ":")) if isinstance(each, dict) else each for each in values]
        self.db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)

    def add(self, role, parts=(), **data):
        self.clock += 1
        id, session = f"msg_{self.clock}", self.transcript.session
        if not self.is_1x:
            self.insert("session_message", id, session, role, self.clock, self.clock, {"content": parts} | data)
            return id
        self.insert("message", id, session, self.clock, {"role": role} | data)
        for number, part in enumerate(parts):
            self.insert("part", f"prt_{self.clock}_{number}", id, part)
        return id

    def prompt(self, text):
        return self.add("user", [{"type": "text", "text": text}]) if self.is_1x else self.add("user", text=text)

    def reply(self, text, complete=True):
        return self.add("assistant", [{"type": "text", "text": text}], time={"completed": 1} if complete else {})

    def call(self, tool, given, status="completed", **metadata):
        state = {"status": status, "input": given, "output": "TOOL OUTPUT", "metadata": metadata}
        part = {"type": "tool", "tool" if self.is_1x else "name": tool, "state": state}
        self.add("assistant", [part], time={"completed": 1})

    def batches(self):
        batches = list(opencode.read(self.transcript, self.cursor))
        self.cursor = json.loads(json.dumps(batches[-1].cursor)) if batches else self.cursor
        return batches

    def news(self):
        return [(entry.role, entry.text) for entry in self.entries()]

    def entries(self):
        return [entry for batch in self.batches() for entry in batch.entries]


@pytest.fixture(params=SESSIONS)
def unread(request, home):
    database = Database(home, request.param)
    yield database
    database.db.close()


@pytest.fixture
def database(unread):
    unread.batches()
    return unread


only_1x = pytest.mark.parametrize("unread", ["1.19.5"], indirect=True)
only_2x = pytest.mark.parametrize("unread", ["2.2.5"], indirect=True)


def found_sessions(**variables):
    return [each.session for each in opencode.transcripts({**os.environ, **variables}, Settings())]


def payload(event, session="ses_1", **fields):
    environment = {"HOME": os.environ["HOME"]}
    return {"event": event, "session": session, "directory": os.getcwd(), "environment": environment, **fields}


def test_a_session_gives_what_was_said_and_nothing_of_the_hosts(unread):
    (batch,) = unread.batches()
    texts = [entry.text for entry in batch.entries]
    assert texts[0] == "We deploy on Fridays.", "without the quotes that `opencode run` adds"
    assert 'CALL probe_tool {"query": "deploy"}' in texts
    assert [entry.role for entry in batch.entries].count("summary") == 2
    for unwanted in ("MARK_PART", "MARK_MCP_RESULT", "<host text cut>"):
        assert unwanted not in " ".join(texts)
    assert [(entry.role, entry.text) for entry in batch.entries if "reply-9" in entry.text] == [("report", "reply-9")]
    assert (batch.cwd, batch.understood) == ("/home/user/project", True)
    assert batch.entries[0].time == pytest.approx(1_798_176_170, abs=60)
    assert unread.batches() == []


def test_subagents_are_not_listed(unread):
    assert found_sessions() == [unread.transcript.session]


def test_small_batches_give_the_same_entries(unread, monkeypatch):
    whole = unread.entries()
    unread.cursor = {}
    monkeypatch.setattr(reader, "MESSAGES_PER_BATCH", 2)
    batches = unread.batches()
    assert len(batches) > 5 and [entry for batch in batches for entry in batch.entries] == whole


def test_a_reply_being_streamed_waits_even_behind_a_queued_prompt(database):
    database.prompt("Explain it.")
    id = database.reply("Half", complete=False)
    database.prompt("And hurry.")
    assert database.news() == [("user", "Explain it.")]

    for table in ("message", "part") if database.is_1x else ("session_message",):
        change = "json_set(replace(data, 'Half', 'Whole'), '$.time.completed', 1)"
        database.db.execute(f"UPDATE {table} SET data = {change} WHERE id = ? OR instr(data, 'Half')", [id])
    assert database.news() == [("assistant", "Whole"), ("user", "And hurry.")]


def test_a_reply_that_a_crash_cut_short_does_not_hold_up_the_rest(database):
    database.reply("Cut sh", complete=False)
    database.prompt("Again.")
    database.reply("Done.")
    assert database.news() == [("assistant", "Cut sh"), ("user", "Again."), ("assistant", "Done.")]


@only_1x
def test_a_prompt_waits_for_its_parts(database):
    id = database.add("user")
    assert database.batches() == []
    database.insert("part", "prt_late", id, {"type": "text", "text": "Here now."})
    assert database.news() == [("user", "Here now.")]


def test_commands_edits_and_plans(database):
    todos = [{"content": status, "status": status} for status in ("completed", "in_progress", "cancelled", "pending")]
    database.call("bash", {"command": "make"}, exit=0)
    database.call("shell", {"command": "make test"}, exit=2)
    database.call("bash", {"command": "sleep 999"}, exit=None)
    database.call("bash", {"command": "refused"}, status="error")
    database.call("edit", {"filePath": "a.py"})
    database.call("write", {"path": "b.py"})
    database.call("apply_patch", {"patchText": "*** Begin Patch\n*** Add File: c.py\n+x\n*** Delete File: d.py\n"})
    database.call("read", {"filePath": "e.py"})
    database.call("todowrite", {"todos": todos})
    entries = database.entries()
    assert [(entry.role, entry.text, entry.exit_code) for entry in entries] == [
        ("command", "make", 0),
        ("command", "make test", 2),
        ("error", "TOOL OUTPUT", None),
        ("command", "sleep 999", None),
        *(("edit", f"{name}.py", None) for name in "abcd"),
        ("read", "e.py", None),
        ("plan", "in_progress\npending", None),
    ]
    assert len({entry.message_id for entry in entries}) == len(entries)


@only_2x
def test_the_users_own_shell_commands_and_replies_stored_in_parts(database):
    database.add("shell", command="make", status="exited", exit=1, output={"output": "TOOL OUTPUT"})
    database.insert("session_part", database.add("assistant", time={"completed": 1}), 0, {"type": "text", "text": "Hi"})
    database.add("compaction", status="failed", summary="Half a summ")
    found = [(entry.text, entry.exit_code) for entry in database.entries()]
    assert found == [("make", 1), ("TOOL OUTPUT", None), ("Hi", None)]


@only_1x
def test_a_failed_summary_is_not_kept(database):
    database.add("assistant", [{"type": "text", "text": "Half"}], summary=True, error={"a": 1}, time={"completed": 1})
    assert database.news() == []


def test_our_command_and_its_answer_are_passed_over_across_reads(database):
    database.prompt(OUR_COMMAND)
    assert database.news() == []
    database.reply("Memory says Fridays.")
    database.prompt("Thanks.")
    database.reply("Welcome.")
    assert database.news() == [("user", "Thanks."), ("assistant", "Welcome.")]


@only_1x
def test_a_skill_sent_as_a_command_leaves_only_its_arguments(database):
    database.prompt("Body.\n\nBase directory for this skill: /s\nRelative paths in this skill are so.\n\nthe parser")
    assert database.news() == [("user", "the parser")]


def test_repeats_are_turns_of_their_own_and_the_cursor_holds_no_text(database):
    for _ in range(2):
        database.prompt("Again.")
        database.reply("Done.")
    assert len({(entry.turn, entry.text) for entry in database.entries()}) == 4
    assert "Again" not in str(database.cursor) and "Done" not in str(database.cursor)


def test_recall_that_is_still_in_the_context_is_reported(database):
    if database.is_1x:
        database.add("user", [{"type": "text", "text": "Why?"}, {"type": "text", "text": "OURS", "synthetic": True}])
    else:
        database.add("user", text="Why?", metadata={"holdover": "OURS"})
    database.cursor = {}
    (batch,) = database.batches()
    assert batch.injected[-1] == "OURS" and "MARK_PART464" not in batch.injected
    assert batch.entries[-1].text == "Why?"


@only_1x
def test_the_copy_that_2x_makes_is_listed_and_read_once(database):
    session = database.transcript.session
    database.prompt("See the file.")
    (original,) = database.entries()
    database.db.executescript("CREATE TABLE session_v2 AS SELECT * FROM session")
    copy = {"text": "See the file.\n\n[Attachment unavailable after migration: a.txt (text/plain)]"}
    for owner in (session, "ses_fork"):
        database.insert("session_message", f"msg_{owner}", owner, "user", 0, database.clock, copy)
    database.is_1x = False
    database.prompt("Now in 2.x.")
    assert found_sessions() == [session]
    assert database.news() == [("user", "Now in 2.x.")]

    (forked,) = next(opencode.read(Transcript("opencode", "ses_fork", database.transcript.path), {})).entries
    assert (forked.turn, forked.text.strip()) == (original.turn, original.text)


@pytest.mark.parametrize("data", ['{"kind": "speech", "words": "hello"}', "not JSON", "[]"])
def test_messages_in_an_unknown_format_are_not_understood(unread, data):
    unread.db.execute(f"UPDATE {'message' if unread.is_1x else 'session_message'} SET data = ?", [data])
    batches = unread.batches()
    assert batches and not any(batch.understood or batch.entries for batch in batches)


@only_2x
def test_a_session_of_bookkeeping_alone_is_empty(unread):
    unread.db.execute("DELETE FROM session_message WHERE type != 'idle'")
    assert unread.batches() == []


def test_unknown_tables_and_columns_are_errors(unread):
    unread.db.execute(f"ALTER TABLE {'part' if unread.is_1x else 'session_message'} RENAME data TO body")
    with pytest.raises(HoldoverError, match="no such column"):
        unread.batches()
    unread.db.execute(f"ALTER TABLE {'session' if unread.is_1x else 'session_v2'} RENAME TO session_v3")
    with pytest.raises(HoldoverError, match="format may have changed"):
        found_sessions()


@only_2x
def test_a_damaged_database_does_not_hide_another_channels(unread, home):
    unread.db.close()
    unread.transcript.path.rename(unread.transcript.path.with_name("opencode-local.db"))
    unread.transcript.path.write_text("not a database, whatever its name says")
    listed = opencode.transcripts(os.environ, Settings())
    assert next(listed).path.name == "opencode-local.db"
    with pytest.raises(HoldoverError, match="cannot be read"):
        next(listed)
    assert parsed(opencode, payload("idle", unread.transcript.session), Settings()).transcript.path.stem.endswith(
        "local"
    )


@only_2x
def test_the_variables_that_move_the_database(unread, home):
    unread.db.close()
    moved = home / "data #1 %20" / "opencode" / "mine.sqlite"
    moved.parent.mkdir(parents=True)
    unread.transcript.path.rename(moved)
    assert found_sessions() == found_sessions(OPENCODE_DB=":memory:") == unread.batches() == []
    assert found_sessions(OPENCODE_DB=str(moved)) == [unread.transcript.session]
    assert found_sessions(XDG_DATA_HOME=str(moved.parents[1]), OPENCODE_DB=moved.name) == [unread.transcript.session]


@only_2x
def test_a_locked_database_is_called_locked(unread):
    unread.db.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    with pytest.raises(HoldoverError, match="is locked"):
        unread.batches()


def tool(database, name, **state):
    part = {"type": "tool", "tool" if database.is_1x else "name": name, "state": state}
    database.add("assistant", [part], time={"completed": 1})


def mark_undone(database, message):
    table = "session" if database.is_1x else "session_v2"
    with suppress(sqlite3.OperationalError):
        database.db.execute(f"ALTER TABLE {table} ADD COLUMN revert")
    database.db.execute(f"UPDATE {table} SET revert = ?", [message and json.dumps({"messageID": message})])


def test_words_on_refusing_are_the_persons_and_a_rules_are_not(database):
    refusal = "The user rejected permission to use this specific tool call"
    for error in (
        f"{refusal} with the following feedback: Keep it.",
        f"{refusal}.",
        {"type": "permission.rejected", "message": "Keep that too."},
        {"type": "permission.rejected", "message": "Permission denied: shell"},
        {"type": "permission.rejected", "message": "This non-interactive run cannot ask the user for permission."},
        {"type": "tool.execution", "message": "No such file."},
    ):
        tool(database, "bash", status="error", input={"command": "rm a"}, error=error)
    found = [(entry.role, entry.text, entry.within_turn) for entry in database.entries()]
    assert found == [("user", "Keep it.", True), ("user", "Keep that too.", True)]


def test_answers_and_plans(database):
    questions = [{"question": text, "options": [{"label": "Kafka"}]} for text in ("Skipped?", "Which queues?")]
    database.call("question", {"questions": questions}, answers=[[], ["NATS", "our own"]])
    database.call("write", {"filePath": ".opencode/plans/carts.md", "content": "# Carts"})
    assert database.news() == [
        ("user", "> Which queues?\n\nNATS, our own"),
        ("edit", ".opencode/plans/carts.md"),
        ("assistant", "# Carts"),
    ]
    database.call("patch", {"patchText": "*** Add File: /h/.opencode/plan/a.md\n+# Tax\n+\n+Add it.\n*** End Patch"})
    assert database.news()[1:] == [("assistant", "# Tax\n\nAdd it.\n")]


def test_a_background_subagent_reports_when_it_is_done(database):
    for state in ("running", "completed"):
        if database.is_1x:
            text = f'<task id="a" state="{state}">\n<task_result>\nIt is {state}.\n</task_result>\n</task>'
            database.add("user", [{"type": "text", "text": text, "synthetic": True}])
        else:
            database.add("synthetic", text=f'<subagent sessionID="a" state="{state}">\nIt is {state}.\n</subagent>')
    assert database.news() == [("report", "It is completed.")]


def test_messages_that_an_undo_deleted(database):
    ids = [database.prompt("Use Mailgun."), database.reply("Done.")]
    database.batches()
    database.db.execute(f"DELETE FROM {'message' if database.is_1x else 'session_message'} WHERE id IN (?, ?)", ids)
    database.prompt("Use Postmark.")
    assert database.news() == [("undone", undone_entry("", ids, None).text), ("user", "Use Postmark.")]
    assert database.batches() == []


def test_undo_and_redo(database):
    ids = [database.prompt("Use Mailgun."), database.reply("Done.")]
    mark_undone(database, ids[0])
    *first, undone = database.entries()
    assert undone.text == undone_entry("", ids, None).text and database.batches() == []
    mark_undone(database, None)
    again = database.entries()
    assert [entry.text for entry in again] == ["Use Mailgun.", "Done."] and database.batches() == []
    assert {entry.turn for entry in again}.isdisjoint(entry.turn for entry in first)
    mark_undone(database, ids[0])
    assert database.news() == [("undone", undone_entry("", [entry.message_id for entry in again], None).text)]


def test_deleting_a_session_undoes_nothing(database):
    for table in ("session", "message") if database.is_1x else ("session_v2", "session_message"):
        database.db.execute(f"DELETE FROM {table}")
    assert database.batches() == []


@only_1x
def test_a_workspace_that_is_gone_gives_its_branch_and_its_repository(unread, home):
    unread.db.executescript("""
        ALTER TABLE session ADD COLUMN project_id DEFAULT 'p'; ALTER TABLE session ADD COLUMN workspace_id DEFAULT 'w';
        CREATE TABLE project (id, worktree); CREATE TABLE workspace (id, branch)""")
    unread.insert("project", "p", str(home))
    unread.insert("workspace", "w", "carts")
    assert [(batch.cwd, batch.branch) for batch in unread.batches()] == [(str(home), "carts")]


@only_2x
def test_a_session_that_moved(database):
    database.prompt("Before.")
    database.add("location-switched", previous={"location": {"directory": "/home/user/project/api"}})
    database.prompt("After.")
    assert [entry.cwd for entry in database.entries()] == ["/home/user/project/api", "/home/user/project"]


@only_1x
def test_the_files_of_older_releases_are_read_unless_they_were_migrated(unread, holdover):
    storage = shutil.copytree(FIXTURES / "storage", unread.transcript.path.with_name("storage"))
    (storage / f"session/p1/{unread.transcript.session}.json").write_text('{"directory": "/home/user/project"}')
    (storage / "session/p1/ses_child.json").write_text('{"parentID": "ses_1"}')
    assert found_sessions() == [unread.transcript.session, "ses_1"]
    holdover.run("sweep")
    old = [(each["text"], each["project"]) for each in holdover.messages() if each["session"] == "ses_1"]
    assert (old, holdover.faults()) == ([("Gift cards never expire", "/home/sam/shop")], [])


def test_a_damaged_file_of_an_older_release_is_counted(home):
    storage = shutil.copytree(FIXTURES / "storage", home / ".local/share/opencode/storage")
    (storage / "part/msg_1/prt_2.json").write_text("{")
    [transcript] = opencode.transcripts(os.environ, Settings())
    [batch] = opencode.read(transcript, {})
    assert (len(batch.entries), batch.damaged) == (1, 1)
    assert list(opencode.read(transcript, batch.cursor)) == []


def test_the_payloads(unread):
    def parse(event, **fields):
        return parsed(opencode, payload(event, unread.transcript.session, **fields), Settings())

    assert (parse("start").moment, parse("start").replay) == (Moment.START, True)
    assert parse("compacted").moment is Moment.COMPACTED
    assert parse("idle").transcript == parse("compacted").transcript == unread.transcript
    assert parse("prompt", text='"Say \\"hi\\" now"').prompt == 'Say "hi" now'
    assert parse("prompt", text='"a b" or "c d"').prompt == '"a b" or "c d"'
    assert parse("prompt", text="A long checklist.", command="/tidy it").prompt == "/tidy it"
    assert parse("prompt", text=OUR_COMMAND, command="/recall it").prompt == ""
    assert parse("prompt", text=" ") is parse("new") is None


@pytest.mark.parametrize(("setting", "share"), [(0.0, 0), (0.8, 0.8), (80.0, 0)])
def test_the_answer_carries_the_share_to_compact_at(setting, share):
    assert json.loads(opencode.render({}, Answer("Hi"), Settings(compact_at=setting))) == {
        "text": "Hi",
        "compactAt": share,
    }


def test_without_a_database_there_is_a_brief_and_a_fault(holdover, monkeypatch):
    monkeypatch.chdir(holdover.project)
    holdover.run("remember", "Release branches are named after rivers.", "--pin")
    opening = holdover.hook("opencode", payload("start"))
    assert "named after rivers" in json.loads(opening)["text"]
    holdover.run("remember", "Hotfixes are named after lakes.", "--pin")
    again = json.loads(holdover.hook("opencode", payload("start")))
    assert again["text"] == json.loads(opening)["text"] and "notice" in json.loads(opening).keys() - again.keys()
    assert holdover.faults() == []

    assert json.loads(holdover.hook("opencode", payload("idle")))["text"] == ""
    assert "has the running session" in holdover.faults()[0]


@pytest.fixture
def context(tmp_path):
    return Context(os.environ, Path(sys.executable), tmp_path / 'it\'s "ours"')


def test_installing_edits_no_config_and_uninstalling_leaves_nothing(context, home):
    config = home / ".config/opencode/opencode.json"
    config.parent.mkdir(parents=True)
    config.write_text('{\n  // mine\n  "theme": "dark",\n}')
    before = snapshot(home)
    install(installer, context)
    added = {Path(name).as_posix() for name, state in snapshot(config.parent).items() if state[0] is not True}
    commands = {f"commands/{skill.name}.md" for skill in SKILLS}
    assert added == {"opencode.json", "plugins/holdover.js", *commands}
    assert json.dumps(context.hook_argv("opencode")) in (config.parent / "plugins/holdover.js").read_text()
    assert not install(installer, context).changes and installer.problems(context) == []
    uninstall(installer, context)
    assert snapshot(home) == before


def test_the_variables_that_move_the_config_folder(context, home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    assert installer.folder(context) == home / "xdg/opencode"
    monkeypatch.setenv("OPENCODE_CONFIG_DIR", "~/work")
    assert installer.folder(context) == home / "work"


def test_settings_that_switch_us_off_are_named(context, monkeypatch):
    installer.folder(context).mkdir(parents=True)
    (installer.folder(context) / "opencode.jsonc").write_text('{"mcp": {"holdover": {"enabled": false}}}')
    monkeypatch.setenv("OPENCODE_PURE", "1")
    pure, switched_off = installer.problems(context)
    assert "OPENCODE_PURE" in pure and "opencode.jsonc" in switched_off
