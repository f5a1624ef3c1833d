"""What the hook before a call costs: `python -m benchmarks.before_tool real-dev.jsonl.xz real-dev-labels.json`.

Each person has all their labelled rules and checks, and a sample of their real commands and edits is sent.
"""

import argparse
import json
import subprocess
from collections import defaultdict
from pathlib import Path

from benchmarks import datasets
from benchmarks.harness import fresh_bench, print_table
from benchmarks.histories import calls_in, read_histories
from benchmarks.latency import HEADER, Timing
from holdover.before_tool import holds_a_cue

_EVERY_NTH = 20
_KINDS = {"Bash": "Command", "Edit": "Edit", "Write": "Edit"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path)
    parser.add_argument("labels", type=Path)
    arguments = parser.parse_args()
    labels, timings = datasets.read_json(arguments.labels), defaultdict[str, Timing](Timing)
    for person, sessions in read_histories(arguments.histories).items():
        with fresh_bench() as bench:
            subprocess.run(["git", "init", "-q", bench.project], check=True)
            for rule in labels[person]["rules"]:
                check = rule["check"] and json.dumps(rule["check"])
                bench.ask("remember", text=rule["rule"], kind="preference", check=check)
            bench.ask("settle", seconds=60)
            calls = (call for call in calls_in(sessions, bench.folder, bench.project) if call.event == "PreToolUse")
            for call in [call for call in calls if call.payload["tool_name"] in _KINDS][::_EVERY_NTH]:
                payload, kind = json.dumps(call.payload), _KINDS[call.payload["tool_name"]]
                has_cue = holds_a_cue(str(bench.home.root), payload.encode())
                seconds = bench.send(call.payload)[1]
                timings[f"{kind} {'that may concern a check' if has_cue else 'with no cue'}"].add(bench, seconds)
    print_table(HEADER, (timings[name].row(name) for name in sorted(timings)))


if __name__ == "__main__":
    main()
