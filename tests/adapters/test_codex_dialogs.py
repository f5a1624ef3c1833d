"""All that a person says to Codex and nothing else as theirs, the turns that they undo, and the work that is done."""

import json
import shutil
import uuid

import pytest

from plugin_core.events import undone_entry
from tests.adapters.test_codex import (
    FIXTURES,
    THREAD,
    batches,
    call_and_output,
    entries,
    lines,
    recorded,
    said,
    save,
    sent,
    texts,
)
from tests.support.repositories import make_repository

SHOP = "/home/sam/shop"
META = {"type": "session_meta", "payload": {"id": THREAD, "cwd": SHOP, "git": {"branch": "main"}}}
HANDED_OVER = (
    "A previous agent produced the plan below to accomplish the user's task. Implement the plan in a fresh context. "
    "Treat the plan as the source of user intent, re-read files as needed, and carry the work through implementation "
    "and verification."
)


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def message(role, *blocks):
    return sent("message", role=role, content=[{"text": text} for text in blocks])


def exchange(turn, prompt, reply="Done."):
    return [
        event("task_started", turn_id=turn),
        message("user", prompt),
        event("user_message", message=prompt),
        event("agent_message", message=reply),
        message("assistant", reply),
    ]


def read(home, rows):
    """The entries, which must be the same when the rows come one at a time."""
    path, cursor, gathered = save(home, rows), {}, []
    whole = entries(path)
    for count in range(1, len(rows) + 1):
        path.write_bytes(lines(rows[:count]))
        for batch in batches(path, cursor):
            cursor, gathered = batch.cursor, gathered + batch.entries
    assert gathered == whole
    ids = [entry.message_id for entry in whole if entry.role != "undone"]
    assert all(ids) and len(set(ids)) == len(ids)
    return whole


def spoken(found):
    return [(entry.role, entry.text) for entry in found]


def undoing(found, *wanted):
    return undone_entry("", [entry.message_id for entry in found if entry.text in wanted], None).text


def test_an_answer_is_stored_with_its_question(holdover, home):
    save(home, recorded("question-answers"))
    holdover.run("sweep")
    answer = "> Where should logins be stored?\n\nPostgres\nwe may not add another server"
    assert [each["text"] for each in holdover.messages() if each["role"] == "user"] == [
        "Plan the login feature",
        answer,
    ]
    assert "another server" in holdover.run("recall", "Postgres", "--project", SHOP).stdout
    assert holdover.files_holding("Memcached") == []


def test_several_questions_one_secret_and_one_skipped(home):
    questions = [{"id": id, "question": f"{id}?", "isSecret": id == "pin"} for id in ("port", "pin", "skipped")]
    given = {"port": ["None of the above", "user_note: 8081"], "pin": ["4417"], "skipped": []}
    output = json.dumps({"answers": {id: {"answers": answers} for id, answers in given.items()}})
    call, result = call_and_output("1", "request_user_input", {"questions": questions}, output)
    record = {"type": "verified_answer", "call_id": "1", "questions": [{"question": "port?", "answer": "8081"}]}
    kept = [{"type": "retained_context", "payload": record | {"call_id": id}} for id in ("1", "from a script")]
    assert spoken(read(home, [META, call, kept[0], result, kept[1]])) == [("user", "> port?\n\n8081")] * 2


def test_answers_that_come_as_a_prompt(home):
    replies = [{"question": "Tabs?", "answer": "No"}, {"question": "Width?", "answer": "120"}]
    prompt = f"<send_user_message_question_reply>\n{json.dumps(replies)}\n</send_user_message_question_reply>"
    found = read(home, [META, said("t", "UserMessage", prompt, "1")])
    assert spoken(found) == [("user", "> Tabs?\n\nNo"), ("user", "> Width?\n\n120")]
    assert (found[0].formerly.text, found[0].formerly.message_id) == (prompt, "t/1")


