"""What a session was for, and how it ended."""

import pytest

from plugin_core.recall.cards import title_of
from plugin_core.recall.exchanges import exchanges_of
from plugin_core.records import Message

ROUNDING = "The cart total is rounded twice, so it is a cent short."
LOG = "--- FAIL: TestTotal (0.01s)\n    cart_test.go:12: got 1099, want 1100\nFAIL\tshop/cart\t0.2s"


def session(*said):
    """User and agent speak in turn. A pair is another role and its text."""
    turns = iter(["user", "assistant"] * len(said))
    pairs = [each if isinstance(each, tuple) else (next(turns), each) for each in said]
    return [Message(f"m{n}", "shop", "codex", "s", role, text, n) for n, (role, text) in enumerate(pairs)]


@pytest.mark.parametrize(
    ("said", "title"),
    [
        (["Hi, can you please add coupons to the cart?", "Done."], "Add coupons to the cart"),
        (["hi", "Hello! What shall we do?", "let's add coupons to the cart", "Done."], "Add coupons to the cart"),
        (["/review", f"Let me look. {ROUNDING}"], "/review: The cart total is rounded twice, so it is a cent short"),
        ([LOG, ROUNDING, "commit this", "Committed."], ROUNDING.rstrip(".")),
        ([f"{LOG}\nwhy is the cart total short?", ROUNDING], "Why is the cart total short?"),
        ([("assistant", "# Plan: Coupons at checkout\n\n" + "A step. " * 90), "commit this"], "Coupons at checkout"),
        (["把购物车的总价改成以分为单位", "好的。"], "把购物车的总价改成以分为单位"),
        (["hi"], "hi"),
        ([], ""),
    ],
)
def test_a_title_tells_what_the_work_was(said, title):
    assert title_of(exchanges_of(session(*said))) == title
