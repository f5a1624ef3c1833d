"""The writer's promises, on generated files in each format."""

import json
import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from installers.writer import entries
from installers.writer.formats import Document, read_config
from tests.installers.helpers import install, typical_host, uninstall

seeded = settings(
    max_examples=40, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

words = st.sampled_from(
    ["a", "b c", "é日本", "//x", "/* y */", "#z", 'q"', "it's", "[", "}", "a = 1", ",", "k: v", "\\"]
)
names = st.sampled_from(["model", "env", "x-y", "theme", "é"])
scalars = words | st.integers(-9, 9) | st.booleans()
values = st.recursive(scalars, lambda v: st.lists(v, max_size=2) | st.dictionaries(names, v, max_size=2), max_leaves=4)


def some(**keys):
    """A mapping with any of these keys, among keys of the user's own, in any order."""
    mixed = st.tuples(st.fixed_dictionaries({}, optional=keys), st.dictionaries(names, values, max_size=2))
    return mixed.flatmap(lambda both: st.permutations([*both[0].items(), *both[1].items()])).map(dict)


@st.composite
def json_files(draw):
    groups = st.lists(st.fixed_dictionaries({"hooks": st.lists(some(command=words), max_size=2)}), max_size=2)
    data = draw(some(hooks=some(Stop=groups), permissions=some(allow=st.lists(words, max_size=2)), servers=some()))
    gaps = st.sampled_from(["", "", " ", "\n", "\n  ", "\n\t", " // note,\n", " /* note ] */ "])

    def write(value):
        if not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict):
            brackets, parts = "{}", [f'"{key}":{draw(gaps)}{write(each)}' for key, each in value.items()]
        else:
            brackets, parts = "[]", [write(each) for each in value]
        inside = ",".join(draw(gaps) + part + draw(gaps) for part in parts)
        return brackets[0] + inside + ("," if parts and draw(st.booleans()) else "") + draw(gaps) + brackets[1]

    return draw(gaps) + write(data) + "\n"


@st.composite
def toml_files(draw):
    servers = ["", "servers = {}\n", 'servers = { a = { command = "x" } }\n', 'servers.a.command = "x" # note\n']
    top = draw(st.sampled_from(servers))
    pairs = ["a = 1 # note\n", "\n", "# note\n", "b = '''\n[servers.holdover]\n'''\n", 'c = [\n  "]", # note\n]\n']
    pairs += ['"d.e" = "#\\""\n', "\tf.g = nan\n", 'h = """x""""\n']
    headers = ["[other]\n", "[[list]]\n", "[[list]] # note\n", '[ projects . "/a=b" ]\n', "[other.deep]\n"]
    headers += [] if top else ["[servers]\n", "[servers.one]\n", "[servers.two.env]\n"]
    body = st.lists(st.sampled_from(pairs), unique=True, max_size=3).map("".join)
    tables = draw(st.lists(st.sampled_from(headers), unique=True, max_size=4))
    return draw(body) + top + "".join(header + draw(body) for header in tables)


@st.composite
def yaml_files(draw):
    memory = st.none() | some(provider=st.sampled_from([None, ""]))
    data = draw(some(memory=memory, plugins=st.none() | some(enabled=st.none() | st.lists(words, max_size=2))))
    flow, indent = draw(st.sampled_from([False, False, None, True])), draw(st.sampled_from([2, 4]))
    text = yaml.safe_dump(data, default_flow_style=flow, indent=indent, sort_keys=False, allow_unicode=True, width=999)
    ends = st.sampled_from(["\n", "\n", "\n\n", "  # note\n", "\n# note\n", "\n    # note\n"])
    lines = (re.sub(": null$", ":", line) if draw(st.booleans()) else line for line in text.splitlines())
    return draw(st.sampled_from(["", "---\n", "# note\n"])) + "".join(line + draw(ends) for line in lines)


@st.composite
def saved(draw, texts):
    text = draw(texts)
    text = text.rstrip("\n") if draw(st.booleans()) else text
    text = text.replace("\n", "\r\n") if draw(st.booleans()) else text
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16"])))


FILES = {".json": saved(json_files()), ".toml": saved(toml_files()), ".yaml": saved(yaml_files())}


def start(suffix, data, context, home):
    folder = Path(tempfile.mkdtemp(dir=home))
    path = folder / f"config{suffix}"
    path.write_bytes(data.draw(FILES[suffix]))
    return path, replace(context, holdover_home=folder / "state")


def notes(path):
    content = path.read_bytes()
    return content.decode("utf-16" if content.startswith(b"\xff\xfe") else "utf-8").count(" note")


def without_empties(value):
    if not isinstance(value, dict):
        return repr(value) if value not in (None, "", []) else {}
    return {key: inner for key, each in value.items() if (inner := without_empties(each))}


@pytest.mark.parametrize("suffix", FILES)
@seeded
@given(data=st.data())
def test_twice_equals_once_and_uninstall_restores_the_bytes(suffix, data, context, home):
    path, context = start(suffix, data, context, home)
    original, comments = path.read_bytes(), notes(path)

    install(typical_host(path), context)
    once = path.read_bytes()
    assert install(typical_host(path), context).changes == []
    assert path.read_bytes() == once != original
    assert notes(path) == comments

    moved = typical_host(path, "/new/python")
    install(moved, context)
    document = Document(path, path.read_bytes())
    for entry in moved.plan(context):
        assert [document.get(place) for place in entries.locate(document, entry)] == [entry.value]

    uninstall(moved, context)
    assert path.read_bytes() == original


@pytest.mark.parametrize("suffix", FILES)
@seeded
@given(data=st.data())
def test_uninstall_without_a_receipt_keeps_every_value_and_comment(suffix, data, context, home):
    path, context = start(suffix, data, context, home)
    original, comments = read_config(path), notes(path)

    install(typical_host(path), context)
    shutil.rmtree(context.holdover_home)
    uninstall(typical_host(path, "/new/python"), context)

    assert without_empties(read_config(path)) == without_empties(original)
    assert notes(path) == comments


@pytest.mark.parametrize("suffix", FILES)
@seeded
@given(data=st.data())
def test_uninstall_after_a_later_edit_keeps_it_and_restores_the_rest(suffix, data, context, home):
    path, context = start(suffix, data, context, home)
    original, comments = read_config(path), notes(path)

    install(typical_host(path), context)
    document = Document(path, path.read_bytes())
    document.put(("later",), {"edit": 1})
    path.write_bytes(document.content())
    uninstall(typical_host(path), context)

    def as_text(config):  # NaN equals nothing, but it prints the same.
        return json.dumps(config, sort_keys=True)

    assert as_text(read_config(path)) == as_text({**original, "later": {"edit": 1}})
    assert notes(path) == comments
