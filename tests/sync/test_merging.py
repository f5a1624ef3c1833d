"""What two machines end up with."""

import random
import shutil

import pytest

from holdover import doctor
from plugin_core.sync import merge as merging
from plugin_core.sync.repository import Repository
from plugin_core.vault import attachments
from tests.support.marks import slow
from tests.support.repositories import git


@pytest.fixture(params=["laptop", "desktop"])
def first(request):
    """The machine that gets back online first."""
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("seed", [0, *slow(1)])
def test_random_offline_work_converges_with_nothing_lost(seed, laptop, desktop, converge):
    chance = random.Random(seed)
    written, forgotten = {}, set()  # Each word, and the id of the item that it went into.
    for step in range(120):
        machine, word = chance.choice((laptop, desktop)), f"word{step:03}"
        notes = sorted(note.id for note in machine.store.catalog.notes() if note.id in written.values())
        match chance.choice(["capture"] * 3 + ["edit"] * 4 + ["note", "supersede", "forget", "both", "sync"]):
            case "edit" if notes:
                written[word] = chance.choice(notes[:3])
                machine.store.edit_note(written[word], {}, added=f"\n{word}")
            case "supersede" if notes:
                written[word] = machine.note(word)
                machine.store.edit_note(chance.choice(notes), {"superseded_by": written[word]})
            case "forget" if known := sorted(machine.items().keys() & set(written.values())):
                forgotten.add(id := chance.choice(known))
                machine.forget(id)
            case "capture":
                written[word] = machine.capture(word, session=chance.choice("ab"))
            case "both":
                written[word] = laptop.capture(word)
                desktop.capture(word)
            case "sync":
                machine.sync()
            case _:
                written[word] = machine.note(word)
    converge()

    searchable = " ".join(laptop.items().values())
    for word, id in written.items():
        assert laptop.holds(word) == (word in searchable) == (id not in forgotten), word
    assert [(done.received, done.sent) for done in (desktop.sync(), laptop.sync())] == [(0, 0)] * 2


def test_a_note_edited_on_both_keeps_both_versions_until_one_is_deleted(laptop, desktop, converge):
    id = laptop.note("Deploy on Monday.")
    converge()
    laptop.store.edit_note(id, {}, "Deploy on Tuesday.")
    desktop.store.edit_note(id, {}, "Deploy on Friday.")
    converge()
    assert sorted(laptop.items().values()) == ["Deploy on Friday.", "Deploy on Tuesday."]
    [copy] = laptop.store.mirror.conflicts()
    assert [copy in each.detail for each in doctor._vault(desktop.store) if each.subject == "conflict"] == [True]

    (laptop.root / copy).unlink()
    converge()
    assert desktop.items() == {id: "Deploy on Tuesday."}
    assert desktop.store.mirror.conflicts() == []


def test_superseding_here_and_rewording_there_is_no_conflict(laptop, desktop, converge):
    old = laptop.note("Deploy on Monday.")
    converge()
    new = laptop.note("Deploy daily.")
    laptop.store.edit_note(old, {"superseded_by": new})
    desktop.store.edit_note(old, {}, "Deploy on Mondays.")
    converge()
    note = desktop.store.catalog.get(old)
    assert (note.text, note.superseded_by, desktop.store.mirror.conflicts()) == ("Deploy on Mondays.", new, [])


def test_an_edit_outlives_a_plain_deletion(first, laptop, desktop, converge):
    id = laptop.note("Old words.")
    converge()
    laptop.store.withdraw_note(id)
    desktop.store.edit_note(id, {}, "New words.")
    if first is laptop:
        laptop.sync("accept")
    converge(first)
    assert laptop.items() == {id: "New words."}


def test_forgetting_wins_over_edits_in_every_file_that_holds_the_id(first, laptop, desktop, converge):
    id = laptop.note("The zebra plan.")
    converge()
    laptop.forget(id)
    desktop.store.edit_note(id, {}, "The better zebra plan.")
    shutil.copy(desktop.path_of(id), desktop.root / "elsewhere.md")
    attachments.store(desktop.store.vault, id, "plan.txt", b"zebra")
    converge(first)
    assert not laptop.holds("zebra") and laptop.items() == {}


def test_forgetting_a_note_takes_its_second_version(laptop, desktop, converge):
    id = laptop.note("The zebra plan.")
    converge()
    laptop.store.edit_note(id, {}, "One zebra.")
    desktop.store.edit_note(id, {}, "Another zebra.")
    converge()
    desktop.forget(id)
    assert not desktop.holds("zebra")
    converge()
    assert not laptop.holds("zebra")


