"""A file that a person wrote reads as they meant it, and an edit changes only the bytes that it means to."""

import codecs
import io
import json
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hosts.claude_code.memory_files import memories
from hosts.gemini import memory_files as gemini
from plugin_core.envelope import label
from plugin_core.errors import HoldoverError
from plugin_core.records import Note
from plugin_core.rules.instruction_files import statement_id
from plugin_core.transfer.conversations import check_file, import_file
from plugin_core.util.files import decode_text
from plugin_core.util.jsonl import segments_of
from plugin_core.vault import attachments, notes
from plugin_core.vault.layout import Vault

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
NOTE = "---\r\n# mine\nproject: shop  # why\r\nZed: 'x'\r\n---\r\nCafé naïve  \nlast line"
STRAY = "Café naïve".encode() + b" it\x81s"
SAVED_AS = {
    "utf-8": str.encode,
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-8 with a stray byte": lambda text: text.encode().replace(b"last", b"\x92last"),
    "utf-8 with a mark and a stray byte": lambda text: text.encode("utf-8-sig").replace(b"last", b"\x81last"),
    "utf-16": lambda text: text.encode("utf-16"),
    "big-endian utf-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "cp1252": lambda text: text.encode("cp1252"),
}


def put(core, data, name="mine.md"):
    core.vault.mkdir(exist_ok=True)
    (path := core.vault / name).write_bytes(data)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", ["A ±", "5 ± 2", "£5", "§\n§", "½ “x” — µs", "Zoë", "\x1b[31mé\x1b[0m", "Der „Fuß“", "«\xa0café\xa0»!"]
)
def test_short_or_unusual_text_is_not_taken_for_another_encoding(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_pinning_adds_one_line_and_unpinning_restores_the_bytes(save, core):
    path = put(core, save(NOTE))
    [note] = core.notes()
    assert note.project == "shop"
    core.store.edit_note(note.id, {"pinned": True})
    assert path.read_bytes() == save(NOTE.replace("'x'\r\n", "'x'\r\npinned: true\r\n"))
    core.store.edit_note(note.id, {"pinned": None})
    assert path.read_bytes() == save(NOTE)


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_appending_keeps_what_was_there(save, core):
    path = put(core, save(NOTE))
    notes.edit(path, {}, added="\n\nMore.")
    assert path.read_bytes() == save(NOTE + "\r\n\r\nMore.\r\n")


@pytest.mark.parametrize(
    ("data", "added"), [(b"Caf\xe9", "日本"), (STRAY, "Zoë"), (NOTE.encode("utf-16")[:-1], "More.")]
)
def test_an_edit_that_the_encoding_cannot_take_is_refused(data, added, core):
    path = put(core, data)
    with pytest.raises(HoldoverError, match=r"mine\.md.*(Save it as UTF-8|editor)"):
        notes.edit(path, {}, added=added)
    assert path.read_bytes() == data


def test_a_garbled_note_is_named_and_a_broken_one_is_not_global(core):
    put(core, STRAY)
    put(core, NOTE.encode("utf-16")[:-1], "torn.md")
    assert {note.title: note.project for note in core.notes()} == {"mine": "", "torn": "torn.md"}
    mixed, torn = core.store.mirror.problems()
    assert "mixes encodings" in mixed and "damaged" in torn


@pytest.mark.parametrize("data", [b"", b"Plain\r\n", b"No line end"])
def test_a_note_without_front_matter_has_none_again_after_unpinning(data, core):
    path = put(core, data)
    notes.edit(path, {"pinned": True})
    assert core.notes()[0].pinned
    notes.edit(path, {"pinned": None})
    assert path.read_bytes() == data


def test_comments_in_and_after_a_changed_field_stay(core):
    path = put(core, b"---\nkind: fact  # for now\ntags:\n  # why\n  - a\n---\nText\n")
    notes.edit(path, {"kind": "task", "tags": ["b"]})
    assert path.read_bytes() == b"---\nkind: task  # for now\n# why\ntags: [b]\n---\nText\n"


def test_linking_keeps_what_the_field_held(core):
    original = b'---\nrelated: ["[[Plan#Dates|the plan]]", ask Ann]\ncites: {page: "3"}\n---\nText\n'
    path = put(core, original)
    [mine] = core.notes()
    other = core.note("Prices are in cents.")
    core.ask("revise", id=mine.id, link=[other.id])
    assert b'["[[Plan#Dates|the plan]]", ask Ann, "[[prices' in path.read_bytes()
    core.ask("revise", id=mine.id, unlink=[other.id])
    with pytest.raises(HoldoverError, match="editor"):
        core.ask("revise", id=mine.id, link=[f"cites:{other.id}"])
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    "data",
    [
        b"\x03\x00\x08\x00" + f" key {TOKEN} ".encode("utf-16-le") + b"\r\x00\x01\x00",
        b"\xff\xfe\x01\x02" + f" key {TOKEN} \r\n".encode() + b"\x00\xd8\x00",
        b"\x1f\x8b\x08 " + TOKEN.encode() + b" \r\xff",
        b"%PDF-1.4\r\n" + TOKEN.encode() + b"\r\n",
    ],
    ids=["like utf-16", "like a mark", "no zero byte", "pdf"],
)
def test_an_attachment_that_is_not_plainly_text_is_copied_exactly(data):
    assert attachments.redacted(data) == data


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_text_attachment_changes_only_where_its_secret_stood(save):
    assert attachments.redacted(save(f"{NOTE} {TOKEN}\r")) == save(f"{NOTE} [redacted:github-token]\r")


odd_names = st.lists(st.sampled_from([*"a \t\n:#,'\"[{&*!|~\\\xa0\x85\u2028é", "null", "no", "---"]), min_size=1)


@settings(deadline=None, derandomize=True, database=None)
@given(odd_names.map("".join).filter(str.strip))
@example("/work/My  Shop ")
@example("null")
@example("/tmp/build-Zq8Xk2Lm9Pw4Rt7Vb1Nc6Hd3Jf5Gs0Ya")
def test_identifying_values_come_back_exactly(tmp_path_factory, name):
    vault = Vault(tmp_path_factory.mktemp("vault"), "machine")
    fields = dict.fromkeys(["project", "host", "session", "imported_from", "location"], name)
    fields |= dict.fromkeys(["sources", "sessions", "attachments"], (name, "b"))
    note = Note("n" + "a" * 12, "Text", 1e9, tags=(f"a{name[:20]}",), **fields)
    notes.write(vault.root / "note.md", note)
    notes.edit(vault.root / "note.md", {"pinned": True})
    assert notes.read(vault, "note.md") == (replace(note, pinned=True), [])
    assert "\n" not in label(note)


def test_a_folder_and_a_tag_with_two_spaces_find_their_note(core, home):
    (folder := home / "My  Shop").mkdir()
    core.ask("remember", folder, text="Prices are in cents.", tags=["a  b"])
    assert core.found("prices", folder=folder, tags=["a  b"]) == ["Prices are in cents."]


def test_an_import_may_be_joined_from_files_in_two_encodings_but_a_garbled_line_is_named(core, home):
    line = json.dumps({"session": "a", "role": "user", "text": "Café naïve"}, ensure_ascii=False) + "\n"
    (path := home / "chats.jsonl").write_bytes(line.encode("cp1252") + line.encode("utf-8-sig"))
    assert list(import_file(core.capture, path, "shop")) == [(2, 2)]
    assert core.texts() == ["Café naïve"] * 2
    path.write_bytes(line.encode() + line.encode().replace(b"ve", b"\x81"))
    with pytest.raises(HoldoverError, match=r"line 2 .*mixes encodings"):
        check_file(path)


def test_a_stray_byte_in_the_settings_matters_only_where_it_garbles_a_value(core):
    (path := core.root / "config.toml").write_bytes(b"# " + STRAY + b"\ncapture = false\n")
    assert not core.settings.capture
    path.write_bytes(b"# it\x81s\n" + 'vault = "/home/zoë"\n'.encode())
    with pytest.raises(HoldoverError, match="mixes encodings"):
        _ = core.settings


def test_a_garbled_memory_file_is_named_after_the_others_are_read(core, home):
    (folder := home / ".claude/projects/shop/memory").mkdir(parents=True)
    (folder / "a.md").write_bytes(STRAY)
    (folder / "b.md").write_bytes("Café".encode("utf-16"))
    found = memories(core.env)
    assert next(found).text == "Café"
    with pytest.raises(HoldoverError, match=r"a\.md: it mixes encodings"):
        next(found)


@pytest.mark.parametrize(
    ("line", "cause"), [("capture =\xa0false", "a no-break space"), ("vault = “notes”", "a left double quotation mark")]
)
def test_a_pasted_character_in_the_settings_is_named(line, cause, core):
    (core.root / "config.toml").write_bytes(f"# Mine\n{line}\n".encode())
    with pytest.raises(HoldoverError, match=f"line 2.*{cause}"):
        _ = core.settings


def test_an_import_that_is_one_json_list_is_told_how_to_convert(home):
    (path := home / "chats.json").write_text(json.dumps([{"session": "a", "role": "user", "text": "Hi"}], indent=2))
    with pytest.raises(HoldoverError, match=r"a JSON list.*jq -c"):
        check_file(path)


def test_geminis_settings_may_have_comments(core, home):
    (folder := home / ".gemini").mkdir()
    settings = '{\n  // Mine\n  "proxy": "http://localhost", /* and */ "context": {"fileName": "NOTES.md"}\n}'
    (folder / "settings.json").write_text(settings)
    (folder / "NOTES.md").write_text("## Gemini Added Memories\n- Prices are in cents.\n")
    assert [memory.text for memory in gemini.memories(core.env)] == ["Prices are in cents."]


def test_an_instruction_is_the_same_however_its_accents_are_composed():
    assert statement_id("Say cafe\u0301.") == statement_id("Say café.")


def test_json_lines_in_utf_16_are_damaged_and_not_garbled():
    [segment] = segments_of(io.BytesIO('{"text": "日本"}\n{"text": "日本"}\n'.encode("utf-16")))
    assert (segment.rows, segment.damaged) == ([], 2)
