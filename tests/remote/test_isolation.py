"""Whatever one person asks of the server, they get nothing of another's."""

import pytest

from plugin_core.operations.registry import SERVED

QUESTION = "The nightly export to the warehouse keeps timing out after ten minutes. What should we do about it?"
ANSWER = "The export times out because it loads every row at once. Stream it in quokka batches of 750 rows."
REWORDED = "our overnight warehouse export job hit its timeout again, how do I fix it"


@pytest.fixture
def team(server, alice):
    """A project that is shared for the length of one test."""
    server.owner.configure(f'shared_projects = ["git@example.com:Acme/{alice.name}.git"]')
    yield f"example.com/acme/{alice.name}"
    server.owner.configure("")


def fill(alice):
    """Some of everything, and each with the word quokka."""
    alice.say(QUESTION, ANSWER)
    alice.say("Remember that in all my projects the mascot is a quokka.", "Noted.", session="s2")
    note = alice.ask("remember", text="Deploys need the quokka key.", title="Deploy key", pin=True)
    alice.ask("attach", id=note["id"], name="key.txt", base64="cXVva2th")
    alice.ask("remember", text="I prefer quokka tabs.", kind="preference", everywhere=True)
    alice.ask("remember", text="export.py is generated from the quokka schema.")
    alice.ask("keep_document", location="guide.md", title="Guide", text="The quokka guide.")
    alice.moment("PROMPT", "s1", prompt="where is the quokka key for deploys")
    alice.ask("name_thread", name="export work", state="quokka is next")
    alice.ask("continue_thread", name="export work")
    alice.settle()
    return note["id"], alice.ask("sessions", session="s1")["sessions"][-1]["id"]


def everything_of(person):
    return person.ask("browse", all_projects=True, limit=100)["items"]


def test_no_operation_shows_or_changes_what_is_anothers(alice, bob):
    note, message = fill(alice)
    before = everything_of(alice)
    assert "750 rows" in alice.moment("PROMPT", "new", prompt=REWORDED)
    own = bob.ask("remember", text="Bob's own note about deploys.")["id"]
    filed = f"@{alice.name}"
    projects = [None, "shop", filed, f"{filed}/shop", f"../{filed}/shop", f"{alice.name}/shop", "/", "~", "."]
    scopes = [*({"project": each} for each in projects), {"all_projects": True}]
    scopes += [{"session": "s1"}, {"session": f"{filed}/s1"}]
    names = [note, message, "Deploy key", "export work", "s1", f"{filed}/s1"]

    listings = [(operation, scope) for operation in ("browse", "sessions", "timeline", "graph") for scope in scopes]
    listings += [("recall", scope | {"query": "deploys key export mascot"}) for scope in scopes]
    listings += [("blame", {"file": "export.py", "project": each}) for each in projects]
    listings += [("recall", {"query": "export.py", "all_projects": True})]
    listings += [("tend", {"project": each}) for each in projects]
    listings += [(name, {"project": each}) for name in ("rules", "learn", "review_queue") for each in projects]
    listings += [(name, {"all_projects": True}) for name in ("rules", "review_queue")]
    listings += [("review_request", {"ids": [message], "readable": [message]})]
    listings += [("why", {"all_projects": True}), ("list_threads", {"all_projects": True}), ("stats", {})]
    listings += [("list_muted", {}), ("origins", {}), ("unfinished", {})]
    listings += [("keep_document", {"location": "guide.md", "title": "Guide", "text": "Bob's."}), ("leave_thread", {})]
    listings += [("forget", scope) for scope in scopes[2:] if "all_projects" not in scope]
    opening = ("read", "explore", "conversation", "session_card")
    refused = [(operation, {"id": name}) for operation in opening for name in names]
    for name in names:
        refused += [
            ("revise", {"id": name, "text": "Changed."}),
            ("revise", {"id": own, "link": [name]}),
            ("revise", {"id": own, "superseded_by": name}),
            ("remember", {"text": "New.", "supersedes": name}),
            ("remember", {"text": "New.", "sources": [name]}),
            ("attach", {"id": name, "name": "a.txt", "base64": "aGk="}),
            ("forget", {"ids": [name]}),
            ("mute", {"ids": [name]}),
            ("effects", {"action": "forget", "ids": [name]}),
            ("correct_card", {"id": name, "goal": "Changed."}),
            ("accept_rules", {"ids": [name]}),
            ("reject_rules", {"ids": [name]}),
            ("continue_thread", {"name": name}),
            ("name_thread", {"name": "mine", "session": name}),
        ]
    refused += [(operation, {"id": f"attachments/{note}/key.txt"}) for operation in ("read_attachment", "detach")]
    refused += [("save_review", {"id": alice.ask("learn")["id"], "answer": '{"sessions": [{"session": "A"}]}'})]
    assert {operation for operation, _ in listings + refused} == set(SERVED)

    for operation, arguments in refused:
        response = bob.attempt(operation, **arguments)
        assert response.status_code == 422 and "quokka" not in response.text, (operation, arguments)
    for operation, arguments in listings:
        shown = str(bob.ask(operation, **arguments))
        assert not [each for each in ("quokka", note, message, alice.name) if each in shown], (operation, arguments)
    assert bob.ask("stats")["messages"] == 0
    assert [bob.attempt("why", number=number).status_code for number in range(1, 30)] == [422] * 29

    for here in ("shop", filed, f"{filed}/shop"):
        for session in ("s1", f"{filed}/s1"):
            for moment in ("START", "PROMPT", "COMPACTED"):
                assert "quokka" not in bob.moment(moment, session, here, prompt=REWORDED)
    bob.ask("forget", all_projects=True)
    assert everything_of(alice) == before
    assert "quokka is next" in alice.moment("START", "later"), "her thread is still the one being continued"


