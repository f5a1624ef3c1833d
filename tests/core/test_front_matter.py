"""Front matter as people write it, and as we write and change it."""

import pytest
import yaml

from plugin_core.vault import front_matter


@pytest.mark.parametrize(
    "value", ["no", "1.10", "a: b", "# x", "[[Link]]", "one\n---\ntwo", 'it\'s "so"', "日本語", "C:\\x", " x ", "a, b"]
)
def test_any_value_comes_back_as_written_in_any_yaml_reader(value):
    fields = {"title": value, "tags": [value]}
    document = front_matter.render(fields, "Body")
    assert front_matter.parse(document) == (fields, "Body\n")
    assert next(yaml.safe_load_all(document)) == fields


@pytest.mark.parametrize("document", ["Plain.", "---\nJust prose.\n---\nMore.", "Top\n---\na: b\n---\n", "---\na: b"])
def test_horizontal_rules_are_not_front_matter(document):
    assert front_matter.parse(document) == ({}, document)


def test_broken_yaml_names_its_line():
    with pytest.raises(ValueError, match="line 3"):
        front_matter.parse("---\nkind: fact\ntitle: a: b\n---\n")


def test_an_edit_touches_only_its_own_lines():
    document = "---\n# mine\ntitle: 'Kept'  # why\nTags:\n  - a\n  - b\npinned: yes\nplugin: {x: 1}\n---\nBody\n"
    assert front_matter.edit(document, {"tags": ["c"], "pinned": None, "kind": "task"}) == (
        "---\n# mine\ntitle: 'Kept'  # why\ntags: [c]\nplugin: {x: 1}\nkind: task\n---\nBody\n"
    )
    assert front_matter.edit("Body\n", {"kind": "task"}) == "---\nkind: task\n---\nBody\n"


def test_an_edit_that_would_damage_other_fields_is_refused():
    with pytest.raises(ValueError, match="safely"):
        front_matter.edit("---\n{kind: fact, title: Kept}\n---\n", {"kind": "task"})
