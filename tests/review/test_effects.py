"""What `effects` says that an action will change is what the action then changes."""

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.store.muted import is_whole, muted_ids
from tests.support.conversation import Conversation
from tests.support.reviewing import given, review, say, stating

RULE = "Sign every commit."
LESSON = "The export timed out because it loaded all rows, so it must stream."
CARD = {"goal": "Speed up the nightly export", "outcome": "It streams now."}


def foreseen(ask, action, id, **more):
    """Each change, with the texts of the notes that it befalls."""
    changes = {}
    for effect in ask("effects", action=action, ids=[id], **more)["effects"]:
        if effect["kind"] != "message":
            changes.setdefault(effect["change"], []).append(effect["text"])
    return changes


def ids_with(change, ask, action, id, **more):
    return {
        each["id"] for each in ask("effects", action=action, ids=[id], **more)["effects"] if each["change"] == change
    }


def stored(ask):
    return {item["id"]: item["status"] for item in ask("browse", limit=100)["items"]}


def id_of(core, words):
    return next(each["id"] for each in core.messages() if words in each["text"])


def learned(ask, text, **naming):
    """The id of a rule that a review finds. `naming` has words of the rules that it replaces or merges."""

    def answer(request):
        named = {key: [request.label(words)] for key, words in naming.items()}
        return stating(text, text.lower().rstrip("."), **named)(request)

    return review(ask, answer)["rules"][0]["id"]


@pytest.fixture
def reviewed(core, chat, ask):
    """A long session that gave a rule, a lesson and a card."""
    chat.exchange(
        "Why does the nightly export time out? Also sign every commit.", "It loaded all rows. It now streams."
    )
    for number in range(15):
        chat.exchange(f"Rename column {number}.", f"Column {number} is renamed.")
    rule = {"text": RULE, "lasting": True}
    lessons = [{"text": LESSON, "from": [1]}]
    return review(
        ask,
        lambda request: request.answer(rule | {"said": request.said("sign every commit")}, card=CARD, lessons=lessons),
    )


def test_forgetting_a_long_session_names_its_rule_first_and_leaves_nothing_out(core, ask, reviewed):
    first, before = id_of(core, "nightly"), stored(ask)
    effects = ask("effects", action="forget", ids=[first], whole_session=True)["effects"]
    assert stored(ask) == before and len(before) == 35
    assert effects[0]["text"] == RULE and {each["change"] for each in effects} == {"erased"}
    core.ask("forget", ids=[first], whole_session=True)
    assert {each["id"] for each in effects} == before.keys() - stored(ask).keys()


def test_a_rule_that_was_said_twice_only_loses_evidence(core, ask, reviewed):
    say(core, "please sign every commit")
    review(ask, lambda request: request.answer({"id": request.label("Sign"), "said": request.said("sign every")}))
    again = id_of(core, "please")
    assert foreseen(ask, "forget", again, whole_session=True) == {"loses evidence": [RULE]}
    core.ask("forget", ids=[again], whole_session=True)
    assert ask("rules")["rules"][0]["times_said"] == 1


def test_muting_an_exchange_names_the_rule_the_lesson_and_the_card(core, ask, reviewed):
    first = id_of(core, "nightly")
    changes, muting = foreseen(ask, "mute", first), ids_with("muted", ask, "mute", first)
    assert changes["muted"] == [RULE, LESSON] and CARD["goal"] in changes["set aside"][0]
    ask("mute", ids=[first])
    assert muting == muted_ids(core.store.catalog, "") & stored(ask).keys()
    assert given(core) == [] and ask("session_card", id=first)["written_by"] is None
    assert ids_with("allowed", ask, "allow", first) == muting
    assert foreseen(ask, "allow", first)["used again"] == changes["set aside"]


