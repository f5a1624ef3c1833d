"""Right and noise through the real prompt hook: `python -m benchmarks.gate coding-dev.json everyday-dev.json`.

Right is the share of related prompts whose injection quotes the expected conversation or note. Noise is the share of
unrelated prompts that get any injection. Every prompt is a new session.
"""

import argparse
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import datasets
from benchmarks.harness import Bench, Row, fresh_bench, print_table, share

_OUR_NOTES = Path(__file__).parent / "data" / "notes.json"


@dataclass(frozen=True)
class Outcome:
    expected: str | None
    quoted: list[str]
    """The conversations and notes in the injection, in its order."""
    characters: int


class Trial:
    """A store, and the data set's name for each thing in it."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self._names: dict[str, str] = {}

    def add_notes(self, notes: list[Row]) -> None:
        self._names |= {self.bench.ask("remember", text=note["text"])["id"]: note["id"] for note in notes}
        self.bench.settle()

    def remove_notes(self) -> None:
        self.bench.ask("forget", kinds=["note"])

    def run(self, prompts: list[Row]) -> list[Outcome]:
        return [self._outcome(prompt) for prompt in prompts]

    def _outcome(self, prompt: Row) -> Outcome:
        text = self.bench.prompt(prompt["text"])
        quoted = [self._name(id) for id in re.findall(r"^\[([mn]\w{12})", text, re.MULTILINE)]
        return Outcome(prompt["expect"], quoted, len(text))

    def _name(self, id: str) -> str:
        if id not in self._names:
            self._names[id] = self.bench.ask("read", id=id, span="message")["session"]
        return self._names[id]


def _row(name: str, outcomes: list[Outcome]) -> tuple[str, str, str, str]:
    right = [each.expected in each.quoted for each in outcomes if each.expected]
    noise = [bool(each.quoted) for each in outcomes if not each.expected]
    sizes = [each.characters for each in outcomes if each.characters]
    return name, share(right), share(noise), f"{statistics.mean(sizes):,.0f}" if sizes else ""


def _three_at_a_time(trial: Trial, data: Row) -> list[Outcome]:
    outcomes = []
    for start in range(0, len(data["notes"]), 3):
        trial.add_notes(notes := data["notes"][start : start + 3])
        ids = [note["id"] for note in notes]
        outcomes += trial.run([each for each in data["prompts"] if each["expect"] in (None, *ids)])
        trial.remove_notes()
    return outcomes


def _rows(coding: Row, everyday: Row, **settings: str) -> Iterator[tuple[str, ...]]:
    reports = [each for each in coding["prompts"] if each["expect"]]
    with fresh_bench(None, **settings) as bench:
        trial = Trial(bench)
        yield _row("Everyday notes, three in the store at a time", _three_at_a_time(trial, everyday))
        trial.add_notes(everyday["notes"])
        yield _row("Everyday notes", trial.run(everyday["prompts"]))
        trial.remove_notes()

        ours = datasets.read_json(_OUR_NOTES)
        trial.add_notes(ours["notes"])
        yield _row("The project's own 48 notes", trial.run(ours["prompts"]))
        trial.remove_notes()

        bench.load(datasets.conversations(coding["sessions"]))
        yield _row("Coding history", trial.run(coding["prompts"]))
        trial.add_notes(everyday["notes"])
        yield _row("Both in one store: coding prompts", trial.run(coding["prompts"]))
        yield _row("Both in one store: everyday prompts", trial.run(everyday["prompts"]))
        trial.remove_notes()

        left_out = []
        for report in reports:
            bench.ask("forget", session=report["expect"])
            left_out += trial.run([report | {"expect": None}])
            [session] = [each for each in coding["sessions"] if each["id"] == report["expect"]]
            # What was forgotten cannot be imported again under the same ids.
            bench.load(row | {"id": f"again-{n}"} for n, row in enumerate(datasets.conversations([session])))
        yield _row("Each bug report, its own conversation left out", left_out)

        bench.load(datasets.conversations(coding["amendments"]))
        amended = {each["amends"]: each["id"] for each in coding["amendments"]}
        outcomes = trial.run([each for each in reports if each["expect"] in amended])
        firsts = [
            next((name for name in each.quoted if name in (*amended, *amended.values())), "") for each in outcomes
        ]
        ahead = [first == amended[str(each.expected)] for first, each in zip(firsts, outcomes, strict=True)]
        yield "Amended rule, ahead of the one it replaced", share(ahead), "", ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coding", type=Path)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="Change a setting.")
    arguments = parser.parse_args()
    sets = datasets.read_json(arguments.coding), datasets.read_json(arguments.everyday)
    changed = dict(each.split("=", 1) for each in arguments.set)
    print_table(("Store and prompts", "Right", "Noise", "Mean characters"), _rows(*sets, **changed))
    size = sum(len(row["text"]) for row in datasets.conversations(sets[0]["sessions"]))
    print(f"\nThe coding history has {size:,} characters.")
