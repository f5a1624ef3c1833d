"""A floor on right and wrong: a month of made-up work in one repository, through the replay benchmark."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from benchmarks.harness import fresh_bench
from benchmarks.replay import replay
from benchmarks.scoring import Scorer, figures
from tests.support.marks import slow
from tests.support.models import ensure_model

HISTORY = json.loads(Path(__file__).with_name("made_up_history.json").read_bytes())
LABELS = {
    "related": {each["name"]: each["related"] for each in HISTORY},
    "needs": [
        {"at": f"{each['name']}.{number}", "from": [earlier]}
        for each in HISTORY
        for number, earlier in each.get("needs", {}).items()
    ],
    "rules": [],
}


def as_claude_code_writes_it(session):
    rows, minutes = [], count()

    def write(role, content):
        time = datetime(2026, 3, session["day"], 9, tzinfo=UTC) + timedelta(minutes=next(minutes))
        place = {"cwd": "/srv/shop", "gitBranch": session["branch"], "timestamp": time.isoformat()}
        message = {"role": role, "content": content}
        rows.append({"type": role, "uuid": f"{session['name']}-{len(rows)}", "message": message, **place})

    for number, (prompt, answer) in enumerate(session["turns"]):
        write("user", prompt)
        write("assistant", [{"type": "text", "text": f"Let me look into this: {prompt}"}])
        for path in session["files"][: None if number == 0 else 1]:
            id = f"{session['name']}-call-{len(rows)}"
            write(
                "assistant",
                [{"type": "tool_use", "id": id, "name": "Edit", "input": {"file_path": f"/srv/shop/{path}"}}],
            )
            write("user", [{"type": "tool_result", "tool_use_id": id, "content": "Edited."}])
        write("assistant", [{"type": "text", "text": answer}])
    return {"session": session["name"], "rows": rows}


@pytest.mark.parametrize("one_branch", [False, *slow(True)])
def test_what_is_needed_is_given_and_other_work_is_not(one_branch):
    ensure_model()
    sessions = [as_claude_code_writes_it(each) for each in HISTORY]
    with fresh_bench() as bench:
        given, stored = replay(bench, sessions, one_branch)
    found = figures(Scorer(sessions, LABELS).tally(given, stored))
    at_prompts = "\n".join(f"{each.asked}\n{each.text}" for each in given if each.moment == "prompt" and each.text)
    assert found["Met"] >= 0.8 and found["Wrong"] <= 0.04 and found["Precision"] >= 0.8, at_prompts
    assert found["Spoke"] > 0.1, "the brief alone is not enough"
    assert "Let me look" not in at_prompts and "linter is clean" not in at_prompts and "tests pass" not in at_prompts
