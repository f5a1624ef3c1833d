"""Files that vanish or go back in time on one machine, which must cost the other nothing."""

import shutil

import pytest

from plugin_core.calls.call import Call
from plugin_core.errors import HoldoverError
from plugin_core.operations.attachments import detach
from plugin_core.operations.notes import attach
from plugin_core.runtime import Runtime
from plugin_core.settings import Settings
from plugin_core.vault import attachments
from tests.support.marks import slow
from tests.sync.conftest import Machine


@pytest.fixture
def ids(laptop, converge):
    laptop.capture("Said early.")
    ids = [laptop.note(f"Note {number}.") for number in range(12)]
    converge()
    return ids


def visible(root):
    return [path for path in root.iterdir() if not path.name.startswith(".")]


def empty(machine):
    for path in visible(machine.root):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def lose_the_notes(machine):
    shutil.rmtree(machine.root / "notes")


def cut_the_notes_to_nothing(machine):
    for path in machine.root.glob("notes/*"):
        path.write_bytes(b"")


def empty_and_lose_the_index(machine):
    empty(machine)
    shutil.rmtree(machine.store.home.index)
    machine.__init__(machine.store.home.root, machine.remote)


@pytest.mark.parametrize("accident", [cut_the_notes_to_nothing, empty_and_lose_the_index, *slow(empty, lose_the_notes)])
def test_many_losses_stop_the_sync_until_they_are_restored(accident, ids, laptop, desktop, converge):
    before = desktop.files()
    accident(laptop)
    for _ in range(2):
        with pytest.raises(HoldoverError, match=r"12 files missing.*--restore"):
            laptop.sync()
    desktop.sync()
    assert desktop.files() == before
    laptop.sync("restore")
    converge()
    assert laptop.files() == before


def test_an_emptied_vault_keeps_even_what_was_never_sent(ids, laptop, desktop, converge):
    unsent = [laptop.note("Not sent yet."), laptop.capture("Nor this.")]
    empty(laptop)
    laptop.sync("restore")
    converge()
    assert desktop.items().keys() >= {*ids, *unsent}


def test_losses_that_were_meant_can_be_sent(ids, laptop, desktop, converge):
    lose_the_notes(laptop)
    laptop.sync("accept")
    converge()
    assert list(desktop.items().values()) == ["Said early."]


def test_any_number_of_moves_or_forgettings_just_sync(ids, laptop, desktop, converge):
    for id in ids[:8]:
        laptop.forget(id)
    (laptop.root / "notes").rename(laptop.root / "archive")
    converge()
    assert {id for id in desktop.items() if id[0] == "n"} == set(ids[8:])


def test_files_that_icloud_has_taken_off_the_disk_are_not_deleted(ids, laptop, desktop):
    before = desktop.files()
    for path in laptop.root.glob("notes/*"):
        path.rename(path.with_name(f".{path.name}.icloud"))
    laptop.sync()
    desktop.sync()
    assert desktop.files() == before
    assert len(laptop.store.mirror.problems()) == 12


@pytest.mark.parametrize("keeps_the_index", [True, False])
@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2])
def test_an_old_backup_takes_back_nothing(copy, keeps_the_index, ids, laptop, desktop, converge, tmp_path):
    laptop.forget(ids[0])
    shutil.copytree(laptop.root, tmp_path / "backup", ignore=shutil.ignore_patterns(".*"))
    laptop.capture("Said later.")
    laptop.forget(ids[1])
    laptop.store.edit_note(ids[2], {}, "Reworded.")
    converge()
    before = desktop.items()
    shutil.copytree(tmp_path / "backup", laptop.root, dirs_exist_ok=True, copy_function=copy)
    if not keeps_the_index:
        shutil.rmtree(laptop.store.home.index)
        laptop = Machine(laptop.store.home.root, laptop.remote)
    with pytest.raises(HoldoverError, match="1 file back at an older version"):
        laptop.sync()
    laptop.sync("restore")
    desktop.sync()
    assert laptop.items() == desktop.items() == before
    assert not laptop.holds("Note 1.")


def test_undoing_an_edit_is_no_accident(ids, laptop, desktop, converge):
    for pinned in (True, None):
        laptop.store.edit_note(ids[0], {"pinned": pinned})
        converge()
    assert not desktop.store.catalog.get(ids[0]).pinned


def test_history_that_is_gone_from_both_the_vault_and_the_index_comes_back(ids, laptop, desktop):
    for folder in (laptop.root / "history", laptop.store.home.index):
        shutil.rmtree(folder)
    laptop = Machine(laptop.store.home.root, laptop.remote)
    laptop.sync()
    desktop.sync()
    assert laptop.holds("Said early.") and desktop.holds("Said early.")


def test_the_command_names_the_losses_and_takes_the_answer(holdover, remote):
    (holdover.vault / "notes").mkdir(parents=True)
    for number in range(6):
        (holdover.vault / "notes" / f"{number}.md").write_text(f"Note {number}.")
    holdover.run("sync", remote)
    shutil.rmtree(holdover.vault / "notes")
    stopped = holdover.run("sync", check=False)
    assert stopped.returncode == 1 and "notes/0.md" in stopped.stderr
    holdover.run("sync", "--restore")
    assert len(list(holdover.vault.glob("notes/*"))) == 6


def test_deleted_attachments_are_no_accident_and_go_everywhere(laptop, desktop, converge):
    id = laptop.note("The network has two zones.")
    call = Call(Runtime(laptop.store, Settings()), Settings(), "")
    for number in range(6):
        names = attach(call, id, f"zone-{number}.txt", attachments.encoded(b"Zone %d" % number))["attachments"]
    converge()
    for name in names:
        detach(call, name)
    converge()
    assert not desktop.holds("Zone ") and list(desktop.items()) == [id]


@pytest.mark.parametrize(("answer", "stays"), [("restore", True), ("accept", False)])
def test_one_vanished_note_waits_for_an_answer_while_all_else_syncs(answer, stays, ids, laptop, desktop, converge):
    laptop.path_of(ids[0]).unlink()
    for round in range(2):
        sent, received = laptop.note(f"From the laptop, {round}."), desktop.note(f"From the desktop, {round}.")
        desktop.sync()
        with pytest.raises(HoldoverError, match="1 file missing"):
            laptop.sync()
        desktop.sync()
        assert {ids[0], sent} <= desktop.items().keys() and received in laptop.items()
    laptop.sync(answer)
    converge()
    assert (ids[0] in desktop.items()) == stays
