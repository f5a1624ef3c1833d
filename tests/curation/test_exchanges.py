"""Acting on a whole exchange, undoing a correction, and paging the timeline, without the viewer's page."""

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import Settings
from plugin_core.store.store import Store
from tests.viewer.made_up import ACME, add_session


@pytest.fixture
def store(holdover):
    holdover.configure('model = "none"\n')
    return Store(Home(holdover.root), Settings())


def test_forget_takes_the_exchange_only_when_asked(holdover, store):
    said = [("user", "Which port does the kiln use?"), ("command", "ss -l"), ("assistant", "It listens on 7001.")]
    ids = add_session(store, "kiln", [*said, ("user", "Rename the favicon."), ("assistant", "It is icon.svg now.")])
    assert holdover.json("forget", ids[0], "--exchange", "--yes")["total_count"] == 3
    assert holdover.ask("forget", ids=[ids[3]])["total_count"] == 1
    assert [message["text"] for message in holdover.messages()] == ["It is icon.svg now."]


def test_undoing_a_correction_frees_the_messages_that_it_retired(holdover, store):
    [said] = add_session(store, "cache", [("user", "The session cache lives in Redis on port 6380.")])
    old = holdover.ask("remember", text="The session cache lives in Redis on port 6380.", project=ACME)
    holdover.settle()
    holdover.ask("remember", text="The session cache moved to Memcached.", supersedes=old["id"])
    assert holdover.ask("read", id=said)["status"] == "superseded"
    version = holdover.ask("read", id=old["id"])["version"]
    holdover.ask("revise", id=old["id"], superseded_by="")
    assert holdover.ask("read", id=said)["status"] == "current"
    with pytest.raises(HoldoverError, match="changed"):
        holdover.ask("revise", id=old["id"], text="Stale.", version=version)


def test_the_timelines_pages_keep_the_order_of_days_in_any_zone(holdover, store):
    days = [("user", f"Polish the lens, part {day}.", f"2026-04-{day:02}T23:00Z") for day in (1, 3, 5)]
    add_session(store, "long", days)
    for day in (2, 4):
        add_session(store, f"short-{day}", [("user", "Oil the hinge.")], start=f"2026-04-0{day}T01:00Z")

    def cards(**zone):
        pages = [holdover.ask("timeline", all_projects=True, limit=2, offset=at, **zone) for at in (0, 2, 4)]
        assert [page["has_more"] for page in pages] == [True, True, False]
        return [(card["ended"][8:10], card["day"]) for page in pages for card in page["cards"]]

    expected = [("05", 3), ("04", 1), ("03", 2), ("02", 1), ("01", 1)]
    assert cards(time_zone="Asia/Tokyo") == cards(time_zone="../no such zone", minutes_east=540) == expected
