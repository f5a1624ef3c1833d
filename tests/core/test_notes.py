"""Note files in the hands of their owner. test_search.py follows the same changes into the index."""

import os
import shutil
import sys
from dataclasses import replace

import pytest

from plugin_core.errors import HoldoverError
from tests.support.conversation import Conversation
from tests.support.repositories import make_repository


def write_note(core, name, text, encoding="utf-8"):
    path = core.vault / "notes" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def file_of(core, note):
    return core.vault / core.store.catalog.file_of(note.id)


def test_every_field_survives_the_file(core):
    text = "---\nSee below.\n\n    indented"
    note = core.note(text, kind="decision", title="A: b", tags=("x", "y z"), pinned=True, valid_until=4e9)
    assert core.notes() == [replace(note, time=int(note.time))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_hand_written_note_is_read_leniently(encoding, core):
    text = "---\r\nType: Decision\r\nPin: Yes\r\ntags: a, b\r\ncreated: 3 March 2026\r\n---\r\nCafé prices\r\n"
    write_note(core, "Menu.MD", text, encoding)
    [note] = core.notes()
    assert (note.title, note.text, note.kind, note.tags) == ("Menu", "Café prices", "decision", ("a", "b"))
    assert "2026-03-03" in Conversation(core).start()


def test_a_broken_note_is_reported_and_reaches_no_session(core):
    write_note(core, "bank.md", "---\nproject: bank\npinned: true\ntitle: a: b\n---\nThe bank's plan.")
    assert Conversation(core).start() == ""
    assert "bank.md: its front matter is not valid YAML" in core.store.mirror.problems()[0]


@pytest.mark.parametrize("created", ["yesterday", "0001-01-01T00:00+05:00", "9999-12-31T23:59-05:00"])
def test_an_impossible_date_does_not_cost_the_brief(created, core):
    write_note(core, "a.md", f"---\npinned: true\ncreated: {created}\n---\nPrices are in cents.")
    assert "cents" in Conversation(core).start()
    assert "created is ignored" in core.store.mirror.problems()[0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_does_not_hide_the_other_notes(core):
    note = core.note("Prices are in cents.")
    write_note(core, os.fsdecode(b"caf\xe9.md"), "From an old archive.")
    assert note.id in [each.id for each in core.notes()]
    assert "caf\\xe9.md: its name is not UTF-8" in core.run("doctor").stdout


def test_doctor_names_a_project_that_was_written_in_part(core, chat):
    make_repository(core.project, "git@github.com:acme/shop")
    chat.exchange("Hello.")
    write_note(core, "prices.md", "---\nproject: shop\n---\nPrices are in cents.")
    write_note(core, "taxes.md", "---\nproject: github.com/acme/shop\n---\nTax is added last.")
    [advice] = [each["detail"] for each in core.json("doctor")["checks"] if "whole name" in each["detail"]]
    assert "prices.md" in advice and advice.endswith("github.com/acme/shop.")


def test_hidden_folders_and_other_files_are_not_notes(core):
    for name in (".trash/old.md", ".a.md.swp", "a.md~", "picture.png"):
        write_note(core, name, "Text.")
    assert core.notes() == []


def test_a_secret_typed_into_a_note_goes_no_further(core):
    path = write_note(core, "db.md", "---\npinned: true\n---\nUse postgres://app:s3cr3tPassw0rd@db/shop")
    assert "postgres://app" in Conversation(core).start()
    assert core.files_holding("s3cr3tPassw0rd") == [path]


def test_a_copy_is_a_note_of_its_own_and_the_ids_outlast_the_index(core):
    note = core.note("Prices are in cents.")
    original = file_of(core, note)
    write_note(core, f"{original.stem} copy.md", original.read_text().replace("cents", "euros"))
    ids = {each.text: each.id for each in core.notes()}
    assert ids["Prices are in cents."] == note.id != ids["Prices are in euros."]
    shutil.rmtree(core.root / "index")
    assert {each.text: each.id for each in core.notes()} == ids


def test_a_change_of_ours_keeps_the_owners_lines(core):
    path = write_note(core, "a.md", "---\r\n# mine\r\ncssclass: wide\r\n---\r\nText\r\n")
    core.store.edit_note(core.notes()[0].id, {"pinned": True})
    assert path.read_bytes() == b"---\r\n# mine\r\ncssclass: wide\r\npinned: true\r\n---\r\nText\r\n"


def test_a_vault_of_a_later_format_is_read_but_not_written(core):
    core.note("Prices are in cents.")
    (core.vault / "holdover-format").write_text("2\n")
    with pytest.raises(HoldoverError, match="Upgrade holdover"):
        core.note("Another.")
    assert [note.text for note in core.notes()] == ["Prices are in cents."]
