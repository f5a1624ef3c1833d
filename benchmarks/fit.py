"""Fit the gate on all the labelled sets, and measure it on sessions and prompts that it was not fitted on.

python -m benchmarks.fit FOLDER [--write] [--plot FILE]

FOLDER has real-dev.jsonl.xz, real-dev-labels.json, coding-dev.json and everyday-dev.json. Needs the `fit` extra.
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import datasets, plot, trials
from benchmarks.harness import Row, print_table, share
from benchmarks.histories import read_histories
from benchmarks.scoring import Given, Scorer, figures, session_of
from benchmarks.trials import Asked, CachingEmbedder, Setup, fresh_core
from plugin_core.recall.evidence import Evidence, Option
from plugin_core.recall.gate import OF_EXCHANGES, OF_STATEMENTS, WEIGHTS_FILE, Gate
from plugin_core.recall.pipeline import decide, gather
from plugin_core.settings import Settings
from plugin_core.util.times import iso

_FOLDS = 5
_THRESHOLDS = (0.2, 0.35, 0.5, 0.7, 0.85)
_SIGNALS = {
    "branch": ("same_branch",),
    "subject so far": ("subject", "opening_subject", "exchange"),
    "files": ("files",),
    "recency": ("recent",),
    "first prompt or not": ("opening", "opening_subject"),
    "pointers": ("named_time", "reference", "looks_back"),
    "prompt's words and meaning": ("meaning", "words", "phrase"),
}
_FIGURES = ("Spoke", "Wrong", "Precision", "Met", "Commentary", "Characters a prompt")


class Example(NamedTuple):
    """One option of one prompt, with how much it counts for speaking and against."""

    evidence: Evidence
    fold: int
    in_favour: float
    against: float


@dataclass(frozen=True)
class Person:
    sessions: list[Row]
    scorer: Scorer


def fold_of(name: str) -> int:
    return zlib.crc32(name.encode()) % _FOLDS


def real_examples(person: Person, embedder: CachingEmbedder) -> list[Example]:
    """A needed exchange counts most. Any other of a related session is seldom worth a word, though it does no harm."""
    labels, examples = person.scorer.labels, list[Example]()
    needs = {need["at"]: set(need["from"]) for need in labels["needs"]}

    def labelled(given: Given, asked: Asked, options: list[Option], factor: float) -> Iterator[Example]:
        for option in options:
            if option.outline and option.part and not asked.cue.is_from(option.outline):
                said = (*option.part.exchange.prompts, *option.part.exchange.replies)
                exchanges = {person.scorer.exchange_at(message.session, iso(message.time)) for message in said}
                is_related = session_of(min(exchanges)) in labels["related"][given.session]
                is_needed = not exchanges.isdisjoint(needs.get(f"{given.session}.{given.exchange}", ()))
                weights = (10, 0) if is_needed else (0.2, 0.8) if is_related else (0, 1)
                if "statement" in option.evidence:  # The labels do not say which statements were of use.
                    weights = (0, 0 if is_related else 4)
                yield Example(option.evidence, fold_of(given.session), weights[0] * factor, weights[1] * factor)

    def listen(given: Given, asked: Asked | None) -> None:
        if asked:
            examples.extend(labelled(given, asked, asked.options, 1))
        if asked and asked.cue.branch:  # So that it also suits people who stay on the default branch.
            cue = asked.cue
            _, options = gather(asked.engine, cue.text, cue.project, replace(cue.context, branch=""))
            examples.extend(labelled(given, asked, [each for each in options if "statement" not in each.evidence], 0.3))

    with fresh_core(embedder) as core:
        trials.replay(core, person.sessions, listen)
    return examples


def set_examples(setup: Setup, embedder: CachingEmbedder) -> Iterator[Example]:
    """These sets have few right answers beside the real history, so each counts for more."""
    is_small = len(setup.sessions) + len(setup.notes) < 10
    is_stated = all(len(session["messages"]) == 1 for session in setup.sessions) or bool(setup.notes)
    with fresh_core(embedder) as core:
        for prompt, asked in trials.ask_all(core, setup):
            options, fold = asked.options if asked else [], fold_of(prompt["expect"] or prompt["text"])
            right = [option for option in options if core.source_of(option.id) == prompt["expect"]]
            for option in (option for option in options if option not in right):
                against = 1 if "statement" in option.evidence else 6 if is_small else 2
                yield Example(option.evidence, fold, 0, against)
            if is_stated:
                yield from (Example(each.evidence, fold, 5, 0) for each in right if "statement" in each.evidence)
            elif right:
                best = max(right, key=lambda each: each.evidence.get("meaning", 0) + each.evidence.get("words", 0))
                yield Example(best.evidence, fold, 10 if is_small else 100, 0)


def fitted(examples: list[Example], without: Sequence[str] = ()) -> dict[str, float]:
    """No example has evidence of both kinds, so each kind is fitted alone. Its first name is the intercept."""
    weights: dict[str, float] = {}
    for intercept, *names in (OF_EXCHANGES, OF_STATEMENTS):
        names = [name for name in names if name not in without]
        some = [example for example in examples if intercept in example.evidence]
        values = np.array([[example.evidence.get(name, 0) for name in names] for example in some], float)
        spread = np.maximum(values.std(axis=0), 0.1)  # Or the penalty would hardly hold a rare signal's weight back.
        counts = np.array([*(each.in_favour for each in some), *(each.against for each in some)])
        speaks = np.arange(len(counts)) < len(some)
        model = LogisticRegression(C=0.07, solver="newton-cholesky")
        model.fit(np.vstack([values / spread] * 2)[counts > 0], speaks[counts > 0], sample_weight=counts[counts > 0])
        weights |= {intercept: model.intercept_[0], **dict(zip(names, model.coef_[0] / spread, strict=True))}
    return {name: round(float(weight), 3) for name, weight in weights.items()}


def by_fold(examples: list[Example], without: Sequence[str] = ()) -> list[Gate]:
    others = ([example for example in examples if example.fold != fold] for fold in range(_FOLDS))
    return [Gate(fitted(some, without), Settings.recall_threshold) for some in others]


def replayed(
    people: list[Person], gates: dict[str, list[Gate]], embedder: CachingEmbedder, one_branch: bool = False
) -> dict[str, dict[str, float]]:
    """Each set of gates gives its own injections, and keeps its own record of what a context has been shown."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    logs: dict[str, list[Given]] = defaultdict(list)
    shown: dict[tuple[str, str, float], set[str]] = defaultdict(set)

    def listen(given: Given, asked: Asked | None) -> None:
        for name, folds in gates.items():
            text = given.text
            if asked:
                own = shown[name, given.session, asked.cue.context.since]
                said, _ = decide(
                    asked.engine, asked.cue, asked.options, folds[fold_of(given.session)], asked.shown | own
                )
                own.update(said.ids)
                text += said.text
            logs[name].append(given._replace(text=text))

    for person in people:
        with fresh_core(embedder) as core:
            stored = trials.replay(core, person.sessions, listen, one_branch)
        for name in gates:
            tallies[name] += person.scorer.tally(logs.pop(name), stored)
    return {name: figures(tally) for name, tally in tallies.items()}


