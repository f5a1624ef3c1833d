"""What a kill cannot show: that data reaches the disk and not just the system's cache, and in one step."""

import os

import pytest

from plugin_core.util.files import replace_file


def test_a_note_and_a_message_are_flushed_to_disk_before_the_call_returns(core, chat, monkeypatch):
    flushed_sizes = {}

    def record(descriptor):
        status = os.fstat(descriptor)
        flushed_sizes[status.st_ino] = status.st_size

    monkeypatch.setattr(os, "fsync", record)
    core.note("Prices are in cents.")
    chat.exchange("Which queue do we use?", "The one in Postgres.")
    written = [path.stat() for path in (*core.vault.glob("notes/*.md"), *core.vault.glob("history/*/*.jsonl"))]
    assert len(written) == 2
    assert [flushed_sizes.get(each.st_ino) for each in written] == [each.st_size for each in written]


def test_a_write_that_fails_half_way_leaves_the_old_file_whole(home):
    def failing():
        yield b"Half of the new"
        raise OSError("No space left on device")

    (path := home / "note.md").write_text("The old text.")
    with pytest.raises(OSError, match="No space"):
        replace_file(path, failing())
    assert {each.name: each.read_text() for each in home.iterdir()} == {"note.md": "The old text."}
