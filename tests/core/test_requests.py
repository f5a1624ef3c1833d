"""Which typed sentences become notes."""

import pytest

REQUESTS = {
    "Remember that we deploy on Tuesdays.": "we deploy on Tuesdays.",
    "Thanks. Also, please remember: staging is on port 8443": "staging is on port 8443",
    "Could you remember that the API is frozen?": "the API is frozen",
    "Don’t forget to bump the version.\n\nNow fix the build.": "bump the version.",
    "Keep in mind that .env is generated.": ".env is generated.",
    "The proxy strips trailing slashes. Save this.": "The proxy strips trailing slashes.",
    "Save this": "The earlier reply.",
}
OTHER_PROMPTS = [
    "Do you remember that we deploy on Tuesdays?",
    "Remember that bug we had last week?",
    "Remember that bug in auth.py from v1.2?",
    "Can you remember the name of that library?",
    "I can't remember the flag.",
    "Save this file as notes.txt",
    "Add a remember me checkbox.",
    "Fix this:\n```\nRemember that tokens expire.\n```",
    "He wrote:\n> Remember that tokens expire.",
]


@pytest.mark.parametrize(("prompt", "text"), REQUESTS.items())
def test_a_request_becomes_a_note_in_the_users_words(prompt, text, core, chat):
    chat.exchange("Why?", "The earlier reply.").exchange(prompt)
    [note] = core.notes()
    assert (note.text, note.project, note.session) == (text, str(core.project), chat.id)


@pytest.mark.parametrize("prompt", OTHER_PROMPTS)
def test_a_question_or_a_quotation_does_not(prompt, core, chat):
    chat.exchange("Why?", "Remember that the agent's words are no request.").exchange(prompt)
    assert core.notes() == []


@pytest.mark.parametrize(
    ("prompt", "kind", "is_global"),
    [
        ("Remember that I prefer tabs in all my projects.", "preference", False),
        ("This goes for every repo. Remember that commits are signed.", "fact", True),
        ("Remember this globally: commits are signed.", "fact", True),
        ("Remember that we decided on Postgres.", "decision", False),
        ("Remember that we decided Acme's billing job charges every project 40 euros a month.", "decision", False),
        ("Remember that the cron job sends an invoice for every project.", "fact", False),
        ("Remember that the admin page lists all projects.", "fact", False),
        ("Remember that the reset script deletes all my projects.", "fact", False),
        ("Remember that Acme keeps a CODEOWNERS file in every repo.", "fact", False),
        ("Remember that I want tabs here, but not in all my projects.", "preference", False),
        ("Remember that in all projects the changelog comes first.", "fact", True),
        ("Remember that commits are signed. This applies everywhere.", "fact", True),
        ("Remember that the client's CLI is installed globally.", "fact", False),
        ("Remember that the client pays late.\n\nNow list all projects in the solution.", "fact", False),
    ],
)
def test_a_note_leaves_its_project_only_when_the_request_says_so(prompt, kind, is_global, core, chat):
    chat.exchange(prompt)
    [note] = core.notes()
    assert (note.kind, note.project == "") == (kind, is_global)


def test_the_patterns_are_a_setting(core, chat):
    core.configure("""remember_patterns = ['(?i)^merk dir', '覚えて']""")
    chat.exchange("Merk dir: Preise in Cent.").exchange("覚えて:価格は税込み").exchange("Remember that this is off.")
    assert [note.text for note in core.notes()] == ["Preise in Cent.", "価格は税込み"]


def test_saying_it_twice_makes_one_note_and_a_deleted_one_stays_deleted(core, chat):
    for _ in range(2):
        chat.exchange("Remember that we deploy on Tuesdays.")
    [path] = core.vault.glob("notes/*.md")
    path.unlink()
    (core.root / "state.db").unlink()
    core.sweep()
    assert core.notes() == []


def test_a_deleted_note_can_be_asked_for_again(core, chat):
    chat.exchange("Remember that we deploy on Tuesdays.")
    [path] = core.vault.glob("notes/*.md")
    path.unlink()
    chat.exchange("Remember that we deploy on Tuesdays.")
    assert len(core.notes()) == 1


def test_so_can_one_that_was_superseded(core, chat):
    chat.exchange("Remember that we deploy on Tuesdays.")
    core.note("We deploy on Mondays.", supersedes=(core.notes()[0].id,))
    chat.exchange("Remember that we deploy on Tuesdays.")
    assert len(core.notes()) == 3
