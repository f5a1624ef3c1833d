"""Real sessions through the hooks that `install claude-code` registers, in time order, from an empty home.

python -m benchmarks.replay PATH/real-dev.jsonl.xz PATH/real-dev-labels.json [--log FILE] [--teach | --reviews FOLDER]
"""

import argparse
import json
import os
import re
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks import datasets
from benchmarks.harness import Bench, Row, fresh_bench, print_table
from benchmarks.histories import SETTLE, Call, calls_in, read_histories
from benchmarks.reviews import Reviews
from benchmarks.scoring import Given, Scorer, Stored, figures, readable
from plugin_core.util.times import iso, parse_time

_HEARD = ("additionalContext", "permissionDecisionReason", "reason")


def replay(
    bench: Bench,
    sessions: list[Row],
    one_branch: bool = False,
    reviews: Reviews | None = None,
    quick: bool = False,
    rules: Sequence[Row] = (),
) -> tuple[list[Given], Stored]:
    """Each of the labels' `rules` is saved, with its check, at the end of the turn in which it is first said."""
    subprocess.run(["git", "init", "-q", bench.project], check=True)
    bench.run("install", "claude-code", "--no-import")
    hooks = datasets.read_json(next((bench.folder / ".claude").rglob("hooks.json")))["hooks"]
    given, taught = [], {}
    for call in calls_in(sessions, bench.folder, bench.project, one_branch):
        if quick and (call.moment == "tool" or call.event == SETTLE):
            continue
        os.environ["HOLDOVER_NOW"] = call.time
        if call.event == SETTLE:
            bench.settle()
        if reviews and call.moment in ("start", "prompt"):
            reviews.catch_up(call.time)
        answers = list(_fire(bench, hooks.get(call.event, []), call))
        text = "\n".join(filter(None, (answer.get(key) for answer in answers for key in _HEARD)))
        stops = any(answer.get("permissionDecision") == "deny" or "decision" in answer for answer in answers)
        if call.moment == "prompt" or (call.moment and text):
            asked = call.payload.get("prompt") or json.dumps(call.payload.get("tool_input", ""))
            given.append(Given(call.moment, call.session, call.exchange, text, asked, stops))
        for rule in (each for each in rules if each["said_at"][0] == f"{call.session}.{call.exchange}"):
            if call.event == "Stop":
                check = rule["check"] and json.dumps(rule["check"])
                taught[bench.ask("remember", text=rule["rule"], kind="preference", check=check)["id"]] = rule[
                    "said_at"
                ][0]
    bench.settle()
    if reviews:
        os.environ["HOLDOVER_NOW"] = next_day = iso(parse_time(os.environ["HOLDOVER_NOW"]) + 86_400)
        reviews.catch_up(next_day)
    return given, replace(_stored(bench), taught=taught)


def _fire(bench: Bench, groups: list[Row], call: Call) -> Iterator[Row]:
    """What each registered hook answers."""
    subject = call.payload.get("tool_name") or call.payload.get("source", "")
    matching = (group for group in groups if re.fullmatch(group.get("matcher", "").strip("*") or ".*", subject))
    for hook in (hook for group in matching for hook in group["hooks"]):
        command = [hook["command"], *hook["args"]] if "args" in hook else shlex.split(hook["command"])
        output = subprocess.check_output(command, input=json.dumps(call.payload).encode(), cwd=bench.project)
        answer = json.loads(output.strip() or "{}")
        yield answer | answer.get("hookSpecificOutput", {})


def _stored(bench: Bench) -> Stored:
    rows = [json.loads(line) for line in bench.run("export").splitlines()]
    behind = {row["id"]: [(row["session"], row["time"])] for row in rows if row.get("type") == "message"}
    notes: list[Row] = []
    listing = ("list", "--kind", "note", "--limit", "100", "--json", "--offset")
    while page := json.loads(bench.run(*listing, str(len(notes))))["items"]:
        notes += page
    behind |= {note["id"]: [each for id in note["sources"] for each in behind.get(id, [])] for note in notes}
    in_force = [rule["id"] for rule in bench.ask("rules")["rules"]]
    return Stored(behind, {note["id"]: note for note in notes}, in_force)


def _notes(stored: Stored) -> str:
    return "".join(
        f"=== {'rule' if id in stored.in_force else note['kind']} {id} ({note['status']}): {note['text']}\n"
        for id, note in stored.notes.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("histories", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--person", help="Replay this person alone.")
    parser.add_argument("--log", type=Path, help="Write every injection here, to be read.")
    parser.add_argument("--reviews", type=Path, help="Have sessions reviewed through this folder. See reviews.py.")
    parser.add_argument("--teach", action="store_true", help="Save the labels' rules and checks, as they are said.")
    parser.add_argument("--quick", action="store_true", help="Leave out tool time, and never wait for the index.")
    parser.add_argument("--one-branch", action="store_true", help="As if all work had been on the default branch.")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="Change a setting.")
    arguments = parser.parse_args()
    labels, tally, log = datasets.read_json(arguments.labels), Counter[str](), ""
    for person, sessions in read_histories(arguments.histories).items():
        if arguments.person in (None, person):
            with fresh_bench(None, **dict(each.split("=", 1) for each in arguments.set)) as bench:
                reviews = Reviews(bench, arguments.reviews / person) if arguments.reviews else None
                rules = labels[person]["rules"] if arguments.teach else ()
                given, stored = replay(bench, sessions, arguments.one_branch, reviews, arguments.quick, rules)
            tally += reviews.finish() if reviews else Counter()
            tally += Scorer(sessions, labels[person]).tally(given, stored)
            log += readable(given) + _notes(stored)
    if arguments.log:
        arguments.log.write_text(log, "utf-8")
    names = ("sessions", "prompt", "needs", "rules", "repeats", "rules in force", "reviews", "bad answers")
    counted = [(name.capitalize(), tally[name]) for name in names]
    print_table(("Figure", "Value"), [*counted, *figures(tally).items()])


if __name__ == "__main__":
    main()
