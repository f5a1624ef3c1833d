"""Whose things are in a shared project, and what a person brings to a server."""

import time

import pytest

from tests.support.conversation import Conversation
from tests.support.talk import briefed

ASKED, ANSWERED = "Fix the rounding bug in the cart.", "The cart rounded each line. It now rounds the total once."


@pytest.fixture
def team(server, alice):
    name = f"example.com/acme/{alice.name}"
    server.owner.configure(f'shared_projects = ["{name}"]\nserver_owners = ["boss"]')
    alice.say(ASKED, ANSWERED, "Remember that carts round once.", "Noted.", here=name)
    alice.settle()
    yield name
    server.owner.configure("")


def messages(person, team):
    return person.ask("browse", kinds=["message"], here=team)["items"]


def test_my_work_is_mine_and_anothers_has_their_name(alice, bob, team):
    question = "What did I do today?"
    assert "rounding" in alice.moment("PROMPT", "next", team, prompt=question)
    assert "Work in the time" not in bob.moment("PROMPT", "first", team, prompt=question)
    assert not bob.ask("recall", query=question, here=team)["notice"]
    brief = bob.moment("START", "second", team)
    assert "teammates" in brief and f"by {alice.name}" in brief and "Last sessions" not in brief
    bob.ask("remember", text="Releases are on Tuesdays.", here=team)
    authors = {item["text"]: item["author"] for item in alice.ask("browse", here=team)["items"]}
    assert authors.pop("Releases are on Tuesdays.") == bob.name and set(authors.values()) == {alice.name}


def test_only_its_author_or_an_owner_changes_a_conversation(server, alice, bob, team):
    before = messages(bob, team)
    id, session = before[0]["id"], before[0]["session"]
    note = bob.ask("remember", text="Totals are in cents.", here=team)["id"]
    for operation, arguments in [
        ("forget", {"ids": [id]}),
        ("forget", {"ids": [id], "whole_session": True}),
        ("forget", {"session": session}),
        ("remember", {"text": "Not so.", "supersedes": id}),
        ("revise", {"id": id, "superseded_by": note}),
    ]:
        assert "only they or the server's owner" in bob.attempt(operation, here=team, **arguments).text
    bob.ask("forget", project=team, here=team)
    assert messages(bob, team) == before
    alice.ask("forget", ids=[id], here=team)
    server.admit("boss").ask("forget", session=session, here=team)
    assert messages(bob, team) == []


def test_the_server_dates_things_in_the_askers_zone(alice):
    alice.say(ASKED, ANSWERED)
    for zone, hours in (("Pacific/Kiritimati", 14), ("-1100", -11)):
        today = time.strftime("%Y-%m-%d", time.gmtime(time.time() + hours * 3600))
        assert today in alice.moment("START", zone, zone=zone)


def test_notes_and_rules_are_offered_and_brought_once(holdover, alice, home):
    port = holdover.ask("remember", text="Staging listens on port 5432.")["id"]
    port = holdover.ask("remember", text="Staging listens on port 6543.", supersedes=port)["id"]
    holdover.ask("attach", id=port, name="ports.txt", base64="NjU0Mw==")
    holdover.ask("remember", text="Always squash commits.", kind="preference", valid_from="2999-01-01T00:00Z")
    Conversation(holdover).exchange("From now on, never push to main.")
    holdover.run("config", "set", "server", alice.url)
    assert "holdover bring" in holdover.run("config", "set", "token", alice.token).stderr
    assert "holdover bring" in holdover.run("list").stderr
    assert "holdover bring" in holdover.run("doctor", check=False).stdout
    assert "holdover bring" in holdover.hook("claude-code", Conversation(holdover).payload("SessionStart"))

    for command in ("bring", "sweep", "bring"):
        holdover.run(command)
    assert holdover.run("list").stderr == ""
    [fact] = holdover.json("list", "--kind", "fact")["items"]
    assert "6543" in fact["text"] and len(fact["attachments"]) == 1
    rules = holdover.ask("rules")
    assert (len(rules["rules"]), len(rules["proposals"])) == (1, 1)
    assert "push to main" in briefed(holdover).partition("## The user's standing rules")[2]


def test_a_thread_is_brought_with_its_sessions(holdover, alice):
    Conversation(holdover).exchange(ASKED, ANSWERED)
    holdover.ask("name_thread", name="rounding", state="Tax lines are next.")
    holdover.configure(f'server = "{alice.url}"\ntoken = "{alice.token}"')
    for command in ("bring", "sweep"):
        holdover.run(command)
    state = holdover.ask("continue_thread", name="rounding", dry_run=True)["state"]
    assert "Tax lines are next." in state and ASKED in state


def test_a_teammates_note_is_forgotten_by_name_and_never_by_a_filter(alice, bob, team):
    bob.ask("remember", text="Totals are in cents.", here=team)
    bob.ask("forget", project=team, here=team)
    [left] = alice.ask("browse", kinds=["note"], here=team)["items"]
    assert left["author"] == alice.name
    bob.ask("forget", ids=[left["id"]], here=team)
    assert alice.ask("browse", kinds=["note"], here=team)["items"] == []
