"""Files as people really save them."""

import json
import shutil

import pytest

from installers.edits import Item, Member, Required
from installers.writer.formats import read_config
from plugin_core.errors import HoldoverError
from tests.installers.helpers import handler, install, made_up_host, server, typical_host, uninstall

TIDY = {
    "tabs.json": b'{\n\t"model": "x"\n}\n',
    "bom-crlf.json": b'\xef\xbb\xbf{\r\n    "model": "x"\r\n}',
    "utf-16.json": '{\r\n  "name": "Zoë"\r\n}\r\n'.encode("utf-16"),
    "utf-16-be.json": '\ufeff{\n  "name": "Zoë"\n}\n'.encode("utf-16-be"),
    "old-editor.json": b'{\n  "a": 1 // caf\xe9\n}\n',
    "mixed-line-ends.json": b'{\n  "a": 1,\r\n  "b": 2\r\n}\n',
    "trailing-commas.json": b'{\n  "permissions": {\n    "allow": [\n      "Bash(ls)", // safe\n    ],\n  },\n}\n',
    "one-line.json": b'{"permissions":{"allow":["a"]},"n":1.0e3}',
    "bare.json": b"{}\n",
    "comments.toml": b'# mine\nmodel = "x"  # why\n\n[servers.other]\ncommand = "y"\n\n# about tui\n[tui]\na = 1\n',
    "bom-crlf.toml": b'\xef\xbb\xbfmodel = "x"\r\n',
    "no-final-newline.toml": b'model = "x"',
    "empty.toml": b"",
    "comments.yaml": b"# mine\nmemory:\n    limit: 5  # why\n\nplugins:\n    enabled:\n    - a\n# end\n",
    "bom-crlf.yaml": b"\xef\xbb\xbfmodel: x\r\nplugins:\r\n  enabled: [a]",
    "anchors.yaml": b"base: &base {a: 1}\nmemory:\n  <<: *base\n  b: 2\ntext: |\n  kept\n",
}
AWKWARD = {
    "empty.json": b"",
    "only-a-comment.json": b"// nothing yet",
    "empty-containers.json": b'{"hooks": { }, "permissions": {"allow": [ ]}, "servers": null}',
    "repeated-key.json": b'{"servers": {"a": 1}, "servers": {"b": 2}}',
    "inline.toml": b'servers = { other = { command = "y" } }\n',
    "empty.yaml": b"",
    "only-a-comment.yaml": b"# nothing yet",
    "free-slots.yaml": b"memory:\n  provider: ''\nplugins:\n  enabled: []\n",
    "null-sections.yaml": b"memory:   # later\nplugins: ~\n",
}


@pytest.mark.parametrize(("name", "original"), (TIDY | AWKWARD).items(), ids=list(TIDY | AWKWARD))
def test_install_then_uninstall_restores_the_bytes(name, original, context, home):
    path = home / name
    path.write_bytes(original)
    install(typical_host(path), context)
    assert "holdover" in str(read_config(path))
    assert install(typical_host(path), context).changes == []
    uninstall(typical_host(path), context)
    assert path.read_bytes() == original


@pytest.mark.parametrize("name", TIDY)
def test_ordinary_files_are_restored_even_without_the_backup(name, context, home):
    path = home / name
    path.write_bytes(TIDY[name])
    install(typical_host(path), context)
    shutil.rmtree(context.holdover_home)
    uninstall(typical_host(path), context)
    assert path.read_bytes() == TIDY[name]


