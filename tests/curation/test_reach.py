"""Forgetting, muting and correcting take one thing and its copies, and leave what was said around it."""

import shutil

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.mcp import replies
from plugin_core.store import queries
from tests.support.conversation import Conversation

REQUEST, TASK = "Remember that staging is on port 5433.", "Now design the retry scheme for the billing worker."
DESIGN = "Design: retry 5 times with jitter, cap 30 s."
QUESTION, ANSWER = "Which port does the staging database use?", "The staging database listens on port 5433."
TURNS = [
    (f"{REQUEST}\n\n{TASK}", DESIGN),
    (f"{TASK} {REQUEST}", f"Noted: staging is on port 5433. {DESIGN}"),
    (f"Staging is on port 5433. Save this.\n\n{TASK}", f"{DESIGN}\n\nI saved that staging is on port 5433."),
    (f"{REQUEST} {TASK}", DESIGN),
]


def in_order(core):
    (store := core.store).refresh()
    return [
        each.text
        for session in queries.sessions(store.catalog)
        for each in queries.messages_in(store.catalog, session.key)
    ]


def brief(core):
    return Conversation(core).start()


@pytest.mark.parametrize(("prompt", "reply"), TURNS)
@pytest.mark.parametrize("before", [[], ["Rename the logo.", "It is now brand.svg."]])
def test_forgetting_a_note_leaves_the_rest_of_its_turn(prompt, reply, before, core, chat):
    if before:
        chat.exchange(*before)
    chat.exchange(prompt, reply).exchange(*(after := ["Bump the version.", "It is 2.1 now."]))
    [note] = core.notes()
    told = replies.forgotten(core.ask("forget", ids=[note.id]))
    assert "taging is on port 5433" in told and "user" in told
    expected = [*before, *([] if TASK in note.text else [TASK]), DESIGN, *after]
    assert in_order(core) == expected and core.files_holding("port 5433") == []
    core.stop()
    shutil.rmtree(core.root / "index")
    (core.root / "state.db").unlink()
    core.sweep()
    assert in_order(core) == expected and core.notes() == []


@pytest.mark.parametrize(
    "reply", ["Got it. I'll use 5433 when connecting to staging.", "I've stored that staging is on port 5433."]
)
def test_a_bare_acknowledgement_goes_with_the_note(reply, core, chat):
    chat.exchange(REQUEST, reply)
    core.ask("forget", ids=[core.notes()[0].id])
    assert core.texts() == []


@pytest.mark.parametrize(
    "reply",
    [
        "Here:\n```yaml\nservices:\n  staging:\n    ports:\n      - 5433\n```\nRun it.",
        "```python\nimport os\n\n\ndef staging():\n    return 5433\n```",
        "Staging on port 5433 is corrupted. I stopped.",
        "Staging fails.",
        "Staging is not on port 5433.",
    ],
)
@pytest.mark.parametrize("prompt", [REQUEST, f"{REQUEST}\n\n{TASK}"])
def test_forgetting_a_note_leaves_code_and_new_facts_that_have_its_words(prompt, reply, core, chat):
    chat.exchange(prompt, f"Got it, staging uses port 5433.\n\n{reply}")
    core.ask("forget", ids=[core.notes()[0].id])
    assert in_order(core)[-1:] == [reply]


def test_a_file_that_was_shown_with_the_note_in_it_loses_that_line(core, chat):
    chat.exchange(REQUEST, "AGENTS.md now reads:\n```\n- Use pnpm\n- Staging is on port 5433\n```")
    core.ask("forget", ids=[core.notes()[0].id])
    assert in_order(core) == ["AGENTS.md now reads:\n```\n- Use pnpm\n```"]


def test_a_sentence_that_stays_and_repeats_a_forgotten_note_is_given_to_no_agent(holdover):
    reply = f"Noted: staging is on port 5433. Staging on port 5433 is corrupted. {DESIGN}"
    Conversation(holdover).exchange(f"{REQUEST}\n\n{TASK}", reply)
    holdover.settle()
    holdover.ask("forget", ids=[holdover.ask("browse", kinds=["note"])["items"][0]["id"]])
    assert any("corrupted" in each["text"] for each in holdover.messages())
    assert "jitter" in brief(holdover) and "5433" not in brief(holdover)


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [*TURNS, (f"{REQUEST} {TASK}", "I designed the retry scheme for the billing worker with jitter.")],
)
@pytest.mark.parametrize("how", ["correct", "mute"])
def test_correcting_or_muting_a_note_leaves_the_rest_of_its_turn(how, prompt, reply, holdover):
    Conversation(holdover).exchange(prompt, reply)
    holdover.settle()
    [note] = holdover.ask("browse", kinds=["note"])["items"]
    if how == "mute":
        holdover.ask("mute", ids=[note["id"]])
    else:
        holdover.ask("remember", text="staging is on port 6543", supersedes=note["id"])
    holdover.settle()
    for given in brief(holdover), Conversation(holdover).ask("what retry scheme did we design for the billing worker?"):
        assert "jitter" in given and "5433" not in given
    holdover.ask("mute", ids=[note["id"]], undo=True)
    holdover.ask("revise", id=note["id"], superseded_by="")
    assert "5433" in brief(holdover)


