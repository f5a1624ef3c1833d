"""A replay's reviews, on the product's own schedule, with a folder in place of the model.

Each request is written to `NNN.request.txt`, and the replay waits for `NNN.answer.txt`. So whoever answers sees the
requests in order, and nothing of what came later. An answer that is there already is used again.
"""

import time
from collections import Counter
from pathlib import Path

from tokenizers import Tokenizer

from benchmarks.harness import MODELS, Bench
from plugin_core.errors import HoldoverError
from plugin_core.network.llm import Model, Reply
from plugin_core.review import instructions
from plugin_core.review.request import MOST_TOKENS
from plugin_core.review.schedule import plan_for
from plugin_core.settings import Settings
from plugin_core.util.times import parse_time

_MODEL = Model("a folder", "folder", MOST_TOKENS, lambda *_: Reply(""))


class Reviews:
    def __init__(self, bench: Bench, folder: Path) -> None:
        self._bench, self._folder = bench, folder
        self._texts: list[tuple[str, str]] = []
        self._bad = 0
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "instructions.txt").write_text(instructions(), "utf-8")

    def catch_up(self, moment: str) -> None:
        """Make the reviews that the worker would have made by then."""
        now = parse_time(moment)
        while True:
            queue = self._bench.ask("review_queue")["sessions"]
            batches = plan_for(queue, lambda _: _MODEL, Settings.distil_after_seconds, now).batches
            if not (batch := next((batch for batch in batches if batch.due <= now), None)):
                return
            chosen = {"ids": batch.ids, "readable": batch.readable, "most_prompts": batch.most_prompts}
            if (request := self._bench.ask("review_request", **chosen))["id"]:
                try:
                    self._bench.ask("save_review", id=request["id"], answer=self._answer(request["text"]))
                except HoldoverError:
                    self._bad += 1

    def finish(self) -> Counter[str]:
        """Tokens are those of the embedding model's tokenizer."""
        (self._folder / "finished").touch()
        tokenizer = Tokenizer.from_file(str(next(MODELS.glob("*/snapshots/*/tokenizer.json"))))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        sent = sum(len(tokenizer.encode(instructions() + request).ids) for request, _ in self._texts)
        written = sum(len(tokenizer.encode(answer).ids) for _, answer in self._texts)
        return Counter({"reviews": len(self._texts), "bad answers": self._bad, "tokens": sent + written})

    def _answer(self, request: str) -> str:
        name = f"{len(self._texts) + 1:03}"
        (self._folder / f"{name}.request.txt").write_text(request, "utf-8")
        while not (path := self._folder / f"{name}.answer.txt").exists():
            time.sleep(0.3)
        self._texts.append((request, path.read_text("utf-8")))
        return self._texts[-1][1]
