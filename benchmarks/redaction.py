"""How often redaction changes messages that hold no secret, and how fast it runs.

python -m benchmarks.redaction PATH/coding-dev.json
"""

import argparse
import json
import statistics
import time
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

from plugin_core.redaction import redact

ROUNDS = 5


def texts_in(data: object) -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            yield from texts_in(item)
    elif isinstance(data, dict):
        for key, value in data.items():
            if key == "text" and isinstance(value, str):
                yield value
            else:
                yield from texts_in(value)


def changes(text: str) -> Iterator[str]:
    before, after = text.split(), redact(text).split()
    for action, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if action != "equal":
            yield f"{' '.join(before[start:end])!r} -> {' '.join(after[new_start:new_end])!r}"


def seconds_to_redact(messages: list[str]) -> float:
    started = time.process_time()
    for message in messages:
        redact(message)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help='JSON whose "text" fields hold no secrets')
    messages = list(texts_in(json.loads(parser.parse_args().path.read_bytes())))
    if not messages:
        parser.error('the file has no "text" fields')

    changed = [message for message in messages if redact(message) != message]
    print(f"false positives: {len(changed)} of {len(messages)} messages ({len(changed) / len(messages):.2%})")
    for message in changed:
        for change in changes(message):
            print(f"  {change}")

    seconds = statistics.median(seconds_to_redact(messages) for _ in range(ROUNDS))
    megabytes = sum(len(message.encode(errors="replace")) for message in messages) / 1e6
    print(f"throughput: {megabytes / seconds:.1f} MB/s, {seconds / len(messages) * 1e6:.0f} microseconds a message")


if __name__ == "__main__":
    main()
