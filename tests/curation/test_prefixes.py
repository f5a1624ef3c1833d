"""The start of an id serves wherever the id does."""

import pytest

from plugin_core.errors import HoldoverError
from tests.support.conversation import Conversation
from tests.support.talk import load

SESSIONS = ("0b5f2c1e-aaaa-4000-8000-000000000001", "0b5f77d3-bbbb-4000-8000-000000000002")


@pytest.fixture(autouse=True)
def history(holdover):
    holdover.configure('model = "none"')
    for session, subject in zip(SESSIONS, ("kiosk", "ledger"), strict=True):
        Conversation(holdover, id=session).user(f"Why is the {subject} slow?").assistant(f"A cold {subject} cache.")
    holdover.run("sweep")
    (holdover.vault / "notes").mkdir(exist_ok=True)
    for id, text in (
        ("nabcdefghaaaa", "Cache fonts."),
        ("nabcdefghbbbb", "Cache rates."),
        ("nzebrazebraaa", "Be brief."),
    ):
        (holdover.vault / "notes" / f"{id}.md").write_text(f"---\nid: {id}\n---\n{text}\n")
    holdover.settle()


def test_a_unique_start_is_enough_and_an_ambiguous_one_lists_the_choices(holdover):
    message = holdover.messages()[0]["id"]
    assert [holdover.ask("read", id=start)["id"] for start in (message[:7], " NZEB ")] == [message, "nzebrazebraaa"]
    assert holdover.ask("read", id="0b5f2")["messages"] == holdover.ask("read", id=SESSIONS[0])["messages"]
    assert all("ledger" in text for text in holdover.found("cache slow", session="0b5f7"))
    assert holdover.ask("browse", session="0b5f7")["total_count"] == 2
    assert holdover.ask("name_thread", name="kiosk", session="0b5f2")["sessions"] == [f"claude-code:{SESSIONS[0]}"]
    new = holdover.ask("remember", text="Be thorough.", supersedes="nzebr", sources=[message[:7]])
    holdover.ask("revise", id=new["id"][:8], link=["cites:nabcdefgha"])
    linked = {node["id"] for node in holdover.ask("explore", id=new["id"][:7])["nodes"]}
    assert linked == {"nzebrazebraaa", "nabcdefghaaaa", message}

    for start, choices in (("nabc", "nabcdefghaaaa, nabcdefghbbbb"), ("0b5f", ", ".join(SESSIONS))):
        assert choices in holdover.run("show", start, check=False).stderr
    for nothing in ("nze", "nz_b", "n%%%", "0b5*"):
        with pytest.raises(HoldoverError, match="No memory has the id"):
            holdover.ask("read", id=nothing)
    titled = holdover.ask("remember", text="A title comes first.", title="nzeb")
    assert holdover.ask("read", id="nzeb")["id"] == titled["id"]


def test_deleting_takes_eight_characters_and_never_guesses(holdover):
    load(holdover, {"support-12": ["Hello."]})
    before = holdover.ask("browse")["total_count"]
    for operation, arguments, refusal in (
        ("forget", {"ids": ["nzebra"]}, "at least 8"),
        ("forget", {"session": "0b5f2c1"}, "at least 8"),
        ("revise", {"id": "nzebra", "text": "Changed."}, "at least 8"),
        ("forget", {"ids": ["nzebrazebraaa", "nabcdefgh"]}, "Several ids"),
        ("forget", {"ids": ["support-1"]}, "in full: support-12"),
        ("forget", {"session": "support-1"}, "in full: support-12"),
    ):
        with pytest.raises(HoldoverError, match=refusal):
            holdover.ask(operation, **arguments)
    assert holdover.ask("browse")["total_count"] == before

    assert holdover.ask("forget", ids=["nzebraze", "0b5f2c1e"])["total_count"] == 3
    assert holdover.ask("forget", session="0b5f77d3")["total_count"] == 2
    assert holdover.ask("browse")["total_count"] == before - 5
