"""How many people one `holdover serve` holds: `python -m benchmarks.serving real-dev.jsonl.xz [PEOPLE ...]`.

Each person lives through a random minute of the real sessions' working time, and sends what their hooks would.
A request is sent when it is due, however slow the last one was, and is timed from then.
"""

import argparse
import random
import statistics
import time
import uuid
from bisect import bisect
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks import repeats
from benchmarks.harness import Bench, Row, fresh_bench, print_table
from benchmarks.storage import ask, server
from holdover.sweep import sweep
from plugin_core.records import Message
from plugin_core.settings import Settings
from plugin_core.store.store import Store

_MEMORIES, _SESSIONS_EACH = 20, 12
_SECONDS = 60
_LONGEST_PAUSE = 300
"""A longer one is cut to this, so that everybody counts as being at work."""
_TOO_SLOW = 0.25
_KINDS = ("Prompt", "Tool")


class Request(NamedTuple):
    due: float
    kind: str
    body: Row


def stored_sessions(bench: Bench, histories: Path) -> list[list[Message]]:
    for session in repeats.real_sessions(histories):
        repeats.write_transcript(bench, session)
    sweep(store := Store(bench.home, Settings()), Settings(), {"HOME": str(bench.folder)}, ["claude-code"], iter)
    return list(store.catalog.all_sessions())


def working_time(sessions: list[list[Message]]) -> Iterator[Request]:
    """One session after another."""
    clock = 0.0
    for session in sessions:
        turn: list[Message] = []
        yield Request(clock, "Start", {"moment": "START"})
        for message, following in pairwise([*session, None]):
            assert message
            turn.append(message)
            if message.role == "user":
                yield Request(clock, "Prompt", {"moment": "PROMPT", "prompt": message.text})
            elif message.role == "read":
                yield Request(clock, "Tool", {"moment": "FILE_READ", "paths": [message.text]})
            elif message.role == "error":
                yield Request(clock, "Tool", {"moment": "COMMAND_FAILED", "command": "make", "output": message.text})
            if not following or following.role == "user":
                yield Request(clock, "Capture", {"messages": [asdict(each) for each in turn]})
                yield Request(clock, "Idle", {"moment": "IDLE"})
                turn = []
            clock += min(max(following.time - message.time, 0), _LONGEST_PAUSE) if following else _LONGEST_PAUSE


def send(http: httpx.Client, token: str, session: str, body: Row) -> None:
    ours = {"host": "claude-code", "session": session}
    if messages := body.get("messages"):
        sent = [each | ours | {"project": "cli", "id": session + each["id"], "time": time.time()} for each in messages]
        path, body = "/captures", {"messages": sent}
    else:
        path, body = "/moments", body | ours | {"project": ["cli"]}
    http.post(path, json=body, headers={"Authorization": f"Bearer {token}"}).raise_for_status()


def waits(http: httpx.Client, tokens: list[str], timeline: list[Request], people: int) -> list[tuple[str, float]]:
    chance, due = random.Random(people), [request.due for request in timeline]
    plan = []
    for person in range(people):
        start, session = chance.uniform(0, due[-1] - _SECONDS), uuid.uuid4().hex
        minute = timeline[bisect(due, start) : bisect(due, start + _SECONDS)]
        plan += [(each.due - start, tokens[person % len(tokens)], session, each) for each in minute]
    began = time.perf_counter()

    def timed(at: float, token: str, session: str, request: Request) -> tuple[str, float]:
        send(http, token, session, request.body)
        return request.kind, time.perf_counter() - began - at

    with ThreadPoolExecutor(64) as senders:
        sent = []
        for step in sorted(plan, key=lambda step: step[0]):
            time.sleep(max(began + step[0] - time.perf_counter(), 0))
            sent.append(senders.submit(timed, *step))
        return [each.result() for each in sent]


def rows(histories: Path, crowds: list[int]) -> Iterator[tuple[object, ...]]:
    with fresh_bench(requests_per_minute="0") as bench:
        sessions = stored_sessions(bench, histories)
        timeline = list(working_time(sessions))
        hourly = {kind: sum(each.kind == kind for each in timeline) * 3_600 / timeline[-1].due for kind in _KINDS}
        print(f"In an hour, a person sends {hourly['Prompt']:.0f} prompts and {hourly['Tool']:.0f} tool calls.")
        tokens = [bench.run("token", "add", f"person{number}").strip() for number in range(_MEMORIES)]
        with server(tokens[0], {}) as http:
            for number, token in enumerate(tokens):
                for session in random.Random(number).sample(sessions, _SESSIONS_EACH):
                    send(http, token, session[0].session, {"messages": [asdict(each) for each in session]})
                send(http, token, "first", {"moment": "PROMPT", "prompt": "What does the checkpoint hook write?"})
            for people in crowds:
                for token in tokens:  # Each waits only for their own messages to be embedded.
                    http.headers["Authorization"] = f"Bearer {token}"
                    while not ask(http, "settle", seconds=10)["settled"]:
                        pass
                found = waits(http, tokens, timeline, people)
                samples = [[wait for kind, wait in found if wanted in (kind, "")] for wanted in (*_KINDS, "")]
                p95s = [statistics.quantiles(each, n=20, method="inclusive")[-1] for each in samples]
                yield people, len(found), len(samples[0]), *(f"{each * 1e3:.0f}" for each in p95s)
                if p95s[0] > 2 * _TOO_SLOW:
                    return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path)
    parser.add_argument("people", type=int, nargs="*", default=[100, 200, 300, 400, 600, 800])
    given = parser.parse_args()
    header = ("People", "Requests", "Prompts", "p95 ms: prompts", "Tool calls", "All requests")
    print_table(header, rows(given.histories, given.people))
