"""Every later release must open this vault. Never change the sample: add one for each new format."""

import shutil
from pathlib import Path

from plugin_core.util.times import iso


def test_a_vault_of_format_1_opens(core):
    shutil.copytree(Path(__file__).with_name("vault_format_1"), core.vault)
    notes = {note.text: note for note in core.notes()}
    old, new = notes["We deploy on Fridays."], notes["We deploy on Tuesdays."]
    assert (new.kind, new.project, new.tags, new.pinned) == ("decision", "example.com/acme/shop", ("release",), True)
    assert (iso(new.time), new.supersedes, old.superseded_by) == ("2026-03-02T10:00:00Z", (old.id,), new.id)
    assert (core.vault / new.attachments[0]).is_file()
    assert [(each.role, each.text, each.exit_code) for each in core.store.catalog.session("codex", "one")] == [
        ("user", "Which queue do we use?", None),
        ("command", "make test", 0),
        ("assistant", "The one in Postgres.", None),
    ]
    assert core.store.mirror.problems() == []
