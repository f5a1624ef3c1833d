"""`rescan` takes out secrets and nothing else, and `export` leaves nothing out."""

import base64
import os
import random
import sys
from pathlib import Path

import pytest

from plugin_core.records import Message
from plugin_core.store.rescan import rescan
from plugin_core.transfer import archive
from plugin_core.transfer.conversations import check_file, import_file
from tests.safety.test_own_files import NOTE, SAVED_AS, TOKEN, put
from tests.support.in_process import InProcess

IMAGE = "data:image/png;base64," + base64.b64encode(random.Random(1).randbytes(900)).decode()
HARMLESS = f"Run ssh <private IP> first.\n\n![plan]({IMAGE})\n\nThe `<private>` tag hides text.\n" + "More.\n" * 1_000


def files_in(vault):
    return {str(path.relative_to(vault)): path.read_bytes() for path in vault.rglob("*") if path.is_file()}


def fill_with_harmless_text(core):
    note = core.note("The plan.")
    put(core, HARMLESS.encode())
    (core.vault / "attachments" / note.id).mkdir(parents=True)
    put(core, f'<svg><image href="{IMAGE}"/></svg>'.encode(), f"attachments/{note.id}/plan.svg")
    core.store.add_messages([Message("m" + "a" * 12, "shop", "codex", "one", "user", HARMLESS, 1e9)])


def test_rescan_leaves_placeholders_and_images_alone(core):
    fill_with_harmless_text(core)
    before = files_in(core.vault)
    assert rescan(core.store).problems == []
    assert files_in(core.vault) == before


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_rescan_changes_only_the_secret(save, core):
    path = put(core, save(f"{NOTE} {TOKEN} stays\n{HARMLESS}"))
    [before] = core.notes()
    rescan(core.store)
    assert path.read_bytes() == save(f"{NOTE} [redacted:github-token] stays\n{HARMLESS}")
    assert [note.id for note in core.notes()] == [before.id]


def test_a_dry_run_lists_what_the_real_run_changes_and_writes_nothing(core):
    put(core, f"First.\nUse {TOKEN}.\n".encode())
    put(core, b"Named so.", f"Key {TOKEN}.md")
    core.store.add_messages([Message("m" + "a" * 12, "shop", "codex", "one", "user", TOKEN, 1e9)])
    before = files_in(core.vault)
    planned = core.run("rescan", "--dry-run").stdout
    assert files_in(core.vault) == before
    assert "mine.md:2: github-token" in planned and ".jsonl:1: github-token" in planned and TOKEN not in planned
    assert core.run("rescan").stdout == planned.replace("Would redact", "Redacted")
    assert TOKEN not in str(files_in(core.vault))


def test_an_export_brings_back_every_file_and_message(core, tmp_path):
    fill_with_harmless_text(core)
    core.note("We deploy on Fridays.", superseded_by=core.note("We deploy on Tuesdays.").id)
    core.note("The office is closed.", valid_until=1e9)
    put(core, b"---\ntitle: a: b\n---\nBroken.", "broken.md")
    put(core, b"Long.\n" * 200_000, "long.md")
    for name, save in SAVED_AS.items():
        put(core, save(NOTE), f"{name}.md")
    (exported := tmp_path / "all.jsonl").write_bytes(b"".join(map(archive.to_line, archive.export_rows(core.store))))

    (tmp_path / "other").mkdir()
    other = InProcess(tmp_path / "other")
    total = check_file(exported)
    assert [sum(added for _, added in import_file(other.capture, exported, "")) for _ in range(2)] == [total, 0]
    here, there = (
        {name: data for name, data in files_in(each.vault).items() if not name.startswith("history")}
        for each in (core, other)
    )
    assert there == here
    assert other.messages() == core.messages()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_an_export_names_what_it_left_out_and_holds_the_rest(core):
    fill_with_harmless_text(core)
    put(core, b"From an old archive.", os.fsdecode(b"caf\xe9.md"))
    with next(core.vault.glob("history/*/*")).open("a") as history:
        history.write("not json\n")
    done = core.run("export", check=False)
    assert done.returncode == 1 and "The plan." in done.stdout
    assert "caf\\xe9.md" in done.stderr and "damaged lines" in " ".join(done.stderr.split())


def test_an_export_goes_on_past_a_note_that_cannot_be_opened(core, monkeypatch):
    closed, read_bytes = put(core, b"Closed.", "a.md"), Path.read_bytes
    put(core, b"Open.", "b.md")

    def read_unless_closed(path):  # A file's mode does not stop the root user, whom tests may run as.
        if path == closed:
            raise PermissionError(13, "Permission denied")
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", read_unless_closed)
    left_out = []
    assert [row["file"] for row in archive.export_rows(core.store, left_out.append) if "file" in row] == ["b.md"]
    assert left_out == [f"{closed}: it cannot be read (Permission denied)"]
