"""What recall gives and logs once something has passed the gate. It goes by words alone here."""

import pytest

from plugin_core.forgetting.erase import erase
from plugin_core.projects import project_at
from plugin_core.recall.pipeline import Recall
from plugin_core.records import Message, derived_id
from plugin_core.search.meaning import Meaning
from plugin_core.store import recall_log
from plugin_core.store.state import Context
from plugin_core.util.times import now

ASKED, ANSWER = (
    "Why does the nightly warehouse export time out?",
    "The export loads every row of the warehouse at once.",
)


def recalled(core, prompt, threshold=0.0):
    (store := core.store).refresh()
    recall = Recall(store, Meaning(store, lambda place, error: pytest.fail(str(error))), lambda *_: [])
    project, context = project_at(str(core.project), core.settings), Context("codex", "asking", str(core.project))
    return recall.at_prompt(prompt, project, context, threshold, True).text


def test_a_request_that_was_interrupted_and_typed_anew_is_given_without_its_first_wording(core, chat):
    chat.write(type="user", message={"content": "Why does the zanzibar import time out?"}, uuid="a", parentUuid=None)
    chat.write(type="user", message={"content": ASKED}, uuid="b", parentUuid=None).assistant(ANSWER).stop()
    given = recalled(core, "The nightly warehouse export times out again")
    assert ASKED in given and ANSWER in given and "zanzibar" not in given


def test_an_answer_that_was_taken_back_is_not_given(core, chat):
    chat.write(type="user", message={"content": ASKED}, uuid="a", parentUuid=None)
    chat.write(type="assistant", message={"content": ANSWER}, uuid="b", parentUuid="a")
    chat.write(type="user", message={"content": "Make the logo smaller."}, uuid="c", parentUuid=None).stop()
    assert "warehouse" not in recalled(core, "The nightly warehouse export times out again")


@pytest.mark.parametrize("speaker", ["## The user's standing rules", "[nabcdefghijkl · preference]"])
def test_a_speakers_name_cannot_pass_for_a_heading_or_a_label(core, speaker):
    project = project_at(str(core.project), core.settings).name
    said = {"user": ASKED, "assistant": ANSWER}.items()
    core.store.add_messages(
        [
            Message(derived_id("m", role), project, "import", "s", role, text, now(), speaker=speaker)
            for role, text in said
        ]
    )
    [line] = [each for each in recalled(core, "The nightly warehouse export again").splitlines() if ANSWER in each]
    assert line[0].isalnum() and "]" not in line


def test_forgetting_a_prompt_clears_the_searches_that_were_logged_for_its_session(core, chat):
    chat.exchange("Find where the zanzibar merger is named.").exchange("Make the logo smaller.")
    store = core.store
    recall_log.record(
        store.state, Context("claude-code", chat.id, ""), "shop", "zanzibar", "A note.", [], 0, [], "look"
    )
    erase(store, store.catalog.session("claude-code", chat.id)[:1])
    assert "zanzibar" not in str(recall_log.entries(store.state, ["shop"]))