def test_rejecting_names_what_comes_back_and_the_sentences_that_are_withheld(core, ask):
    say(core, "we indent with tabs")
    old = learned(ask, "Indent with tabs.")
    say(core, "Fix the cart. Always indent with spaces.")
    new = learned(ask, "Indent with spaces.", replaces="tabs")
    expected = {"rejected": ["Indent with spaces."], "holds again": ["Indent with tabs."]}
    assert foreseen(ask, "reject", new) == expected
    assert foreseen(ask, "forget", new)["holds again"] == ["Indent with tabs."]
    [prompt] = core.store.catalog.with_ids(ids_with("partly withheld", ask, "reject", new))
    assert [rule["id"] for rule in ask("reject_rules", ids=[new])["restored"]] == [old]
    assert not is_whole(prompt, muted_ids(core.store.catalog, ""))


def test_a_rejected_rules_duplicate_is_not_promised_back(core, ask):
    say(core, "sign your commits")
    learned(ask, "Sign your commits.")
    say(core, "sign every commit")
    kept = learned(ask, RULE, merges="Sign")
    changes = foreseen(ask, "reject", kept)
    assert changes.keys() == {"rejected"} and set(changes["rejected"]) == {RULE, "Sign your commits."}
    assert ask("reject_rules", ids=[kept])["restored"] == []


def test_accepting_names_the_rule_that_it_retires(ask):
    old = ask("remember", text="Use npm.", kind="preference")["id"]
    new = ask("remember", host="codex", text="Use pnpm.", supersedes=old)["id"]
    assert foreseen(ask, "accept", new) == {"in force": ["Use pnpm."], "superseded": ["Use npm."]}
    assert [rule["id"] for rule in ask("accept_rules", ids=[new])["retired"]] == [old]


def test_pinning_a_rule_names_the_one_that_loses_its_room(ask):
    for number in range(14):
        ask("remember", text=f"Rule {number:02}: {'be careful ' * 30}", kind="preference")

    def left_out():
        return {rule["id"] for rule in ask("rules")["rules"] if rule["comes"] == "never"}

    before = left_out()
    pinned = min(before)
    losing, gaining = (ids_with(change, ask, "edit", pinned, pin=True) for change in ("left out", "let in"))
    ask("revise", id=pinned, pin=True)
    assert len(losing) == 1 and (losing, gaining) == (left_out() - before, before - left_out())


def test_a_rule_from_the_workspace_takes_room_too(core, ask):
    core.configure('[projects."acme/api"]\nworkspace = "shop"\n[projects."acme/web"]\nworkspace = "shop"\n')
    for number in range(14):
        project = ("acme/api", "acme/web")[number % 2]
        ask("remember", text=f"Rule {number:02}: {'be careful ' * 30}", kind="preference", project=project)
    [waiting, *_] = (rule for rule in ask("rules", project="acme/web")["rules"] if rule["comes"] == "never")
    assert ids_with("left out", ask, "edit", waiting["id"], pin=True)


def test_superseding_and_undoing_it_name_the_whole_exchange(core, ask):
    Conversation(core).exchange("Which port does the kiln use?", "It listens on 7001.")
    first, change = id_of(core, "kiln"), {"whole_exchange": True, "text": "The kiln has moved to 7002."}
    outdated = ids_with("superseded", ask, "supersede", first, **change)
    ask("remember", supersedes=first, **change)
    assert len(outdated) == 2 and outdated == {id for id, status in stored(ask).items() if status == "superseded"}
    assert ids_with("holds again", ask, "reinstate", first) == outdated


def test_a_change_of_kind_says_that_a_rule_ends_or_begins(ask):
    rule, fact = ask("remember", text=RULE, kind="preference")["id"], ask("remember", text="Use pnpm.")["id"]
    assert foreseen(ask, "edit", rule, kind="fact") == {"out of force": [RULE]}
    assert foreseen(ask, "edit", fact, kind="preference") == {"in force": ["Use pnpm."]}
    assert foreseen(ask, "edit", rule, text="Sign each commit.") == {}
    ask("revise", id=rule, kind="fact")
    ask("revise", id=fact, kind="preference")
    assert [each["id"] for each in ask("rules")["rules"]] == [fact]


def test_an_unknown_action_is_refused_with_the_known_ones(ask):
    with pytest.raises(HoldoverError, match="forget, mute"):
        ask("effects", action="burn", ids=["x"])
