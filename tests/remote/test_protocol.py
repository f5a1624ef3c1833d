"""What crosses the wire, also between different releases."""

from dataclasses import MISSING, fields

import pytest

from holdover.remote.protocol import Asked, Captured, Happened, SentMessage, SentNote, from_wire, to_wire
from plugin_core.events import Compacted, Compacting, ContextLost, Fork, Idle, Prompt, Resend, Session, Start
from plugin_core.lifecycle.observing import Hook
from plugin_core.projects import Project
from plugin_core.records import Message


def names(record):
    return {each.name for each in fields(record)}


@pytest.mark.parametrize(
    ("moment", "flags", "kinds"),
    [
        ("START", {}, [Start]),
        ("START", {"replay": True}, [Resend]),
        ("FORK", {}, [Fork]),
        ("COMPACTING", {}, [Compacting]),
        ("COMPACTED", {}, [Compacted]),
        ("IDLE", {"closes": True}, [ContextLost, Idle]),
        ("PROMPT", {"opens": True, "compacted_at": 5.0}, [Start, Compacted, Prompt]),
        ("PROMPT", {"opens": True, "fleeting": True}, [ContextLost, Start, Prompt]),
    ],
)
def test_events_cross_the_wire_as_the_first_release_spelled_them(moment, flags, kinds):
    sent = Happened(moment, ("shop",), "codex", "s1", **flags)
    events = from_wire(sent, Session("codex", "s1", ""))
    assert list(map(type, events)) == kinds
    assert to_wire(Hook(events, Project("shop"), True, True)) == sent


def test_every_field_of_a_message_is_sent():
    assert names(SentMessage) == names(Message)


@pytest.mark.parametrize(
    ("record", "required"),
    [
        (Asked, ""),
        (Captured, ""),
        (Happened, "moment project host session"),
        (SentMessage, "id project host session role text time"),
        (SentNote, "id project host kind text time imported_from"),
    ],
)
def test_no_field_is_required_that_the_first_release_may_leave_out(record, required):
    assert {each.name for each in fields(record) if each.default is each.default_factory is MISSING} == {
        *required.split()
    }


def test_what_a_later_client_adds_is_passed_over(alice):
    later = {"colour": "red"}
    said = {"id": "1", "project": "shop", "host": "codex", "session": "s1", "role": "aside", "text": "Hi.", "time": 1}
    kept = {"id": "2", "project": "", "host": "codex", "kind": "omen", "text": "Tabs.", "time": 2, "imported_from": "a"}
    captured = {"messages": [said | later], "notes": [kept | later]}
    assert alice.http.post("/captures", json=captured | later).json() == {"added": 2}
    browsed = alice.http.post("/operations/browse", json={"project": ["shop"]} | later).json()
    assert sorted(each["text"] for each in browsed["items"]) == ["Hi.", "Tabs."]

    alice.ask("remember", text="Branches are named after rivers.", pin=True, colour=None)
    assert alice.moment("NAP", "s2") == ""
    assert "rivers" in alice.moment("START", "s2", **later)


def test_a_filter_that_the_server_does_not_know_forgets_nothing(alice):
    alice.say("Hello.", "Hi.")
    refusal = alice.attempt("forget", session="s1", speakers=["ann"])
    assert refusal.status_code == 422 and "has no `speakers`" in refusal.text
    assert alice.ask("browse", speakers=[])["total_count"] == 2


def test_a_server_knows_who_sent_each_prompt(alice):
    def said(number, session, role, text, sender=""):
        place = {"id": str(number), "project": "shop", "host": "codex", "session": session, "time": number}
        return place | {"role": role, "text": text, "sender": sender}

    messages = [
        said(1, "s1", "user", "Fix the invoice export."),
        said(2, "s1", "user", "Never stop with failing tests.", "hook"),
        said(3, "s1", "assistant", "The export now streams its rows."),
        said(4, "s2", "user", "List the outdated packages.", "script"),
        said(5, "s2", "assistant", "No package is outdated."),
    ]
    assert alice.http.post("/captures", json={"messages": messages}).json() == {"added": 5}
    brief = alice.moment("START", "s3")
    assert "outcome: The export now streams" in brief and "outdated" not in brief
