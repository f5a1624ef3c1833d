"""Private, paused and forgotten words, where a later message or one of our own records would repeat them."""

import json
import time

import pytest

from plugin_core.forgetting.erase import erase
from tests.support.conversation import Conversation
from tests.support.repositories import make_repository


def add_task(chat, subject):
    return chat.tool("TaskCreate", {"subject": subject}, task={"id": subject[:3]})


def summarise(chat, summary):
    chat.write(type="user", isCompactSummary=True, message={"content": summary})
    chat.hook("PostCompact", compact_summary=summary)


def forget_session(core, chat):
    store = core.store
    erase(store, store.catalog.session("claude-code", chat.id))
    store.catalog.vacuum()


@pytest.mark.parametrize(
    ("private", "repeated", "telling"),
    [
        ("marmalade", "The word is Marmalade.", "armalade"),
        ("marmalade", "createdb marmalade_db && echo $MARMALADE", "armalade"),
        ("we are buying Globex in the spring", "I will name the branch globex-merge.", "lobex"),
        ("x7-q9", "So it is x7-q9, then.", "x7-q9"),
        ("the door code is 4711", "Typing 4711 now.", "4711"),
        ("极光计划", "好的，极光计划开始了", "极光计划"),
        ("Müller-Lüdenscheidt", "Herr Lüdenscheidt it is.", "denscheidt"),
    ],
)
def test_what_was_private_is_taken_out_where_the_agent_repeats_it(private, repeated, telling, core, chat):
    chat.user(f"Use <private>{private}</private> for the release.").assistant(repeated).stop(repeated)
    chat.user("Go on with the release.").shell(repeated)
    add_task(chat, repeated)
    chat.write(
        type="assistant",
        message={"content": [{"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": repeated}}]},
    )
    chat.stop()
    summarise(chat, repeated)
    assert telling not in chat.compact()
    assert core.files_holding(telling) == []
    stored = core.texts()
    assert "Go on with the release." in stored and len(stored) == 6
    (core.root / "state.db").unlink()
    core.sweep()
    assert core.texts() == stored


def test_the_ordinary_words_of_a_private_sentence_and_other_sessions_are_left_alone(core, chat):
    chat.exchange(
        "Fix the invoice. <private>the invoice is for the new Globex file</private>", "The new invoice file is fixed."
    )
    Conversation(core).exchange("Who is Globex?", "A client.")
    assert {"The new invoice file is fixed.", "Who is Globex?"} <= set(core.texts())


def test_an_agents_note_and_the_log_do_not_repeat_it_either(holdover):
    chat = Conversation(holdover)
    chat.ask("Deploy to <private>marmalade</private> after the billing migration.")
    chat.ask("Is marmalade ready for the billing migration?")
    note = holdover.ask("remember", host="claude-code", text="Billing runs on marmalade.", tags=["marmalade"])
    assert note["text"] == "Billing runs on [redacted:private]."
    assert holdover.files_holding("marmalade") == []
    elsewhere = holdover.ask(
        "remember", folder=make_repository(holdover.root.parent / "jam"), host="claude-code", text="We sell marmalade."
    )
    assert elsewhere["text"] == "We sell marmalade."


@pytest.mark.parametrize("hooked", [True, False])
def test_a_task_from_a_pause_stays_out_of_later_plans(hooked, core, chat):
    add_task(chat.user("Plan it."), "Rename the logo").stop()
    core.run("pause")
    add_task(chat.user("And the rest."), "Announce the merger")
    if hooked:
        chat.stop()
        assert core.files_holding("merger") == []
    core.run("unpause")
    add_task(chat.user("One more."), "Update the docs").stop()
    assert core.texts()[-1] == "Rename the logo\nUpdate the docs"
    assert core.files_holding("merger") == []


def test_a_task_from_a_forgotten_session_stays_out_of_later_plans(core, chat):
    add_task(chat.user("Plan it."), "Announce the merger").stop()
    forget_session(core, chat)
    assert core.files_holding("merger") == []
    add_task(chat.user("One more."), "Update the docs").stop()
    add_task(chat.fork().user("And in a fork."), "Tag the release").stop()
    assert "Update the docs\nTag the release" in core.texts()
    assert core.files_holding("merger") == []