def test_forgetting_a_note_without_an_id_wins_once_and_frees_its_name(first, laptop, desktop, converge):
    laptop.sync()
    (laptop.root / "Plan.md").write_text("The zebra plan.")
    converge()
    laptop.forget(*laptop.items())
    (desktop.root / "Plan.md").write_text("The better zebra plan.")
    converge(first)
    assert not desktop.holds("zebra")

    (desktop.root / "Plan.md").write_text("A new plan.")
    converge(first)
    assert list(laptop.items().values()) == ["A new plan."]


def test_what_is_forgotten_before_it_was_sent_never_reaches_the_remote(laptop, desktop, remote, converge):
    id = laptop.note("A plan.")
    converge()
    desktop.store.edit_note(id, {}, "The zebra plan.")
    laptop.forget(id)
    converge()
    for repository in (remote, Repository(desktop.store.vault).folder):
        assert b"zebra" not in git(repository, "--git-dir=.", "cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize(
    ("owner", "step"),
    [(merging, "replace_file"), (Repository, "snapshot"), (Repository, "point"), (Repository, "push")],
)
def test_a_sync_that_dies_after_any_step_is_finished_by_the_next(owner, step, laptop, desktop, converge, monkeypatch):
    id = laptop.note("Base.")
    converge()
    laptop.store.edit_note(id, {}, "From the laptop.")
    laptop.capture("Said on the laptop.")
    laptop.sync()
    desktop.store.edit_note(id, {}, "From the desktop.")
    other = desktop.note("Draft.")
    real = getattr(owner, step)

    def die_afterwards(*arguments):
        real(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, die_afterwards)
        desktop.sync()
    for lock in ("index.lock", "refs/holdover/merged.lock"):
        (Repository(desktop.store.vault).folder / lock).touch()
    desktop.store.edit_note(other, {}, "Final.")
    converge(desktop)
    assert sorted(laptop.items().values()) == ["Final.", "From the desktop.", "From the laptop.", "Said on the laptop."]


def test_a_merge_that_is_done_again_is_no_conflict(first, laptop, desktop, converge, monkeypatch):
    id = laptop.note("Deploy on Monday.")
    converge()
    laptop.store.edit_note(id, {"pinned": True})
    desktop.store.edit_note(id, {}, "Deploy on Mondays.")
    first.sync()

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Repository, "point", die)
        (desktop if first is laptop else laptop).sync()
    converge()
    assert laptop.items() == {id: "Deploy on Mondays."} and laptop.store.catalog.get(id).pinned


def test_a_push_that_loses_a_race_is_tried_again_and_never_holds_the_lock(laptop, desktop, converge, monkeypatch):
    laptop.note("One.")
    desktop.note("Two.")
    push = Repository.push

    def push_too_late(*arguments):
        monkeypatch.setattr(Repository, "push", push)
        assert not laptop.store._process_lock.is_locked
        desktop.sync()
        push(*arguments)

    monkeypatch.setattr(Repository, "push", push_too_late)
    laptop.sync()
    desktop.sync()
    assert sorted(desktop.items().values()) == ["One.", "Two."]


def test_a_lost_vault_or_an_emptied_remote_deletes_nothing(laptop, desktop, remote, converge):
    id = laptop.note("Kept.")
    converge()
    shutil.rmtree(laptop.root)
    converge()
    git(remote, "update-ref", "-d", "refs/heads/main")
    converge(desktop)
    assert laptop.items() == {id: "Kept."}


def test_a_persons_own_files_in_history_travel_as_they_are(laptop, desktop, converge):
    laptop.capture("Hello.")
    note, log = (laptop.root / "history" / name for name in ("Rome.md", "reading.jsonl"))
    note.write_text("Rome\n\nIt fell in 476.\n\nOr did it?\n")
    log.write_text('{"book": 1}\n{"book": 2}\n')
    converge()
    note.write_text("Rome\n\nIt fell in 1453.\n\nOr did it?\n")
    log.write_text('{"book": 1}\n{"book": 2}\n{"book": 3}\n')
    converge()
    assert desktop.files()["history/Rome.md"] == b"Rome\n\nIt fell in 1453.\n\nOr did it?\n"
    assert desktop.files()["history/reading.jsonl"] == b'{"book": 1}\n{"book": 2}\n{"book": 3}\n'
