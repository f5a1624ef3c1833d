"""The README's example is what holdover really says."""

import re

from tests.support.acting import Acting
from tests.support.conversation import Conversation
from tests.support.environment import CHECKOUT
from tests.support.repositories import git, make_repository
from tests.support.reviewing import review, say


def without_particulars(text):
    return re.sub(r"\b[mn][a-z2-7]{12}\b|\d{4}-\d\d-\d\d", "", text)


def test_a_rule_is_learned_and_kept(core, ask):
    readme = (CHECKOUT / "README.md").read_text("utf-8")
    prompts = re.findall(r"You, on \w+:\*\* (.*)", readme)
    brief, reason = map(without_particulars, re.findall(r"```text\n(.*?)\n```", readme, re.DOTALL))
    git(make_repository(core.project), "checkout", "-b", "export-fix")
    say(core, *prompts)
    rule = {"text": "Never push to main; open a pull request.", "check": {"before": "run", "match": "git push.* main"}}
    review(ask, lambda request: request.answer(rule | {"said": request.said(*prompts)}))

    chat = Conversation(core).user("The nightly export keeps timing out. Fix it.")
    chat.assistant("It loads every row at once, so I will raise the timeout.")
    chat.user("No, don't raise the timeout. Stream the rows instead.")
    (edited := core.project / "src" / "export.ts").parent.mkdir()
    edited.write_text("stream()")
    chat.tool("Edit", {"file_path": str(edited)})
    chat.tool("Bash", {"command": "pnpm test"}, "Exit code 1\nAssertionError: expected 750 rows, got 749", failed=True)
    chat.stop()

    successor = Acting(core)
    assert f"\n\n{brief}\n</holdover-memory>" in without_particulars(successor.start())
    assert f"\n{reason}\n" in without_particulars(successor.runs("git push origin main").reason)