def test_a_summary_that_may_retell_a_pause_is_not_stored(core, chat):
    summarise(chat.exchange("Before."), "The user began.")
    core.run("pause")
    chat.exchange("The merger is on Friday.")
    core.run("unpause")
    summarise(chat.exchange("After."), "The user mentioned a merger.")
    (core.root / "state.db").unlink()
    core.sweep()
    assert "The user began." in core.texts()
    assert core.files_holding("merger") == []


def test_nor_is_one_that_may_retell_what_was_forgotten(core, chat):
    forget_session(core, chat.exchange("The merger is on Friday."))
    summarise(chat, "The user mentioned a merger.")
    assert core.texts() == []


def test_a_turn_that_began_in_a_pause_stays_out_to_its_end(core, chat):
    core.run("pause")
    chat.user("What about the merger?")
    core.run("unpause")
    chat.shell("cat merger.txt").assistant("The merger is on.").stop("The merger is on.")
    chat.exchange("After.", "Two.")
    assert core.texts() == ["After.", "Two."]


def test_a_pause_made_in_an_editor_holds_for_sessions_that_no_hook_saw(core, chat):
    core.configure("capture = false")
    chat.start()
    Conversation(core).user("The merger, in a host that was killed.")
    time.sleep(0.05)  # A file's time is coarser than the clock.
    core.configure("")
    core.sweep()
    assert core.texts() == []


def test_a_turn_that_the_environment_paused_stays_out_though_its_host_was_killed(core, chat, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("HOLDOVER_CAPTURE", "false")
        chat.ask("What about the merger?")
    chat.user("What about the merger?").assistant("The merger is on.")
    Conversation(core).user("Elsewhere.")
    core.sweep()
    assert core.texts() == ["Elsewhere."]


def test_the_environment_can_turn_capture_on_for_one_session(core, chat, monkeypatch):
    core.configure("capture = false")
    monkeypatch.setenv("HOLDOVER_CAPTURE", "true")
    chat.exchange("Keep this.", "Kept.")
    assert core.texts() == ["Keep this.", "Kept."]


def test_a_prompt_that_was_cancelled_in_a_pause_may_be_sent_again(core, chat):
    core.run("pause")
    chat.ask("Go on.")
    core.run("unpause")
    chat.ask("Go on.")
    chat.exchange("Go on.", "Found it.")
    assert core.texts() == ["Go on.", "Found it."]


def test_a_task_with_a_private_word_stays_in_later_plans(core, chat):
    add_task(chat.user("Deploy to <private>marmalade</private>."), "Move billing to marmalade").stop()
    add_task(chat.user("One more."), "Update the docs").stop()
    assert core.texts()[-1] == "Move billing to [redacted:private]\nUpdate the docs"


def test_a_paused_turn_stays_out_in_a_host_whose_transcript_has_no_times_or_turns(core, home):
    (path := home / ".cursor/projects/shop/agent-transcripts/one.jsonl").parent.mkdir(parents=True)

    def hook(name, **fields):
        place = {"conversation_id": "one", "workspace_roots": [str(core.project)], "transcript_path": str(path)}
        core.hook("cursor", {"hook_event_name": name, **place, **fields})

    core.run("pause")
    hook("beforeSubmitPrompt", prompt="And the merger?")
    core.run("unpause")
    hook("postToolUse", tool_name="Shell", tool_input={"command": "cat merger.txt"}, tool_output={"exitCode": 0})
    hook("beforeSubmitPrompt", prompt="Next.")
    said = [("user", "And the merger?"), ("assistant", "The merger is on."), ("user", "Next."), ("assistant", "Done.")]
    path.write_text("".join(json.dumps({"role": role, "message": {"content": text}}) + "\n" for role, text in said))
    hook("stop")
    assert core.texts() == ["Next.", "Done."]
