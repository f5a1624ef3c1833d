"""Prompts that no person typed: they are kept, and the person's work is told as if they were not there."""

import json
import sqlite3
import subprocess
import uuid
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from holdover.sweep import sweep
from plugin_core.cards.recap import Asker, recap_for
from plugin_core.language.recap import question_in
from plugin_core.store import state
from tests.support.conversation import Conversation
from tests.support.environment import CHECKOUT
from tests.support.made_up_hosts import append_rows
from tests.support.processes import eventually
from tests.support.talk import briefed, plain

FIXTURES = CHECKOUT / "tests/adapters/fixtures/codex/scheduled"
CART = "Why does the cart lose its items after login? · outcome: The session id was rotated"
HEADLESS = {"promptSource": "sdk", "entrypoint": "sdk-cli"}
SCHEDULED = {"isMeta": True, "promptSource": "system", "turnOrigin": "scheduled"}


@pytest.fixture
def shop(core):
    for arguments in (["init", "--initial-branch=main"], ["remote", "add", "origin", "git@example.com:team/shop.git"]):
        subprocess.run(["git", *arguments], cwd=core.project, check=True, capture_output=True)
    return core


def add_thread(core, name, days_later=0):
    """A copy of one of the fixtures, under ids of its own."""
    id, text = str(uuid.uuid4()), (FIXTURES / f"{name}.jsonl").read_text("utf-8")
    day = (datetime(2026, 3, 10) + timedelta(days_later)).date().isoformat()
    rows = [json.loads(line) for line in text.replace("2026-03-10", day).splitlines()]
    rows[0]["payload"]["id"] = id
    for payload in (row["payload"] for row in rows if "turn_id" in row["payload"]):
        payload["turn_id"] += id
    append_rows(core.root.parent / f".codex/sessions/2026/03/10/rollout-{day}-{id}.jsonl", *rows)


def sweep_codex(core):
    assert sweep(core.store, core.settings, core.env, ["codex"]).problems == []


def recapped(core, question):
    catalog = core.store.catalog
    return [
        work.card.title().text for work in recap_for(Asker(catalog, catalog.projects()), question_in(question)).works
    ]


def send(chat, prompt, marks, reply="Understood.", days_ago=0):
    turn, time = str(uuid.uuid4()), (datetime.now(UTC) - timedelta(days_ago)).isoformat()
    chat.write(type="user", message={"content": prompt}, promptId=turn, turnPromptId=turn, timestamp=time, **marks)
    return chat.write(type="assistant", message={"content": reply}, timestamp=time)


@pytest.mark.parametrize("runs", [5, 50, 210])
def test_scheduled_runs_leave_the_brief_and_recaps_as_they_were(runs, shop):
    add_thread(shop, "heartbeats")
    sweep_codex(shop)
    before = briefed(shop)
    for day in range(runs):
        add_thread(shop, "job", day)
    sweep_codex(shop)

    assert briefed(shop).partition("## Last sessions")[2] == before.partition("## Last sessions")[2]
    assert CART in plain(before) and not any(word in before for word in ("heartbeat", "NOTIFY", "deploy"))
    for question in ("where did we leave off?", "what did we do since 2026-03-10?"):
        assert recapped(shop, question) == ["Why does the cart lose its items after login?"]
    senders = [each.get("sender") for each in shop.messages() if each["role"] == "user"]
    assert (senders.count("script"), len(senders)) == (runs + 3, runs + 4)
    assert shop.notes() == [] and [
        each["prompts"] for each in shop.ask("review_queue")["sessions"] if each["prompts"]
    ] == [1]


def test_runs_are_told_where_the_person_did_no_work(core):
    Conversation(core).exchange("Hello.", "Hello!")
    send(Conversation(core), "Port the invoice parser.", HEADLESS, "The parser now streams its rows.").stop()
    assert "Port the invoice parser · outcome: The parser now streams" in plain(briefed(core))
    assert recapped(core, "where did we leave off?") == ["Port the invoice parser"]


