"""`holdover import`. test_commands.py runs it as a process."""

import json

import pytest

from plugin_core.errors import HoldoverError
from plugin_core.transfer.conversations import check_file, import_file
from tests.support.conversation import Conversation

YES = {"session": "a", "role": "user", "text": "Yes."}


def imported(core, rows, encoding="utf-8", project=None):
    path = core.project / "chats.jsonl"
    path.write_text("\n\n".join(json.dumps(row, ensure_ascii=False) for row in rows), encoding)
    check_file(path)
    return sum(added for _, added in import_file(core.capture, path, project or str(core.project)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_optional_fields_are_kept_in_any_usual_encoding(encoding, core):
    row = {"session": 7, "Role": "Human", "text": "Café", "id": 0, "speaker": "Zoë", "time": "2024-05-01T12:00+02:00"}
    assert imported(core, [row, YES | {"role": "system"}], encoding) == 1
    expected = {"session": "7", "role": "user", "text": "Café", "message_id": "0", "speaker": "Zoë"}
    assert core.messages()[0].items() >= (expected | {"time": "2024-05-01T10:00:00Z"}).items()


def test_repeated_words_are_separate_messages_and_a_second_import_adds_only_what_is_new(core):
    rows = [YES, YES, YES | {"session": "b"}]
    assert imported(core, rows) == 3
    assert imported(core, [*rows, YES]) == 1
    assert imported(core, rows, project="another") == 3


def test_every_bad_line_is_named(core):
    path = core.project / "chats.jsonl"
    rows = [YES, [], YES | {"role": "Ann"}, YES | {"text": None}, YES | {"session": ""}, YES | {"time": "01/02/2026"}]
    path.write_text("\n".join([*map(json.dumps, rows), "{oops"]))
    done = core.run("import", path, check=False)
    assert done.returncode == 1
    assert [number for number in range(1, 8) if f"line {number}:" in done.stderr] == [2, 3, 4, 5, 6, 7]
    assert core.messages() == []


def test_a_missing_file_is_a_plain_error(home):
    with pytest.raises(HoldoverError, match="Cannot read"):
        check_file(home / "missing.jsonl")


def test_every_field_is_redacted(core):
    url = "postgres://app:s3cr3tPassw0rd@db/shop"
    assert imported(core, [{"role": "user", **dict.fromkeys(("session", "text", "id", "speaker"), url)}]) == 1
    assert core.files_holding("s3cr3tPassw0rd") == []


def test_an_import_is_neither_a_request_nor_the_last_session(core):
    assert imported(core, [YES | {"text": "Remember that I prefer tabs."}]) == 1
    assert Conversation(core).start() == ""