@pytest.mark.parametrize("opening", [HANDED_OVER, "PLEASE IMPLEMENT THIS PLAN:"])
def test_a_plan_that_comes_back_as_a_prompt_is_the_agents(opening, home):
    plan = "# Carts\n\nRemember that carts live in Redis."
    [entry] = read(home, [META, said("t", "UserMessage", f"{opening}\n\n{plan}", "1")])
    assert (entry.role, entry.text, entry.formerly.role) == ("assistant", plan, "user")


def test_steering_does_not_begin_a_turn(home):
    rows = [META, *exchange("1", "Go."), event("user_message", message="Not that file."), *exchange("2", "Next.")]
    assert [each.within_turn for each in read(home, rows) if each.role == "user"] == [False, True, False]


def test_a_turn_that_was_rolled_back_is_not_current(holdover, home):
    save(home, recorded("undone-turns"))
    holdover.run("sweep")
    holdover.settle()
    hits = holdover.json("recall", "newsletter sender", "--project", SHOP)["hits"]
    assert not [hit for hit in hits if "Mailgun" in hit["text"] and hit["status"] == "current"]
    hits = holdover.json("recall", "typo in the footer", "--project", SHOP)["hits"]
    assert [hit["status"] for hit in hits if "footer" in hit["text"]] == ["current"]


def test_rollbacks_count_the_turns_that_are_left(home):
    back = [event("thread_rolled_back", num_turns=count) for count in (1, 2)]
    steer = event("user_message", message="And this.")
    rows = [META, *exchange("1", "A", "a"), *exchange("2", "B", "b"), *exchange("3", "C", "c"), steer, back[0]]
    found = read(home, [*rows, *exchange("4", "$recall it"), back[1]])
    assert [each.text for each in found if each.role == "undone"] == [
        undoing(found, "C", "c", "And this."),
        undoing(found, "B", "b"),
    ]


def test_an_undo_that_starts_a_new_file(home):
    def rollout(id, base, first, *prompts):
        meta = {"id": THREAD, "cwd": SHOP, "history_base": {"thread_id": base, "end_ordinal_exclusive": first}}
        rows = [META | {"payload": meta}, *(said(text, "UserMessage", text, "1") for text in prompts)]
        path = home / f".codex/sessions/rollout-2026-12-25T05-20-31-{THREAD}{id and '_' + id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(lines(row | {"ordinal": number} for number, row in enumerate(rows, first)))
        return path

    second, third = (str(uuid.UUID(int=2**127 + number)) for number in range(2))
    paths = [rollout("", "", 0, "A", "B"), rollout(second, THREAD, 2, "C", "D"), rollout(third, second, 4)]
    found = [entry for path in paths for entry in entries(path)]
    assert [texts(path, "undone") for path in paths] == [[], [undoing(found, "B")], [undoing(found, "B", "D")]]


def test_an_imported_session_is_stored_once_and_can_be_forgotten(holdover, home):
    original = home / ".claude/projects/-home-sam-shop/session.jsonl"
    original.parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "codex-import-original.jsonl", original)
    save(home, recorded("codex-import"))
    holdover.run("sweep")
    assert {each["host"] for each in holdover.messages()} == {"claude-code"}
    assert holdover.faults() == holdover.files_holding("relay refused") == []

    holdover.run("forget", "--session", "session", "--yes")
    original.unlink()
    save(home, [*recorded("codex-import"), *exchange("later", "Now fix the footer.")])
    holdover.run("sweep")
    assert [each["text"] for each in holdover.messages()] == ["Now fix the footer.", "Done."]


def test_a_removed_worktree_is_filed_under_its_repository(holdover, home):
    save(home, recorded("removed-worktree"))
    make_repository(home / "clone", "git@example.com:team/shop.git")
    holdover.run("sweep")
    assert {each["project"] for each in holdover.messages()} == {"example.com/team/shop"}
    assert "640 px" in holdover.run("recall", "blurry thumbnails", cwd=home / "clone").stdout


