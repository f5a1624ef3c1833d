"""Fit the gate, and measure it on people and prompts that it was not fitted on.

python -m benchmarks.fit FOLDER [--write] [--log FOLDER]

FOLDER has real-dev.jsonl.xz, real-dev-labels.json, coding-dev.json and everyday-dev.json. Needs the `fit` extra.
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import datasets, examples, trials
from benchmarks.examples import Examples
from benchmarks.harness import print_table, share
from benchmarks.histories import read_histories
from benchmarks.scoring import Scorer, figures, readable
from benchmarks.trials import CachingEmbedder, Setup, fresh_core
from plugin_core.recall.evidence import EXCHANGE, LESSON, STATEMENT, WEIGHTS_FILE, Gate
from plugin_core.recall.shelf import Array

_FOLDS = 5
_FIGURES = (
    *("Spoke", "Wrong", "Precision", "Met", "Met by the brief", "Old needs met"),
    *("Characters a prompt", "Tool-time characters a prompt", "Characters a brief"),
)


class Worth(NamedTuple):
    """How much a row counts for speaking if it was needed, and against if it was not. These set the operating point."""

    needed: float
    old_need: float
    related: float
    unrelated: float


# The brief covers most of what the last few sessions hold, so lessons are wanted above all for older needs.
# Twice that worth meets more of those, but by a model's reading, what it adds is as often harmful as useful.
_IN_HISTORY = {EXCHANGE: Worth(10, 10, 0.9, 4.5), LESSON: Worth(3, 24, 0.7, 1), STATEMENT: Worth(0, 0, 0, 2)}
# These sets have few right answers beside the real history, so each counts for more.
_IN_A_SET = {EXCHANGE: Worth(800, 0, 0, 2), LESSON: Worth(8, 0, 0, 1), STATEMENT: Worth(20, 0, 0, 1)}
_IN_A_SMALL_SET = _IN_A_SET | {EXCHANGE: Worth(20, 0, 0, 6)}


class Fitter:
    def __init__(self, found: Sequence[Examples], setups: Sequence[Setup], old_needs: Set[str]) -> None:
        self._found = [each for each in found if len(each.table.rows)]
        self._setups, self._old_needs = {setup.name: setup for setup in setups}, old_needs
        self._looks = Counter(each.asked for each in found if each.is_mid_turn)

    def fitted(self, without: str | int | None = None) -> dict[str, dict[str, float]]:
        """`without` is a person, or a fold of the sets' prompts."""
        kept = [
            each
            for each in self._found
            if without != (fold_of(each.asked) if each.source in self._setups else each.source)
        ]
        return {kind: self._fit(kind, [each for each in kept if each.table.kind == kind]) for kind in _IN_HISTORY}

    def _fit(self, kind: str, some: list[Examples]) -> dict[str, float]:
        names = list(some[0].table.columns)
        columns = (
            [np.broadcast_to(each.table.columns[name], each.table.rows.shape) for each in some] for name in names
        )
        values = np.stack([np.concatenate(column, dtype=float) for column in columns], axis=1)
        counts = np.concatenate([self._counts(each) for each in some])
        speaks = np.concatenate([each.is_needed for each in some])
        spread = np.maximum(values.std(axis=0), 0.1)  # Or the penalty would hardly hold a rare signal's weight back.
        model = LogisticRegression(C=0.07, solver="newton-cholesky")
        model.fit(values[counts > 0] / spread, speaks[counts > 0], sample_weight=counts[counts > 0])
        weights = {kind: model.intercept_[0], **dict(zip(names, model.coef_[0] / spread, strict=True))}
        return {name: round(float(weight), 3) for name, weight in weights.items()}

    def _counts(self, each: Examples) -> Array:
        kind, setup = each.table.kind, self._setups.get(each.source)
        worth = (_IN_HISTORY if not setup else _IN_A_SMALL_SET if setup.is_small else _IN_A_SET)[kind]
        needed = worth.old_need if each.asked in self._old_needs else worth.needed
        if setup and kind != LESSON and setup.is_stated != (kind == STATEMENT):
            needed = 0  # The other kind is to find it.
        counts = np.where(each.is_needed, needed, np.where(each.is_related, worth.related, worth.unrelated))
        return counts / (self._looks[each.asked] if each.is_mid_turn else 1)


def fold_of(name: str) -> int:
    return zlib.crc32(name.encode()) % _FOLDS


def on_sets(setups: list[Setup], gates: list[Gate], embedder: CachingEmbedder) -> Iterator[tuple[str, str, str]]:
    right: dict[str, list[bool]] = defaultdict(list)
    noise: dict[str, list[bool]] = defaultdict(list)
    for setup in setups:
        with fresh_core(embedder, gates[0]) as core:
            trials.fill(core, setup)
            for prompt in setup.prompts:
                core.gate = gates[fold_of(prompt["expect"] or prompt["text"])]
                ids = trials.ask(core, prompt["text"]).ids
                if prompt["expect"]:
                    right[setup.name].append(prompt["expect"] in map(core.source_of, ids))
                else:
                    noise[setup.name].append(bool(ids))
    return ((name, share(right[name]), share(noise[name])) for name in noise)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="Replace the weights that the product ships.")
    parser.add_argument("--log", type=Path, help="Write every injection into this folder, to be read.")
    given = parser.parse_args()
    labels, coding, everyday = (
        datasets.read_json(given.folder / f"{name}.json") for name in ("real-dev-labels", "coding-dev", "everyday-dev")
    )
    histories, embedder = read_histories(given.folder / "real-dev.jsonl.xz"), CachingEmbedder()
    scorers = {person: Scorer(sessions, labels[person]) for person, sessions in histories.items()}
    setups = list(trials.setups(coding, everyday, (each for sessions in histories.values() for each in sessions)))
    found = [each for setup in setups for each in examples.from_set(setup, embedder)]
    for person, sessions in histories.items():
        found += examples.from_history(person, sessions, scorers[person], embedder)
    fitter = Fitter(found, setups, {need for scorer in scorers.values() for need in scorer.old_needs})
    print(weights := json.dumps(fitter.fitted(), indent=2), flush=True)
    if given.write:
        WEIGHTS_FILE.write_text(weights + "\n")

    by_fold = [Gate(fitter.fitted(fold)) for fold in range(_FOLDS)]
    print_table(("Store and prompts", "Right", "Noise"), on_sets(setups, by_fold, embedder))
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for person, sessions in histories.items():
        gate = Gate(fitter.fitted(person))
        for name, teach in (("No model", False), ("With lessons", True)):
            with fresh_core(embedder, gate) as core:
                said, stored = trials.replay(core, sessions, scorers[person], teach)
            tallies[name] += scorers[person].tally(said, stored)
            if given.log:
                (given.log / f"{person}, {name.lower()}.txt").write_text(readable(said), "utf-8")
    rows = ((name, *map(figures(tally).get, _FIGURES)) for name, tally in tallies.items())
    print_table(("Real history", *_FIGURES), rows)


if __name__ == "__main__":
    main()