def test_a_person_with_nothing_stored_sees_nothing(alice, bob):
    alice.ask("remember", text="The safe opens with nougat.", everywhere=True)
    assert alice.found("safe marzipan nougat", all_projects=True) == ["The safe opens with nougat."]
    assert bob.found("safe marzipan nougat", all_projects=True) == []
    assert bob.moment("START", "s1") == "", "nor does the owner's own pinned note come"


def test_in_a_shared_project_ones_rules_bind_nobody_else(alice, bob, team):
    alice.say("From now on, name branches after quokkas.", "Noted.", here=team)
    assert "standing rules" in alice.moment("START", "next", team)
    assert "standing rules" not in bob.moment("START", "first", team)
    assert bob.ask("learn", project=team)["text"] == "" != alice.ask("learn", project=team)["text"]


def test_links_in_text_neither_reach_nor_reveal_anothers_notes(alice, bob, team):
    hers = alice.ask("remember", text="Releases are on Tuesdays.", title="Release day")["id"]
    for here in ("shop", team):
        text = f"- supersedes [[{hers}]]\n- cites [[Release day]]"
        assert bob.ask("read", id=bob.ask("remember", text=text, here=here)["id"])["links"] == []
        assert "release-day" in [each["target"] for each in bob.ask("tend", here=here)["broken_links"]["items"]]
    assert alice.ask("read", id=hers)["status"] == "current"


def test_the_same_capture_is_stored_once_for_each_person(alice, bob):
    assert [alice.say("Hello.", "Hi."), alice.say("Hello.", "Hi.")] == [2, 0]
    alice.ask("forget", ids=["s1"])
    assert [alice.say("Hello.", "Hi."), bob.say("Hello.", "Hi.")] == [0, 2]


def test_a_shared_project_is_shared_and_nothing_else(server, alice, bob, team):
    alice.say(QUESTION, ANSWER, here=team)
    alice.say("Remember that in all my projects the mascot is a wombat.", "Noted.", session="s2")
    alice.ask("remember", text="Branches are named after rivers.", pin=True, here=team)
    alice.settle()
    assert "wombat" in alice.moment("PROMPT", "s3", team, prompt="which animal is the mascot in all my projects")
    assert "wombat" in str(alice.ask("why", here=team))
    alice.ask("name_thread", name="export", state="her next step", session="s1", here=team)
    alice.ask("continue_thread", name="export", here=team)

    assert "750 rows" in bob.moment("PROMPT", "b1", team, prompt=REWORDED)
    brief = bob.moment("START", "b2", team)
    assert "rivers" in brief and "her next step" not in brief
    assert "her next step" in bob.ask("continue_thread", name="export", here=team)["state"]
    seen = [bob.ask("why", here=team, all_projects=True, limit=100), everything_of(bob), bob.ask("stats")]
    assert "wombat" not in str(seen)

    alice.ask("revise", id="export", everywhere=True, text="now private", here=team)
    assert "now private" not in bob.moment("START", "b3", team)

    server.owner.configure("")
    assert everything_of(bob) == []


