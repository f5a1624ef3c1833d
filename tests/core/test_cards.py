"""What a session was for, and how it ended."""

from datetime import datetime, timedelta
from itertools import cycle

import pytest

from plugin_core.card_facts import facts_of
from plugin_core.cards.card import Card
from plugin_core.exchanges import exchanges_of
from plugin_core.records import Message
from tests.support.conversation import Conversation

ROUNDING = "The cart total is rounded twice, so it is a cent short."
PREAMBLE = "You are a build agent that works through a checklist, one item in each run."
LOOKUP = "Add a postcode lookup to the checkout form."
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
        (["What did I do today?", ROUNDING, "add coupons to the cart", "Done."], "Add coupons to the cart"),
        (["hi"], "Hi"),
        ([f"# Context\n\n{PREAMBLE}\n\n## Task\n\n{LOOKUP}", "It is in."], LOOKUP.rstrip(".")),
        (
            [f"# Build agent rules\n\n{PREAMBLE}\n\nGoal: {LOOKUP}\n\n## Notes\n\nBe brief.", "Done."],
            LOOKUP.rstrip("."),
        ),
        ([f"<role>{PREAMBLE}</role>\n<task>\n{LOOKUP}\n</task>", "Done."], LOOKUP.rstrip(".")),
        ([f"{PREAMBLE}\n\n{LOOKUP}\n\nTick the item.", "The postcode lookup is in."], LOOKUP.rstrip(".")),
    ],
)
def test_a_title_tells_what_the_work_was(said, title):
    assert Card(facts_of(exchanges_of(session(*said)))).title().text == title


def test_sessions_are_listed_by_their_cards_and_a_question_about_them_is_answered(holdover):
    def turn(chat, days_ago, *texts):
        time = (datetime.now().astimezone().replace(hour=12) - timedelta(days=days_ago)).isoformat()
        for kind, text in zip(cycle(("user", "assistant")), texts):
            content = text if kind == "user" else [{"type": "text", "text": text}]
            chat.write(type=kind, message={"content": content}, timestamp=time, gitBranch=chat.id)
        chat.stop()

    turn(Conversation(holdover, id="logo"), 5, "Resize the logo.", "It is 40 pixels high.")
    turn(cart := Conversation(holdover, id="cart"), 3, "hi", "Hello.", LOG, ROUNDING)
    turn(cart, 1, "Add coupons at checkout.", "Coupons are applied before tax. Next: expiry.", "commit this", "Done.")
    holdover.settle()

    latest, _ = holdover.json("sessions")["sessions"]
    assert (latest["summary"], latest["title"], latest["branch"]) == ("hi", ROUNDING.rstrip("."), "cart")
    assert (latest["outcome"], latest["folder"]) == ("Coupons are applied before tax.", str(holdover.project))
    assert "rounded twice" in holdover.run("sessions").stdout

    yesterday = Conversation(holdover).ask("What was I working on yesterday?")
    assert "Add coupons at checkout" in yesterday and "before tax" in yesterday
    assert "rounded" not in yesterday and "logo" not in yesterday
    idle = Conversation(holdover).ask("what did I do 4 days ago")
    assert "No work is known" in idle and "logo" in idle and "coupons" not in idle
    assert "before tax" in Conversation(holdover).ask("where did we leave off?")
    assert "logo" not in cart.ask("where were we?")
    hits = holdover.json("recall", "what did I do in the past 6 days?")["hits"]
    assert [hit["session"] for hit in hits] == ["cart", "logo"] and "40 pixels" in hits[1]["match"]


def test_a_bare_acknowledgement_ends_an_exchange():
    said = session("Prices are kept in cents.", "Noted.", "Rename the logo file.", "It is brand.svg now.")
    assert [len(exchange.prompts) for exchange in exchanges_of(said)] == [1, 1]


def test_a_rule_or_a_note_that_was_asked_for_is_no_task_of_the_card(core):
    chat = Conversation(core).user("From now on, write commit messages in Portuguese.").assistant("I shall do so.")
    chat.user("Fix the rounding of the cart's total.").assistant("The total was rounded twice.")
    chat.user("Remember that invoices are numbered per tenant.").assistant("I have saved that.").stop()
    brief = Conversation(core).start()
    assert brief.count("Portuguese") == 1 and "tenant" not in brief and "rounded twice" in brief
