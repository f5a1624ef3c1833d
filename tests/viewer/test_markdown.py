"""The tree that the page is given for a text."""

import json

import pytest

from holdover.viewer.markdown import tree_of


def test_each_block_says_where_it_starts():
    assert tree_of("One\r\n\r\n3. *two*\n\n```sh\nls <a>\n```") == [
        ["p", {"start": 0}, "One"],
        ["ol", {"start": 7, "first": 3}, ["li", {"start": 7}, ["em", {}, "two"]]],
        ["pre", {"start": 17, "language": "sh"}, "ls <a>"],
    ]


def test_a_pasted_log_keeps_its_lines():
    [[tag, _, *lines]] = tree_of("[warn]: retrying\nFAILED\n======")
    assert (tag, "".join(lines)) == ("p", "[warn]: retrying\nFAILED\n======")


@pytest.mark.parametrize(
    "text",
    ["*" * 5_000 + "needle" + "*" * 5_000, ">" * 300 + " needle", "- " * 60 + "needle", "x" * 300_000 + "needle"],
    ids=["emphasis", "quotations", "lists", "length"],
)
def test_no_text_is_lost_or_too_deep_to_send(text):
    assert "needle" in json.dumps(tree_of(text))