def test_in_a_shared_project_the_recall_log_is_each_persons_own(alice, bob, team):
    alice.moment("PROMPT", "s1", team, prompt="why is the wombat build red")
    assert alice.ask("stats", here=team)["recall"]["prompts"] == 1
    assert bob.ask("stats", here=team)["recall"]["prompts"] == 0
    [hers] = alice.ask("why", here=team)["prompts"]
    assert (hers["prompt"], hers["project"]) == ("why is the wombat build red", team)

    bob.moment("PROMPT", "s1", team, prompt="why is the numbat build green")
    for everywhere in (False, True):
        his = bob.ask("why", here=team, all_projects=everywhere, limit=100)["prompts"]
        assert [each["prompt"] for each in his] == ["why is the numbat build green"]
    assert bob.attempt("why", here=team, number=hers["number"]).status_code == 422
    assert [each.ask("stats", here=team)["recall"]["prompts"] for each in (alice, bob)] == [1, 1]


def test_why_does_not_show_what_became_of_a_note_that_is_shared_no_more(alice, bob, team):
    note = alice.ask("remember", text="Release branches are named after rivers.", here=team)["id"]
    alice.settle()
    bob.moment("PROMPT", "s1", team, prompt="what are release branches named after")
    assert [each["id"] for each in bob.ask("why", here=team)["prompts"][0]["candidates"]] == [note]
    alice.ask("revise", id=note, everywhere=True, text="My wombat is ill.", here=team)
    assert "wombat" not in str(bob.ask("why", here=team))


def test_results_use_a_persons_own_names_and_no_path_of_the_server(server, alice):
    alice.say("Hello.", "Hi.", here="/home/alice/shop")
    note = alice.ask("remember", text="I prefer tabs.", kind="preference", everywhere=True)
    read = alice.ask("read", id="s1")
    assert (note["project"], read["project"], read["session"]) == (None, "/home/alice/shop", "s1")
    assert len(read["messages"]) == alice.ask("browse", session="s1")["total_count"] == 2
    assert set(alice.ask("stats")["projects"]) == {"global", "/home/alice/shop"}
    assert "· global] " in alice.moment("START", "s2")
    assert str(server.owner.root) not in str(read)


@pytest.mark.parametrize("operation", ["probe", "distil", "where", "find", "ask", "sweep"])
def test_other_operations_are_not_served(alice, operation):
    assert alice.attempt(operation).json() == {"error": f"A server does not offer {operation}."}


def test_the_start_of_an_id_finds_ones_own_and_tells_nothing_of_anothers(alice, bob):
    for person, session in ((alice, "0b5f2c1e-alice"), (bob, "0b5f77d3-bob"), (bob, "0b5f99aa-bob")):
        person.say("Hello.", "Hi.", session=session)
    hers = alice.ask("remember", text="The quokka key.")["id"]
    assert alice.ask("read", id="0b5f")["session"] == "0b5f2c1e-alice"
    assert alice.ask("read", id=hers[:5])["id"] == hers
    assert "0b5f77d3-bob, 0b5f99aa-bob. " in bob.attempt("read", id="0b5f").text
    for start in (hers[:7], hers[:10], "0b5f2c", "0b5f2c1e", f"@{alice.name}/0b5f"):
        for operation, arguments in (("read", {"id": start}), ("forget", {"ids": [start]})):
            assert "No memory has the id" in bob.attempt(operation, **arguments).text
        assert bob.ask("forget", session=start)["total_count"] == bob.ask("browse", session=start)["total_count"] == 0
    assert bob.ask("forget", ids=["0b5f77d3"])["total_count"] == 2
    assert len(everything_of(alice)) == 3

    thread = alice.ask("name_thread", name="keys", state="quokka is next", session="0b5f")["id"]
    assert "quokka" not in bob.moment("START", "new", thread=thread)
    assert "quokka is next" in alice.moment("START", "new", thread=thread)


def test_what_one_person_mutes_in_a_shared_project_still_reaches_the_others(alice, bob, team):
    id = alice.ask("remember", text="Releases are on Tuesdays.", pin=True, here=team)["id"]
    alice.ask("mute", ids=[id], here=team)
    assert "Tuesdays" not in alice.moment("START", "first", team)
    assert "Tuesdays" in bob.moment("START", "first", team)
    assert [each.ask("list_muted")["total_count"] for each in (alice, bob)] == [1, 0]
    alice.ask("mute", ids=[id], undo=True)
    assert "Tuesdays" in alice.moment("START", "second", team)
