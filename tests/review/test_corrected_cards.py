"""A card that the person has corrected."""

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.util.times import iso, now
from tests.support.conversation import Conversation
from tests.support.reviewing import review

REVIEWS = {"goal": "Speed up the nightly export", "outcome": "It streams now."}
THEIRS = {"goal": "Stop the warehouse export from timing out", "outcome": "Half done.", "open": "Tune the batch size."}


@pytest.fixture
def first(core, chat):
    chat.exchange("Why does the nightly export time out?", "It loaded all rows at once. It now streams.")
    return core.messages()[0]["id"]


def reviewed(ask):
    return review(ask, lambda request: request.answer(card=REVIEWS))


def test_it_reaches_the_brief_and_outlasts_a_review_until_the_session_goes_on(core, chat, ask, first):
    assert ask("session_card", id=first)["written_by"] is None
    assert ask("correct_card", id=first, **THEIRS).items() >= (THEIRS | {"written_by": "person"}).items()
    assert "Tune the batch size" in Conversation(core).start()

    assert reviewed(ask)["sessions"] == 1, "a corrected card does not make the session count as read"
    assert ask("session_card", id=first)["goal"] == THEIRS["goal"]
    chat.write(type="user", message={"content": "Now tune the batch size."}, timestamp=iso(now() + 5)).stop()
    reviewed(ask)
    assert ask("session_card", id=first).items() >= (REVIEWS | {"written_by": "review"}).items()


def test_it_is_forgotten_with_its_session(core, ask, first):
    ask("correct_card", id=first, **THEIRS)
    core.ask("forget", ids=[first], whole_session=True)
    assert ask("browse")["items"] == []


def test_a_stale_or_empty_correction_is_refused(ask, first):
    seen = ask("session_card", id=first)["version"]
    reviewed(ask)
    with pytest.raises(HoldoverError, match="changed by someone else"):
        ask("correct_card", id=first, version=seen, **THEIRS)
    with pytest.raises(HoldoverError, match="needs a goal"):
        ask("correct_card", id=first, goal=" ")
    assert ask("session_card", id=first)["goal"] == REVIEWS["goal"]


def test_the_timeline_has_it_on_the_last_day_of_a_long_session(core, chat, ask):
    for day, prompt in ((2, "Profile the nightly export."), (3, "Stream the rows in batches.")):
        chat.write(type="user", message={"content": prompt}, timestamp=f"2026-03-0{day}T09:00:00Z")
    chat.stop()
    ask("correct_card", id=core.messages()[0]["id"], **THEIRS)
    assert [card["outcome"] for card in ask("timeline")["cards"]] == [THEIRS["outcome"], None]