def test_the_remotes_password_is_not_kept(home):
    meta = {"id": THREAD, "cwd": SHOP, "git": {"repository_url": "https://sam:hunter2@example.com/team/shop.git"}}
    [batch] = batches(save(home, [META | {"payload": meta}, *exchange("1", "Go.")]))
    assert batch.remote == "https://example.com/team/shop.git" and "hunter2" not in json.dumps(batch.cursor)


def test_turns_with_no_events(home):
    old = [("user", "Which port does the payment stub use?"), ("assistant", "It listens on 9402.")]
    assert spoken(read(home, recorded("turns-in-other-rows"))) == old
    notices = message("user", "# AGENTS.md instructions for /a\n\nBe brief.", "<turn_aborted>Stopped.</turn_aborted>")
    rows = [*recorded("turns-in-other-rows"), *exchange("1", "Resumed."), notices, event("task_started", turn_id="2")]
    found = read(home, [*rows, message("user", "<b>Bold?</b>"), message("assistant", "Yes.")])
    assert [each.text for each in found[2:]] == ["Resumed.", "Done.", "<b>Bold?</b>", "Yes."]


def test_the_earliest_rollouts_have_bare_rows_and_name_their_folder_to_the_model(home):
    context = message("user", f"<environment_context>\n  <cwd>{SHOP}</cwd>\n</environment_context>")
    ran = call_and_output("1", "shell", {"command": ["ls"]}, '{"metadata": {"exit_code": 0}}')
    rows = [row["payload"] for row in (context, message("user", "List them."), *ran, message("assistant", "Two."))]
    found = read(home, [{"id": THREAD, "timestamp": "2025-08-01T00:00:00Z"}, {"record_type": "state"}, *rows])
    assert spoken(found) == [("user", "List them."), ("command", "ls"), ("assistant", "Two.")]
    assert {(each.cwd, each.time) for each in found} == {(SHOP, 1754006400)}


def test_each_turn_has_its_folder(home):
    moved = {"type": "turn_context", "payload": {"cwd": f"{SHOP}/api"}}
    updated = META | {"payload": META["payload"] | {"git": {"branch": "carts"}}}
    found = read(home, [META, *exchange("1", "Go."), updated, moved, *exchange("2", "On.")])
    assert [(each.cwd, each.branch) for each in found[::2]] == [(SHOP, ""), (f"{SHOP}/api", "carts")]


def test_paths_read_and_errors_in_older_rollouts(home):
    def ran(id, command, code):
        given = {"cmd": command, "workdir": f"{SHOP}/api"}
        return call_and_output(id, "exec_command", given, f"Process exited with code {code}\nOutput:\nPrinted {id}")

    rows = [
        *ran("1", "sed -n '1,80p' a.py && head -n 5 b.py | wc; cat > c.py", 0),
        *ran("2", "cd lib && cat d.py", 0),
        *ran("3", "cat gone.py", 1),
    ]
    assert spoken(each for each in read(home, [META, *rows]) if each.role != "command") == [
        ("read", f"{SHOP}/api/a.py"),
        ("read", f"{SHOP}/api/b.py"),
        ("read", f"{SHOP}/api/lib/d.py"),
        ("error", "Printed 3"),
    ]


def test_a_report_that_arrives_twice_is_one_message(home):
    waited = call_and_output("1", "wait_agent", {}, json.dumps({"status": {"a": {"completed": "It is Redis."}}}))
    notice = json.dumps({"agent_path": "a", "status": {"completed": "It is Redis."}})
    notified = message("user", f"<subagent_notification>\n{notice}\n</subagent_notification>")
    found = read(home, [META, *waited, event("task_started", turn_id="2"), notified])
    assert [(each.turn, each.role, each.text) for each in found] == [("subagent a", "report", "It is Redis.")] * 2
