"""Labelled examples for the gate: the evidence for every row at every decision, and whether that row was wanted."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks import trials
from benchmarks.harness import Row
from benchmarks.scoring import Scorer, session_of
from benchmarks.trials import CachingEmbedder, Setup, fresh_core
from plugin_core.recall.evidence import EXCHANGE, Match, Table
from plugin_core.recall.shelf import Array
from plugin_core.records import Message
from plugin_core.store import exchanges
from plugin_core.util.times import iso


class Examples(NamedTuple):
    table: Table
    source: str
    """The person, or the set-up's name."""
    asked: str
    """The exchange, or what the prompt expects."""
    is_mid_turn: bool
    is_needed: Array
    is_related: Array
    """It comes from a related session."""
    ids: list[str]


def from_history(person: str, sessions: list[Row], scorer: Scorer, embedder: CachingEmbedder) -> list[Examples]:
    labels, found = scorer.labels, list[Examples]()
    needs = {need["at"]: set(need["from"]) for need in labels["needs"]}

    with fresh_core(embedder, None) as core:
        catalog = core.store.catalog

        @cache
        def exchanges_behind(id: str, key: int) -> frozenset[str]:
            """By the labels' names. `key` changes when an exchange grows."""
            item = catalog.get(id)
            if isinstance(item, Message):
                said = [
                    each
                    for exchange in exchanges.read(catalog, [key])
                    for each in (*exchange.prompts, *exchange.replies)
                ]
            else:
                said = [each for each in catalog.with_ids(item.sources if item else ()) if isinstance(each, Message)]
            return frozenset(scorer.exchange_at(message.session, iso(message.time)) for message in said)

        def listen(match: Match) -> None:
            assert core.call
            session, asked = core.call.session, f"{core.call.session}.{core.call.exchange}"
            for table in match.tables():
                rows = [match.shelf.rows[row] for row in table.rows.tolist()]
                behind = [exchanges_behind(row.digest.id, row.key) for row in rows]
                fitting = {session, *labels["related"][session]}
                is_related = np.array([any(session_of(name) in fitting for name in names) for names in behind], bool)
                is_needed = np.array([not names.isdisjoint(needs.get(asked, ())) for names in behind], bool)
                ids = [row.digest.id for row in rows]
                found.append(Examples(table, person, asked, core.call.moment == "tool", is_needed, is_related, ids))

        core.listen = listen
        trials.replay(core, sessions, scorer, teach=True)
    return found


def from_set(setup: Setup, embedder: CachingEmbedder) -> Iterator[Examples]:
    """Of the conversation that a prompt expects, only the closest exchange counts as needed."""
    with fresh_core(embedder, None) as core:
        trials.fill(core, setup)
        source_of, matches = cache(core.source_of), list[Match]()
        core.listen = matches.append
        for prompt in setup.prompts:
            trials.ask(core, prompt["text"])
            match = matches.pop() if matches else None
            for table in match.tables() if match else ():
                assert match
                ids = [match.shelf.rows[row].digest.id for row in table.rows.tolist()]
                is_needed = is_related = np.array([source_of(id) == prompt["expect"] for id in ids], bool)
                if table.kind == EXCHANGE and is_related.any():
                    closeness = np.where(is_related, (match.meaning + match.words)[table.rows], -np.inf)
                    is_needed = closeness == closeness.max()
                yield Examples(table, setup.name, prompt["expect"] or prompt["text"], False, is_needed, is_related, ids)
