"""What a model's prefixes are worth: `python -m benchmarks.prefixes LOCOMO EVERYDAY FOLDER`.

It runs e5-small-v2 in this process with and without them, and ranks by cosine alone: first the turns of one LoCoMo
conversation for each of its questions, then the everyday notes for each prompt. The folder is the model as
`export_reranker.py FOLDER intfloat/e5-small-v2` writes it.
"""

import argparse
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

from benchmarks import datasets
from benchmarks.datasets import Haystack
from benchmarks.harness import Row, print_table
from plugin_core.search.models.local import LocalEmbedder
from plugin_core.search.models.prefixes import Prefixes, prefixes_of

MODEL = "intfloat/e5-small-v2"
DEPTHS = (1, 5, 10)
_DIMENSIONS = 384


def evidence_found(embedder: LocalEmbedder, haystack: Haystack) -> list[list[float]]:
    """For each depth, the share of each question's evidence among that many nearest turns."""
    turns = embedder.documents([f"{row['speaker']}: {row['text']}" for row in haystack.rows])
    orders = np.argsort(-embedder.queries([question.text for question in haystack.questions]) @ turns.T)
    return [
        [
            len(question.evidence & {haystack.rows[row]["id"] for row in order[:depth]}) / len(question.evidence)
            for question, order in zip(haystack.questions, orders, strict=True)
        ]
        for depth in DEPTHS
    ]


def notes_found(embedder: LocalEmbedder, everyday: Row) -> Iterator[str]:
    """How many prompts have the right note nearest, and how many have it nearer than any unrelated prompt has any."""
    notes, prompts = everyday["notes"], everyday["prompts"]
    cosines = embedder.queries([each["text"] for each in prompts]) @ embedder.documents([n["text"] for n in notes]).T
    related = [(row, each["expect"]) for row, each in zip(cosines, prompts, strict=True) if each["expect"]]
    chance = max(row.max() for row, each in zip(cosines, prompts, strict=True) if not each["expect"])
    right = [row.max() for row, expected in related if notes[row.argmax()]["id"] == expected]
    yield f"{len(right)} of {len(related)}"
    yield f"{sum(cosine > chance for cosine in right)} of {len(related)}"


def main(haystack: Haystack, everyday: Row, folder: Path) -> None:
    TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), _DIMENSIONS, "onnx/model.onnx")
    rows, at_five = [], []
    for name, prefixes in (("Without", Prefixes()), ("With", prefixes_of(MODEL))):
        embedder = LocalEmbedder(MODEL, folder, prefixes)
        shares = evidence_found(embedder, haystack)
        rows.append((name, *map(statistics.mean, shares), *notes_found(embedder, everyday)))
        at_five.append(shares[DEPTHS.index(5)])
    print(f"{len(haystack.rows)} turns, {len(haystack.questions)} questions\n")
    print_table(("Prefixes", *(f"recall@{k}" for k in DEPTHS), "Right note first", "And above chance"), rows)
    gains = [after - before for before, after in zip(*at_five, strict=True)]
    error = statistics.stdev(gains) / len(gains) ** 0.5
    print(f"\nThe gain in recall@5 is {statistics.mean(gains):+.3f}, with a standard error of {error:.3f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("everyday", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    main(datasets.locomo(arguments.locomo)[0], datasets.read_json(arguments.everyday), arguments.folder)
