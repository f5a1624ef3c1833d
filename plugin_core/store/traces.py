"""Clearing what state.db has kept of forgotten items: saved briefs, the recall log and readers' cursors."""

from collections import defaultdict
from collections.abc import Sequence

from plugin_core.records import Item, Message, is_global
from plugin_core.store import recall_log
from plugin_core.store.catalog import Catalog
from plugin_core.store.state import State
from plugin_core.store.withholding import Withholding, with_held_text

_START_CHARACTERS = 80
_SHORTEST_QUOTE = 20
"""A shorter text, such as "run the tests", is said again without being quoted."""
_MOST_SEARCHED_FOR = 200


def clear_traces(state: State, catalog: Catalog, items: Sequence[Item]) -> None:
    """Call this while the catalog still has the items."""
    ids = {item.id for item in items}
    by_session = defaultdict(list)
    for message in (item for item in items if isinstance(item, Message)):
        by_session[message.host, message.session].append(message)
    ended, unwanted = set(), set()
    for (host, session), gone in by_session.items():
        if len(catalog.ends_of_session(host, session, None, len(gone) + 1, 0)) <= len(gone):
            ended.add(session)
        plans = catalog.with_keys(catalog.ends_of_session(host, session, "plan", 0, 1_000))
        kept = {step for plan in plans if plan.id not in ids for step in plan.text.splitlines()}
        Withholding(state, host, session).learn_gap(gone, kept)
        unwanted |= {step for message in gone if message.role == "plan" for step in message.text.splitlines()} - kept
        unwanted |= {message.text for message in gone if message.role in ("command", "edit")}
    state.change_cursors(
        lambda session, cursor: with_held_text(
            cursor, lambda text: "" if session in ended or text in unwanted else text
        )
    )
    # What release 0.1 saved does not list what it quotes.
    state.drop_openings(lambda _, quoted: quoted is None or not ids.isdisjoint(quoted.split()))
    state.clear_recalls(_quoting_recalls(state, items, ended))
    state.vacuum()


def _quoting_recalls(state: State, items: Sequence[Item], ended_sessions: set[str]) -> list[int]:
    ids, projects = {item.id for item in items}, {item.project for item in items}
    prompts = {(item.session, _start(item.text)) for item in items if isinstance(item, Message)}
    sessions = {session for session, _ in prompts}
    starts = {start for item in items if len(start := _start(item.text)) >= _SHORTEST_QUOTE}
    searched_for = starts if len(starts) <= _MOST_SEARCHED_FOR else ()

    def quotes(entry: recall_log.Entry) -> bool:
        if (
            entry["quoted"] is None
            and entry["text"]
            and (entry["project"] in projects or any(map(is_global, projects)))
        ):
            return True
        prompt = "".join(entry["prompt"].split())
        return (
            not ids.isdisjoint((entry["quoted"] or "").split())
            or entry["session"] in ended_sessions
            # A search is stored nowhere else, and may hold any word of its session's.
            or (entry["cue"] == "look" and entry["session"] in sessions)
            or (entry["session"], _start(prompt)) in prompts
            or _start(prompt) in starts
            or any(start in prompt for start in searched_for)
        )

    return [entry["key"] for entry in recall_log.entries(state, recall_log.projects(state)) if quotes(entry)]


def _start(text: str) -> str:
    """Without white space, which a hook's payload and a transcript do not always agree on."""
    return "".join(text[: _START_CHARACTERS * 10].split())[:_START_CHARACTERS]
