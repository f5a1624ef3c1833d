"""The catalog's exchanges follow one definition, however the messages came."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugin_core.exchanges import exchanges_of
from plugin_core.records import Message
from plugin_core.store import chunks, exchanges
from plugin_core.store.catalog import Catalog

EXPORT = ("user", "Why does the nightly export time out?"), ("assistant", "It now streams in batches of 750 rows.")
PORT = ("assistant", "Staging listens on port 6543.")


def session(*said):
    return [Message(f"m{n}", "shop", "codex", "s", role, text, 100.0 + n) for n, (role, text) in enumerate(said)]


def answers(messages):
    return [exchange.answer and exchange.answer.text for exchange in exchanges_of(messages)]


@pytest.mark.parametrize("opening", ["Not related, but", "Actually,", "No idea:", "Wait,"])
def test_a_first_word_does_not_erase_the_answer_before_it(opening):
    assert answers(session(*EXPORT, ("user", f"{opening} which port does staging use?"), PORT)) == [
        EXPORT[1][1],
        PORT[1],
    ]


def test_an_offer_at_the_end_of_an_answer_does_not_swallow_the_next_request():
    offer = ("assistant", "It streams now. Shall I add a benchmark?")
    assert answers(session(EXPORT[0], offer, ("user", "Tell me the staging database's port."), PORT)) == [
        offer[1],
        PORT[1],
    ]


def test_a_refusal_or_an_interruption_stays_with_its_request():
    refusal, done = ("user", "Keep the timeout, and stream the rows."), ("assistant", "The rows are streamed.")
    refused = session(EXPORT[0], ("assistant", "The plan: raise the timeout."), refusal, done)
    refused[2] = replace(refused[2], within_turn=True)
    interrupted = session(EXPORT[0], ("edit", "timeouts.py"), refusal, done)
    assert answers(refused) == answers(interrupted) == [done[1]]
    assert answers(refused[:3]) == [None]
    next_day = [*interrupted[:2], *(replace(each, time=each.time + 86_400) for each in interrupted[2:])]
    assert answers(next_day) == [None, done[1]]


@pytest.mark.parametrize("courtesy", ["You are welcome!", "De nada, happy exporting."])
def test_the_reply_to_thanks_is_no_answer(courtesy):
    said = session(*EXPORT, ("user", "Thanks!"), ("assistant", courtesy), ("user", "Which port is staging on?"), PORT)
    assert answers(said) == [EXPORT[1][1], PORT[1]]


SAID = st.sampled_from(
    [
        *EXPORT,
        PORT,
        ("user", "yes"),
        ("user", "Thanks!"),
        ("assistant", "Noted."),
        ("edit", "a.py"),
        ("summary", "So far"),
    ]
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(SAID, min_size=1, max_size=14), st.integers(1, 5), st.sets(st.integers(0, 13), max_size=3))
def test_what_is_stored_piece_by_piece_is_what_the_whole_session_gives(tmp_path_factory, said, step, forgotten):
    catalog, messages = Catalog(tmp_path_factory.mktemp("index") / "catalog.db"), session(*said)
    for start in range(0, len(messages), step):
        catalog.put(messages[start : start + step], "history/s.jsonl")
    assert exchanges.read(catalog, exchanges.keys_in_session(catalog, "codex", "s")) == exchanges_of(messages)
    catalog.remove(f"m{number}" for number in forgotten)
    left = [message for number, message in enumerate(messages) if number not in forgotten]
    assert exchanges.read(catalog, exchanges.keys_in_session(catalog, "codex", "s")) == exchanges_of(left)


def test_commentary_that_becomes_the_answer_again_keeps_its_vector(tmp_path):
    catalog = Catalog(tmp_path / "catalog.db")
    said = session(EXPORT[0], ("assistant", "The export loads every row."), ("edit", "a.py"), EXPORT[1])
    catalog.put(said[:2], "history/s.jsonl")
    chunks.take_off_queue(catalog, "unembedded", chunks.unembedded(catalog, 9))
    catalog.put(said[2:], "history/s.jsonl")
    assert chunks.with_needless_vectors(catalog, 9)
    catalog.remove(["m2", "m3"])
    assert not chunks.with_needless_vectors(catalog, 9)
