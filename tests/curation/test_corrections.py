"""However notes are superseded, reinstated and forgotten, one version holds."""

import pytest

from tests.support.conversation import Conversation


@pytest.fixture
def save(holdover):
    return lambda day, **fields: holdover.ask("remember", text=f"We deploy on {day}.", **fields)["id"]


def holding(holdover):
    notes = holdover.ask("browse", kinds=["note"])["items"]
    return [note["id"] for note in notes if note["status"] == "current"]


def test_reinstating_a_note_revives_nothing_else(holdover, save):
    Conversation(holdover).exchange("The release train leaves weekly.")
    holdover.run("sweep")
    message, old = holdover.messages()[0]["id"], save("Monday")
    new = save("Friday", supersedes=old)
    holdover.ask("revise", id=message, superseded_by=new)
    assert holdover.ask("revise", id=old, superseded_by="")["status"] == "current"
    assert holdover.ask("read", id=message)["status"] == "superseded"


def test_the_old_note_holds_again_once_its_correction_is_forgotten_or_deleted(holdover, save):
    old = save("Monday")
    holdover.ask("forget", ids=[save("Friday", supersedes=old)])
    assert holding(holdover) == [old]
    assert "superseded_by" not in next(holdover.vault.glob("notes/*")).read_text()
    save("Sunday", supersedes=old)
    next(holdover.vault.glob("notes/*sunday*")).unlink()
    assert holding(holdover) == [old]


def test_forgetting_the_middle_of_three_versions_leaves_the_last(holdover, save):
    middle = save("Tuesday", supersedes=save("Monday"))
    last = save("Friday", supersedes=middle)
    holdover.ask("forget", ids=[middle])
    assert holding(holdover) == [last]


def test_superseding_a_note_twice_leaves_the_latest(holdover, save):
    old = save("Monday")
    save("Tuesday", supersedes=old)
    latest = save("Friday", supersedes=old)
    assert holding(holdover) == [latest]


def test_changing_back_leaves_the_first(holdover, save):
    old = save("Monday")
    holdover.ask("revise", id=save("Friday", supersedes=old), superseded_by=old)
    assert holding(holdover) == [old]


def test_repeating_an_earlier_correction_leaves_the_last(holdover, save):
    first = save("Monday")
    middle = save("Tuesday", supersedes=first)
    last = save("Friday", supersedes=middle)
    holdover.ask("revise", id=first, superseded_by=middle)
    assert holding(holdover) == [last]