def test_a_long_loop_neither_hides_its_sessions_work_nor_makes_it_the_latest(core):
    looping = Conversation(core)
    for number in range(50):
        send(looping, f"Rename the widget number {number}.", {}, f"Widget {number} has its new name.", days_ago=3)
    send(Conversation(core), "Port the invoice parser.", {}, "The parser now streams its rows.", days_ago=2)
    for number in range(450):
        send(looping, "Check the deploy.", SCHEDULED, f"The deploy has waited for {number} minutes.")
    core.sweep()

    brief = briefed(core)
    assert brief.index("invoice parser") < brief.index("outcome: Widget 49 has") and "deploy" not in brief


def test_the_person_goes_on_after_a_heartbeat(core, chat):
    chat.exchange("Port the invoice parser.", "The parser now streams its rows.")
    send(chat, "Check the deploy.", SCHEDULED, "The deploy failed. Shall I look into it?")
    chat.exchange("Add the totals to the parser first.", "The parser now adds up the totals.")
    brief = plain(briefed(core))
    assert "outcome: The parser now adds up the totals." in brief and "deploy" not in brief


def test_work_after_a_stop_hook_belongs_to_the_request(core):
    def row(id, kind, content, **more):
        return {"id": id, "type": kind, "content": content, "model": "m", **more}

    edit = {"id": "c", "name": "write_file", "args": {"file_path": "export.py"}, "status": "success"}
    folder = core.root.parent / ".gemini/tmp/shop"
    append_rows(
        folder / "chats/session-one.jsonl",
        {"sessionId": "one"},
        row("1", "user", "Fix the invoice export."),
        row("2", "gemini", "The export is written."),
        row("3", "user", "Never stop with failing tests.", displayContent="Fix the invoice export."),
        row("4", "gemini", "", toolCalls=[edit]),
        row("5", "gemini", "The export now streams its rows."),
    )
    (folder / ".project_root").write_text(str(core.project))
    sweep(core.store, core.settings, core.env, ["gemini"])
    card = "Fix the invoice export · outcome: The export now streams its rows. · edited: export.py"
    assert card in plain(briefed(core))


def test_a_scripts_prompt_can_be_found(holdover):
    send(Conversation(holdover), "List the outdated marzipan packages.", HEADLESS).stop()
    holdover.settle()
    assert any("outdated marzipan" in text for text in holdover.found("outdated marzipan"))


def as_release_0_2_left_it(path):
    """The same rows, in a file that has had only that release's migrations."""
    path.rename(later := path.with_name("later.db"))
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        for number in range(1, 8):
            database.executescript(f"{getattr(state, f'_VERSION_{number}')}; PRAGMA user_version = {number}")
        database.execute("ATTACH ? AS later", [str(later)])
        for table in ("readings", "withheld"):
            database.execute(f"INSERT INTO {table} SELECT * FROM later.{table}")
    later.unlink()


def test_what_release_0_2_stored_is_marked_and_nothing_returns(core, monkeypatch):
    kept, paused, forgotten = (Conversation(core) for _ in range(3))
    with monkeypatch.context() as release:
        release.setattr("hosts.claude_code.transcript.is_scripted", lambda *_, **__: False)
        release.setattr("hosts.claude_code.transcript.is_scheduled", lambda row: False)
        send(kept, "List the outdated packages.", HEADLESS).stop()
        send(kept, "Check the deploy.", SCHEDULED, "It is green.").stop()
        send(forgotten, "Price the liquorice.", {})
        send(forgotten, "Check the liquorice.", SCHEDULED).stop()
        core.run("pause")
        send(paused, "Price the marzipan.", HEADLESS)
        send(paused, "Check the marzipan.", SCHEDULED).stop()
        core.run("unpause")
        core.run("forget", "--session", forgotten.id, "--yes")
        core.stop()
        core.sweep()
    stored = core.store.catalog.session("claude-code", kept.id)
    assert [each.text for each in stored if each.is_typed] == ["List the outdated packages."]
    as_release_0_2_left_it(core.root / "state.db")

    core.run("stats")  # A worker reads the transcripts again by itself.
    eventually(lambda: not core.store.state.to_read_again())
    first, reply, tick, answer = core.store.catalog.session("claude-code", kept.id)
    assert [first, reply, answer] == [replace(stored[0], sender="script"), *stored[1:]]
    assert (tick.text, tick.sender) == ("Check the deploy.", "script")
    assert len(core.messages()) == 4 and core.files_holding("marzipan") == core.files_holding("liquorice") == []
