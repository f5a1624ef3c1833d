"""Exchanges, later words and the gate's own controls, with the real model."""

import os
import time

import pytest

from plugin_core.recall.evidence import MEANINGS, fitted_gate
from tests.support.conversation import Conversation
from tests.support.made_up_hosts import AGENTS
from tests.support.marks import slow
from tests.support.talk import converse, ids_in, injected, load, was_weighed_as_a_first_prompt

EXPORT = [
    "The nightly export to the warehouse keeps timing out after ten minutes. What should we do about it?",
    "The export times out because it loads every row at once. Stream it in batches of 750 rows, never more.",
]
ABOUT_THE_EXPORT = "our overnight warehouse export job hit its timeout again, how do I fix it"
CHANGES = [
    ("the staging database is on port 5433", "we moved staging to port 6543", "what port is the staging database on?"),
    ("we use Jest for unit tests", "we switched to Vitest, Jest is gone", "write unit tests for the cart"),
    ("invoices are emailed through Mailgun", "Postmark replaced Mailgun", "how are invoices emailed?"),
    ("the session cookie lasts 30 days", "the session cookie lasts 7 days", "how long does the session cookie last?"),
]


@pytest.mark.parametrize(("was_note", "is_note"), [(False, False), (True, False), *slow((True, True), (False, True))])
def test_a_newer_statement_travels_with_the_older_and_comes_first(holdover, was_note, is_note):
    for age, is_saved in enumerate((was_note, is_note)):
        time.sleep(1.1 * age)  # A note's file keeps whole seconds.
        for number, change in enumerate(CHANGES):
            chat = Conversation(holdover, id=f"said-{age}-{number}")
            chat.user(f"remember that {change[age]}" if is_saved else change[age]).assistant("Understood.").stop()
    holdover.settle()
    for older, newer, prompt in CHANGES:
        given = injected(holdover, prompt)
        assert newer in given and given.index(newer) < given.find(older) % (len(given) + 1), (prompt, given)


@pytest.mark.parametrize("kind", AGENTS)
def test_a_sessions_first_prompt_counts_as_that_in_every_host(kind, holdover):
    Conversation(holdover).user(EXPORT[0]).assistant(EXPORT[1]).stop()
    holdover.settle()
    agent = kind(holdover)
    agent.turn(ABOUT_THE_EXPORT, "The batches had grown.")
    assert was_weighed_as_a_first_prompt(holdover)
    agent.turn("Why were the rows of the nightly export streamed in batches?", "To save memory.")
    assert not was_weighed_as_a_first_prompt(holdover)


def test_a_closing_pleasantry_does_not_take_the_answers_place(holdover, home):
    endings = [
        ("No problem, that works.", "Great, glad to help."),
        ("Close the ticket then.", "Great, glad to help."),
        ("not bad, thanks", "Any time."),
    ]
    for number, ending in enumerate(endings):
        (folder := home / f"project-{number}").mkdir()
        Conversation(holdover, folder).user(EXPORT[0]).assistant(EXPORT[1]).user(ending[0]).assistant(ending[1]).stop()
        holdover.settle()
        given = Conversation(holdover, folder).ask(ABOUT_THE_EXPORT)
        assert "750 rows" in given and ending[1] not in given, given


def test_another_projects_documents_do_not_move_the_gate(holdover, home):
    holdover.ask("remember", text="Release branches are cut from main every second Thursday.")
    holdover.settle()

    def confidence():
        assert "Thursday" in injected(holdover, "when do we cut the release branch?")
        return holdover.ask("why")["prompts"][0]["candidates"][0]["confidence"]

    alone = confidence()
    (other := home / "other").mkdir()
    pages = (f"Section {n}. A release of version {n} is cut from its branch. " * 12 for n in range(120))
    (other / "manual.md").write_text("\n\n".join(pages))
    holdover.run("ingest", other / "manual.md", cwd=other)
    holdover.settle()
    assert confidence() == alone