def on_sets(setups: list[Setup], gates: list[Gate], embedder: CachingEmbedder) -> Iterator[tuple[str, str, str]]:
    right: dict[str, list[bool]] = defaultdict(list)
    noise: dict[str, list[bool]] = defaultdict(list)
    for setup in setups:
        with fresh_core(embedder) as core:
            for prompt, asked in trials.ask_all(core, setup):
                gate = gates[fold_of(prompt["expect"] or prompt["text"])]
                ids = decide(asked.engine, asked.cue, asked.options, gate, set())[0].ids if asked else ()
                if prompt["expect"]:
                    right[setup.name].append(prompt["expect"] in map(core.source_of, ids))
                else:
                    noise[setup.name].append(bool(ids))
    return ((name, share(right[name]), share(noise[name])) for name in noise)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="Replace the weights that the product ships.")
    parser.add_argument("--plot", type=Path, help="Write needs met against wrong prompts as an SVG.")
    arguments = parser.parse_args()
    labels, coding, everyday = (
        datasets.read_json(arguments.folder / f"{name}.json")
        for name in ("real-dev-labels", "coding-dev", "everyday-dev")
    )
    histories, embedder = read_histories(arguments.folder / "real-dev.jsonl.xz"), CachingEmbedder()
    people = [Person(sessions, Scorer(sessions, labels[name])) for name, sessions in histories.items()]
    setups = list(trials.setups(coding, everyday, (session for person in people for session in person.sessions)))
    examples = [example for setup in setups for example in set_examples(setup, embedder)]
    examples += [example for person in people for example in real_examples(person, embedder)]
    print(weights := json.dumps(fitted(examples), indent=2), flush=True)
    if arguments.write:
        WEIGHTS_FILE.write_text(weights + "\n")

    gates = by_fold(examples)
    print_table(("Store and prompts", "Right", "Noise"), on_sets(setups, gates, embedder))
    curve = {f"Threshold {bar}": [replace(gate, threshold=bar) for gate in gates] for bar in _THRESHOLDS}
    tried = curve | {"The brief alone": [replace(gate, threshold=1) for gate in gates]}
    tried |= {f"Without the {name}": by_fold(examples, signals) for name, signals in _SIGNALS.items()}
    context = [signal for name, signals in _SIGNALS.items() if "words" not in name for signal in signals]
    tried["The prompt's words and meaning alone"] = by_fold(examples, [*context, "size"])
    found = replayed(people, tried, embedder)
    on_one_branch = replayed(people, curve, embedder, one_branch=True)
    rows = found | {f"All on the default branch: {name.lower()}": each for name, each in on_one_branch.items()}
    print_table(("Real history", *_FIGURES), ((name, *map(each.get, _FIGURES)) for name, each in rows.items()))
    if arguments.plot:
        lines = {"As they worked": found, "All on the default branch": on_one_branch}
        points = {line: [(each[name]["Wrong"], each[name]["Met"]) for name in curve] for line, each in lines.items()}
        arguments.plot.write_text(plot.met_against_wrong(points, _THRESHOLDS))


if __name__ == "__main__":
    main()