def test_muting_a_note_leaves_the_edits_of_its_turn(holdover):
    chat = Conversation(holdover).user(f"{REQUEST} Now tidy up.")
    chat.tool("Edit", {"file_path": str(chat.cwd / "billing.py")}).assistant("Removed the jitter.").stop()
    holdover.settle()
    holdover.ask("mute", ids=[holdover.ask("browse", kinds=["note"])["items"][0]["id"]])
    assert "jitter" in brief(holdover) and "5433" not in brief(holdover)


@pytest.mark.parametrize(
    "blank", [{"session": ""}, {"session": " "}, {"until": ""}, {"hosts": [""]}, {"project": "", "hosts": ["codex"]}]
)
def test_an_empty_filter_selects_nothing(blank, core, chat):
    chat.exchange(QUESTION, ANSWER)
    with pytest.raises(HoldoverError, match="is empty"):
        core.ask("forget", **{"project": "."} | blank)
    assert core.texts() == [QUESTION, ANSWER]


@pytest.mark.parametrize("by", ["project", "all_projects", "session", "id"])
def test_what_was_not_captured_yet_is_forgotten_too(by, core, chat, home):
    chat.exchange(QUESTION, ANSWER).user("Nakatomix uncaptured").assistant("Indeed.")
    (elsewhere := home / "blog").mkdir()
    Conversation(core, elsewhere).user("About the blog.")
    choices = {"project": ".", "all_projects": True, "session": chat.id}
    core.ask("forget", **({"ids": [chat.id]} if by == "id" else {by: choices[by]}))
    chat.user("Said afterwards.")
    core.sweep()
    assert set(core.texts()) == {"Said afterwards.", *([] if by == "all_projects" else ["About the blog."])}


def test_a_forgotten_notes_title_leaves_other_notes(holdover):
    old = holdover.ask("remember", text="The code is apples", title="Hoolix deal")["id"]
    new = holdover.ask("remember", text="The code is pears", supersedes=old)["id"]
    linking = holdover.ask("remember", text="Lunch is at noon")["id"]
    holdover.ask("revise", id=linking, link=[f"related:{old}"])
    holdover.ask("remember", text="Ask Sam about [[Hoolix deal]] first.")
    holdover.ask("forget", ids=[old])
    assert holdover.files_holding("Hoolix") == holdover.files_holding("hoolix") == []
    assert new in {link["target"] for link in holdover.ask("read", id=linking)["links"]}
    holdover.ask("forget", ids=[new])
    texts = {note["text"] for note in holdover.ask("browse", kinds=["note"])["items"]}
    assert texts == {"Lunch is at noon", "Ask Sam about (forgotten) first."}
    assert holdover.ask("read", id=linking)["links"] == []


def test_a_rule_outlasts_the_session_that_first_stated_it(core):
    first, second = (Conversation(core).exchange("From now on, never push to main.") for _ in range(2))
    for _ in range(2):
        core.ask("forget", session=first.id)
        [rule] = core.notes()
        assert rule.session == second.id and "push to main" in brief(core)
    core.ask("forget", session=second.id)
    assert core.notes() == []


@pytest.mark.parametrize("how", ["mute", "forget"])
def test_an_answer_does_not_return_through_its_echo(how, holdover):
    Conversation(holdover).exchange(QUESTION, ANSWER)
    [answer] = [each["id"] for each in holdover.messages() if each["role"] == "assistant"]
    echo = "From memory, the staging database listens on port 5433. The tunnel is open on bastion."
    Conversation(holdover).exchange("Connect to the staging database.", echo)
    Conversation(holdover).exchange("And production?", "The production database listens on port 5432.")
    holdover.settle()
    holdover.ask(how, ids=[answer])
    assert "5433" not in brief(holdover) + Conversation(holdover).ask("which port is the staging database on?")
    assert "bastion" in brief(holdover) and "5432" in brief(holdover)
    if how == "mute":
        holdover.ask("mute", ids=[answer], undo=True)
        assert "From memory" in brief(holdover)


@pytest.mark.parametrize("edited", ["by revise", "in an editor"])
def test_a_note_that_is_edited_and_then_superseded_retires_the_first_answer(edited, holdover):
    Conversation(holdover).exchange(QUESTION, ANSWER)
    id = holdover.ask("remember", text=ANSWER)["id"]
    holdover.settle()
    if edited == "by revise":
        for port in ("6000", "5433", "6000"):
            holdover.ask("revise", id=id, text=ANSWER.replace("5433", port))
            assert ("outcome: The staging database listens on port 5433" in brief(holdover)) == (port == "5433")
    else:
        [path] = holdover.vault.glob("notes/*")
        path.write_text(path.read_text().replace("5433", "6000"))
    holdover.ask("remember", text=ANSWER.replace("5433", "6543"), supersedes=id)
    assert "5433" not in brief(holdover)


def test_a_summary_that_only_shares_the_sessions_subject_stays(core, chat):
    chat.exchange("The invoice export for the zanzibar merger needs a ledger column.", "The invoice export has it.")
    chat.write(type="user", isCompactSummary=True, message={"content": "We worked on the invoice code."})
    core.sweep()
    core.ask("forget", ids=[core.messages()[0]["id"]])
    assert core.texts() == ["The invoice export has it.", "We worked on the invoice code."]