def test_an_excerpt_names_its_question_and_files_and_says_when_they_have_changed(holdover):
    (file := holdover.project / "export.py").write_text("BATCH = 750\n")
    chat = Conversation(holdover).user(EXPORT[0]).assistant("Let me look at the warehouse export's timeout first.")
    chat.tool("Edit", {"file_path": str(file)}).assistant(EXPORT[1]).stop()
    holdover.settle()
    given = injected(holdover, ABOUT_THE_EXPORT)
    assert f"user: {EXPORT[0]}\nassistant: {EXPORT[1]}\nedited: export.py\n" in given
    assert "Let me look" not in given

    os.utime(file, (time.time() + 3_600,) * 2)
    assert "edited: export.py (changed since)" in injected(holdover, ABOUT_THE_EXPORT)

    for path in ("src/export/index.ts", "src/db/index.ts"):
        chat.tool("Edit", {"file_path": str(holdover.project / path)})
    chat.assistant(f"{EXPORT[1]} Both modules do.").stop()
    holdover.settle()
    assert "edited: export.py, export/index.ts, db/index.ts" in injected(holdover, ABOUT_THE_EXPORT)


def test_the_threshold_is_a_setting_and_why_explains_each_part(holdover):
    converse(holdover, "one", *EXPORT)
    assert "750 rows" in injected(holdover, ABOUT_THE_EXPORT)
    assert MEANINGS["meaning"] in " ".join(holdover.run("why").stdout.split())
    assert set(MEANINGS) == {name for weights in fitted_gate().weights.values() for name in weights}

    assert injected(holdover, "draw a floor plan of the new warehouse") == ""
    holdover.configure("recall_threshold = 0.001")
    assert "750 rows" in injected(holdover, "draw a floor plan of the new warehouse")
    holdover.configure("recall_threshold = 1")
    assert injected(holdover, ABOUT_THE_EXPORT) == ""
    holdover.configure("recall_threshold = 50")
    assert "up to 1" in holdover.run("recall", "export", check=False).stderr


def test_an_exchange_is_found_in_an_old_session_and_deep_inside_a_long_one_until_it_is_forgotten(holdover):
    def chatter(name, turns):
        return [text for n in range(turns) for text in (f"Rename {name} widget w{n}x.", f"Widget w{n}x is renamed.")]

    holdover.configure('model = "none"')
    load(holdover, {"long": chatter("an early", 40) + EXPORT + chatter("a late", 300)}, time="2025-01-01")
    load(holdover, {f"later-{n}": chatter(f"team{n}", 1) for n in range(110)})
    prompt = "The nightly warehouse export is timing out after ten minutes once more."
    given = injected(holdover, prompt)
    assert "750 rows" in given
    holdover.ask("forget", ids=[each["id"] for each in holdover.ask("read", id=ids_in(given)[0])["messages"]])
    assert "750 rows" not in injected(holdover, prompt)


def test_what_was_settled_comes_with_the_first_answer_and_so_does_its_amendment(holdover):
    settling = [
        "Uploads to the archive fail now and then and the whole batch is lost.",
        "I will retry a failed archive upload for ever, with no pause.",
        "The archive bans clients for that. Retry an upload four times, with a pause that doubles.",
        "Settled: a failed archive upload is retried four times, and the pause doubles from one second.",
    ]
    amending = [
        "Amendment: four retries with a doubling pause are too few.",
        "An upload is now retried nine times, and the pause doubles from one second.",
    ]
    load(holdover, {"settling": settling}, time="2026-01-01")
    assert "four times" in injected(holdover, "archive uploads fail now and then, and we lose the whole batch")
    load(holdover, {"amending": amending}, time="2026-02-01")
    given = injected(holdover, "archive uploads fail now and then, and we lose the whole batch")
    assert 0 < given.find("nine times") < given.find("for ever") % (len(given) + 1), given
