"""Properties of our own readers: however a file is saved or cut, it gives the same result or a plain refusal."""

import io
import json
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plugin_core import envelope
from plugin_core.records import Message
from plugin_core.store.catalog import CHUNK_CHARACTERS, chunk_spans
from plugin_core.util.files import decode_text
from plugin_core.util.jsonl import segments_of
from plugin_core.util.saved_text import decode
from plugin_core.util.times import iso, parse_time
from plugin_core.vault import front_matter, history

repeatable = settings(deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"])
lines = st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff"))
rows = st.lists(st.dictionaries(st.text(), st.text(), max_size=2), max_size=6)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=20).map("".join)


@repeatable
@given(st.lists(lines), encodings, st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_encoding_and_line_end_gives_the_same_text(body, encoding, line_end):
    assert decode_text(line_end.join(["---", *body]).encode(encoding)) == "\n".join(["---", *body])


@repeatable
@given(made_of("a", "é", "\n", "\r\n"), made_of("a", "é", "b", "\n"), encodings)
def test_a_rewritten_file_holds_the_new_text_and_an_unchanged_one_its_bytes(old, new, encoding):
    saved = decode(data := f"# {old}".encode(encoding))
    assert decode_text(saved.rewritten(f"# {new}")) == f"# {new}"
    assert saved.rewritten(saved.text) == data


@repeatable
@given(rows, st.sampled_from(["\n", "\r\n", " \n\n", "\nnot json\n"]), st.integers(0, 300))
def test_a_file_read_in_two_goes_gives_each_row_once(written, between, cut):
    data = "".join(json.dumps(row, ensure_ascii=False) + between for row in written).encode()
    first = list(segments_of(io.BytesIO(data[:cut])))
    second = segments_of(io.BytesIO(data), first[-1].position if first else "")
    assert [row for segment in (*first, *second) for row in segment.rows] == written


@repeatable
@given(made_of("a", ": ", "\n", "  ", "- ", "[", "]", "{", "}", "&x ", "*x", "? ", "|", '"', "#", "!", "\u2028", "\0"))
def test_any_front_matter_is_edited_correctly_or_refused(block):
    document = f"---\n{block}\n---\nText.\n"
    with suppress(ValueError):
        fields, body = front_matter.parse(document)
        assert front_matter.parse(front_matter.edit(document, {"kind": "task"})) == (fields | {"kind": "task"}, body)


@repeatable
@given(made_of("2026", "0001", "9999", "-", "/", "12", "31", "01", "T", " ", ":", "23", "Z", "+", "May", "th"))
def test_any_date_that_is_accepted_can_be_written_again(text):
    with suppress(ValueError):
        time = parse_time(text)
        assert abs(parse_time(iso(time)) - time) < 1


@repeatable
@given(st.text(min_size=1), st.text(), st.integers(0, 2**33), st.none() | st.integers(-255, 255))
def test_any_message_survives_its_line_of_history(text, name, time, exit_code):
    message = Message("m1", name, name, name, "command", text, time, name, name, exit_code)
    [segment] = segments_of(io.BytesIO(json.dumps(history.to_row(message), ensure_ascii=False).encode() + b"\n"))
    assert list(map(history.from_row, segment.rows)) == [message]


@repeatable
@given(made_of("word ", "x" * 700, "\n", "\n\n", ". ", "語" * 300, " " * 500))
def test_chunks_are_bounded_and_leave_no_word_out(text):
    spans = list(chunk_spans(text))
    covered = {place for start, stop in spans for place in range(start, stop)}
    assert all(stop - start <= CHUNK_CHARACTERS for start, stop in spans)
    assert all(place in covered for place, character in enumerate(text) if not character.isspace())


@repeatable
@given(made_of("<", "</", "holdover-memory", ">", "\x1b[0m", "\0", "&lt;", "\\", "/", " ", "</holdover-memory>"))
def test_whatever_is_wrapped_is_stripped_whole(text):
    assert envelope.strip(f"Before{envelope.wrap(f'x{text}')}after") == "Beforeafter"


def test_front_matter_pasted_from_a_web_page_keeps_its_project():
    pasted = "---\nproject:\xa0acme/shop\nkind:\xa0task\n---\nText.\n"
    assert front_matter.parse(front_matter.edit(pasted, {"kind": "fact"}))[0] == {
        "project": "acme/shop",
        "kind": "fact",
    }


def test_a_misspelt_kind_is_named(core):
    core.vault.mkdir()
    (core.vault / "note.md").write_text("---\nkind: decison\n---\nText.\n")
    assert [note.kind for note in core.notes()] == ["fact"]
    assert "'decison' is none of" in core.store.mirror.problems()[0]