def test_new_json_follows_the_files_manner(context, home):
    path = home / "a.json"
    path.write_bytes(b'\xef\xbb\xbf{\r\n\t"a": 1 // why\r\n}')
    install(made_up_host(home, Item(path, ("allow",), "x")), context)
    assert path.read_bytes() == b'\xef\xbb\xbf{\r\n\t"a": 1, // why\r\n\t"allow": [\r\n\t\t"x"\r\n\t]\r\n}'


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.json", '{\n  "a": 1\n  "b": 2\n}', "line 3"),
        ("a.json", '{\n  "a": "unfinished\n}', "line 2"),
        ("a.json", "{}\n{}", "line 2"),
        ("a.json", "{\n/* open", "line 2"),
        ("a.json", "[]", "line 1"),
        ("a.json", "[" * 5000, "Cannot parse"),
        ("a.json", '{"permissions": {"allow": "all"}}', "permissions.allow .* should hold a list"),
        ("a.toml", "a = 1\n\na = 2\n", "line 3"),
        ("a.toml", "a = 1\nb = [", "line 2"),
        ("a.toml", "[[servers]]\n", "should hold names and values"),
        ("a.yaml", "a: 1\n\tb: 2\n", "line 2"),
        ("a.yaml", "a: 1\n---\nb: 2\n", "line 2"),
        ("a.yaml", "memory: &shared {a: 1}\nother: *shared\n", "without changing more"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_edited_is_refused_by_name(name, content, complaint, context, home):
    path = home / name
    path.write_text(content)
    with pytest.raises(HoldoverError, match=complaint) as refusal:
        install(typical_host(path), context)
    assert str(path) in str(refusal.value)
    assert path.read_text() == content


def test_our_hook_keeps_its_place_and_its_neighbours(context, home):
    path = home / "hooks.json"
    mine = {"type": "command", "command": "python -m holdover sweep"}
    before, after = {"hooks": [mine]}, {"matcher": "x", "hooks": []}
    groups = [before, {"hooks": [handler(), mine]}, after, {"hooks": [handler("/copy/python")]}]
    path.write_text(json.dumps({"Stop": groups}))
    host = made_up_host(home, Item(path, ("Stop",), handler("/new/python"), group="hooks"))

    install(host, context)
    assert read_config(path) == {"Stop": [before, {"hooks": [handler("/new/python"), mine]}, after]}
    uninstall(host, context)
    assert read_config(path) == {"Stop": [before, {"hooks": [mine]}, after]}


@pytest.mark.parametrize(
    ("name", "original", "old", "new", "expected"),
    [
        ("a.json", '{\n  "a": 1\n}\n', '"a": 1', '"a": 2', '{\n  "a": 2\n}\n'),
        ("a.json", '{"servers": {}}', '{"servers"', '{"b": 1, "servers"', '{"b": 1, "servers": {}}'),
        ("a.toml", "a = 1\n", '"mcp"]\n', '"mcp"]\n\n# about b\n[b]\n', "a = 1\n\n# about b\n[b]\n"),
        ("a.toml", "a = 1\n", '"mcp"]\n', '"mcp"]\n[b]\n\n[servers.holdover.env]\nX = "1"\n', "a = 1\n[b]\n"),
        ("a.yaml", "memory:\n  provider: ''\n", "memory:", "a: 1\nmemory:", "a: 1\nmemory:\n  provider: ''\n"),
        ("a.yaml", "a: 1\n", "provider: holdover", "provider: other", "a: 1\nmemory:\n  provider: other\n"),
    ],
)
def test_uninstall_keeps_later_edits(name, original, old, new, expected, context, home):
    path = home / name
    path.write_text(original)
    install(typical_host(path), context)
    path.write_text(path.read_text().replace(old, new))
    uninstall(typical_host(path), context)
    assert path.read_text() == expected


def test_a_reinstall_keeps_what_the_user_added_to_our_table(context, home):
    path = home / "config.toml"
    install(typical_host(path), context)
    path.write_text(path.read_text() + "enabled = false # for now\n")
    expected = path.read_text().replace("/old/", "/new/")
    install(typical_host(path, "/new/python"), context)
    assert path.read_text() == expected


def test_an_upgrade_adds_a_key_to_our_table(context, home):
    path = home / "config.toml"
    install(typical_host(path), context)
    path.write_text(path.read_text() + "\n[later]\n")
    upgraded = {**server(), "timeout": 5, "env": {"A": "1"}}
    install(made_up_host(home, Member(path, ("servers", "holdover"), upgraded)), context)
    assert read_config(path) == {"servers": {"holdover": upgraded}, "later": {}}


def test_a_slot_that_is_taken_is_left_and_reported(context, home):
    path = home / "config.yaml"
    path.write_text("memory:\n  provider: other\n")
    [reason] = install(typical_host(path), context).skipped
    assert "memory.provider" in reason
    assert read_config(path) == {"memory": {"provider": "other"}, "plugins": {"enabled": ["holdover"]}}


def test_a_required_value_stays_as_long_as_the_file_does(context, home):
    path = home / "hooks.json"
    host = made_up_host(home, Required(path, ("version",), 1), Item(path, ("hooks", "stop"), handler()))
    install(host, context)
    uninstall(host, context)
    assert not path.exists()

    install(host, context)
    path.write_text(path.read_text().replace('"stop"', '"mine": [], "stop"'))
    uninstall(host, context)
    assert read_config(path) == {"version": 1, "hooks": {"mine": []}}
