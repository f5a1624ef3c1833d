"""Whether search marks the right hits as weak.

python -m benchmarks.weak_hits FOLDER

FOLDER has everyday-dev.json and coding-dev.json. Each prompt is searched for, and its first ten hits are looked at.
"""

import argparse
from pathlib import Path

from benchmarks import datasets
from benchmarks.harness import Row, fresh_bench, print_table, share


def measure(data: Row) -> list[str]:
    kept, all_weak = [], []
    with fresh_bench() as bench:
        notes = {bench.ask("remember", text=note["text"])["id"]: note["id"] for note in data.get("notes", ())}
        if "sessions" in data:
            bench.load(datasets.conversations(data["sessions"]))
        bench.settle()
        for prompt in data["prompts"]:
            hits = bench.ask("recall", query=prompt["text"], limit=10)["hits"]
            strong = {notes.get(hit["id"], hit["session"]) for hit in hits if not hit["is_weak"]}
            if prompt["expect"]:
                kept.append(prompt["expect"] in strong)
            else:
                all_weak.append(not strong)
    return [share(kept), share(all_weak)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    rows = ([name, *measure(datasets.read_json(folder / f"{name}-dev.json"))] for name in ("everyday", "coding"))
    print_table(["Set", "The answer is found, and not marked weak", "With no answer, no hit is unmarked"], rows)
