"""Searches for text that costs more than its size warrants: `python -m benchmarks.growth [NAME ...] [--seed 1]`.

Each pattern and text function is given seeded texts in which one piece repeats. The slowest are tried again at four
times the size, where linear cost is four times as much and quadratic cost sixteen. It exits with 1 if it finds any.
"""

import argparse
import random
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from benchmarks.text_readers import TextReader, sample_of, text_readers

SIZE, FACTOR = 3_000, 4
SUPERLINEAR = 9
MEASURABLE_SECONDS, MOST_SECONDS = 0.008, 2
_RETRIED = 3
_PIECES = (
    *" \n\t\raA1.,:;-_/\\*#`'\"<>[](){}|=@!?$%&+~é中",
    *("a ", "a: ", "a. ", "a, ", "a\n", "a\n\n", " \n", "a.", "a/", "a-", "a_", "aA", "a1", "1.", "1 ", "a=", "- a\n"),
    *("<a>", "<a ", "[a](", "[[a", "**a ", "`a` ", "```\n", " 'a", '"a" ', "“a", "> a\n", "{'id': 1, 'x': 1}, "),
    *("error: a\n\n", "never use a and ", "remember that ", "a.py ", "password ", "password=a", "<private> is "),
)


class Text(NamedTuple):
    start: str
    piece: str
    end: str

    def of_size(self, size: int) -> str:
        return self.start + self.piece * (size // len(self.piece)) + self.end


def texts_for(reader: TextReader, chance: random.Random, count: int) -> Iterator[Text]:
    """Beside the usual pieces, parts of what its own patterns match: a search is slowest where it almost succeeds."""
    yield from (Text("", piece, "x\x01") for piece in _PIECES)
    for _ in range(count if reader.patterns else 0):
        sample = sample_of(chance.choice(reader.patterns), chance) or "a"
        cut = chance.randrange(len(sample))
        start, piece = chance.choice(
            [
                ("", sample[: cut + 1]),
                ("", sample[: cut + 1] + chance.choice(" \n")),
                ("", sample + chance.choice(" \n")),
                (sample[:cut], sample[cut : cut + chance.choice((1, 1, 2, 3, 8))]),
                (sample[:cut], chance.choice(" \n" if chance.random() < 0.5 else _PIECES)),
            ]
        )
        yield Text(start, piece, chance.choice(("", "x\x01", "\n\x01")))


def seconds_for(read: Callable[[str], object], text: str) -> float:
    started = time.thread_time()
    with suppress(Exception):  # A refusal is an answer too, and a time-out shows in the time.
        signal.setitimer(signal.ITIMER_REAL, MOST_SECONDS)
        try:
            read(text)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    return time.thread_time() - started


def finding(reader: TextReader, chance: random.Random, count: int) -> str:
    timed = []
    for text in texts_for(reader, chance, count):
        timed.append((seconds_for(reader.read, text.of_size(SIZE)), text))
        if timed[-1][0] > MOST_SECONDS / 4:
            break
    for first, text in sorted(timed, reverse=True)[:_RETRIED]:
        if first * FACTOR**2 < MEASURABLE_SECONDS:
            break
        # Each try has its own size, so that no cache answers it.
        small, large = (
            min(seconds_for(reader.read, text.of_size(size + 40 * step)) for step in (1, 2, 3))
            for size in (SIZE, SIZE * FACTOR)
        )
        if large >= MOST_SECONDS / 2 or (large > MEASURABLE_SECONDS and large > small * SUPERLINEAR):
            return f"{small * 1e3:.0f} ms, then {large * 1e3:.0f} ms, for {text}"
    return ""


def _time_out(*_: object) -> None:
    raise TimeoutError


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="Only those whose name holds one of these.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--texts", type=int, default=100, help="How many texts are made from a reader's own patterns.")
    given = parser.parse_args()
    signal.signal(signal.SIGALRM, _time_out)
    readers = [each for each in text_readers() if any(name in each.name for name in given.names or [""])]
    findings = 0
    for reader in readers:
        if found := finding(reader, random.Random(f"{given.seed} {reader.name}"), given.texts):
            print(f"{reader.name}: {found}", flush=True)
            findings += 1
    print(f"{findings} of {len(readers)} patterns and functions grow faster than their input")
    return int(findings > 0)


if __name__ == "__main__":
    raise SystemExit(main())
