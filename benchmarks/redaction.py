"""What redaction removes from texts that should hold no secret, and how fast it runs.

python -m benchmarks.redaction PATH/real-dev.jsonl.xz
"""

import argparse
import json
import lzma
import statistics
import time
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

from plugin_core.redaction import redact

ROUNDS = 5
TEXT_FIELDS = ("text", "content", "input")


def read_data(path: Path) -> object:
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()] if ".jsonl" in path.suffixes else json.loads(content)


def texts_in(data: object, is_text: bool = False) -> Iterator[str]:
    """Messages, tool results and every argument of a tool call, without the ids and dates around them."""
    if isinstance(data, str) and is_text:
        yield data
    elif isinstance(data, list):
        for item in data:
            yield from texts_in(item)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from texts_in(value, is_text or key in TEXT_FIELDS)


def changes(text: str) -> Iterator[str]:
    before, after = text.split(), redact(text).split()
    for action, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if action != "equal":
            lead = " ".join(before[max(0, start - 4) : start])
            yield f"{lead[-60:]} {' '.join(before[start:end])[:120]!r} -> {' '.join(after[new_start:new_end])[:120]!r}"


def seconds_to_redact(texts: list[str]) -> float:
    started = time.process_time()
    for text in texts:
        redact(text)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help=f"JSON or JSON Lines, plain or .xz, with texts under {TEXT_FIELDS}")
    texts = list(texts_in(read_data(parser.parse_args().path)))
    if not texts:
        parser.error("the file has no texts")

    changed = [text for text in texts if redact(text) != text]
    print(f"changed: {len(changed)} of {len(texts)} texts ({len(changed) / len(texts):.2%})")
    for text in changed:
        for change in changes(text):
            print(f"  {change}")

    seconds = statistics.median(seconds_to_redact(texts) for _ in range(ROUNDS))
    megabytes = sum(len(text.encode(errors="replace")) for text in texts) / 1e6
    print(
        f"throughput: {megabytes / seconds:.1f} MB/s of {megabytes:.1f} MB, {seconds / len(texts) * 1e6:.0f} µs a text"
    )


if __name__ == "__main__":
    main()
