"""distil and learn, and the question whether to switch the review on."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover.cli.access import ProjectName, ask
from holdover.cli.output import Json, emit, progress_bars, say, warn
from holdover.review_status import status_lines, what_the_review_does
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.review import TO_SWITCH_ON, instructions
from plugin_core.settings import load_settings, save_setting
from plugin_core.store.state import State
from plugin_core.util.files import decode_or_refuse, read_limited
from plugin_core.util.text import counted
from plugin_core.util.times import now

_LONGEST_ANSWER_BYTES = 2**20
_NOTES = {"rules": "In force", "retired": "No longer in force", "candidates": "Candidate"}


def distil(as_json: Json = False) -> None:
    """Review unread sessions now, for rules, lessons and cards. The review must be on.

    \b
    holdover distil
    """
    asked_at, problems = now(), list[str]()
    done: dict[str, Any] = {"sessions": 0, "prompts": 0}
    done |= {name: [] for name in ("cards", "lessons", "checks_refused", *_NOTES)}
    with progress_bars() as bars:
        task = bars.add_task("Reviewing", total=None)
        while (step := ask("distil", asked_at=asked_at))["is_taken"]:
            problems += filter(None, [step["problem"]])
            for name, more in (step["reviewed"] or {}).items():
                done[name] += more
            bars.update(task, description=f"Reviewed {counted(done['prompts'], 'prompt')}")
    status = ask("review_status")
    done["notes"] = [note["id"] for name in ("rules", "candidates", "lessons") for note in done[name]]
    done |= {"waiting": status["unread"], **{name: status[name] for name in ("tokens_today", "calls_today")}}
    emit(done, as_json, _show_reviewed)
    if not as_json:
        say("\n".join(status_lines(status)))
    if problems:
        raise HoldoverError(" ".join(dict.fromkeys(problems)))


def learn(
    answer: Annotated[
        Path | None, typer.Option(metavar="FILE", help='Save a model\'s answer. "-" reads it from standard input.')
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Count this project's sessions as unread.")] = False,
    project: ProjectName = None,
    as_json: Json = False,
) -> None:
    """Print the next review's request, for any model to answer. An agent's learn command does all that.

    \b
    holdover learn > request.txt
    holdover learn --answer answer.json
    """
    if answer:
        data = (
            sys.stdin.buffer.read(_LONGEST_ANSWER_BYTES)
            if str(answer) == "-"
            else read_limited(answer, _LONGEST_ANSWER_BYTES)
        )
        emit(ask("save_review", answer=decode_or_refuse(data, "the answer")), as_json, _show_reviewed)
        return

    def show(request: dict[str, Any]) -> None:
        if request["id"]:
            say(f'{instructions()}\nAdd "id":"{request["id"]}" to your answer.\n\n{request["text"]}')
            warn(f"{counted(request['prompts'], 'prompt')}. Save the answer with: holdover learn --answer FILE")
        else:
            say("Nothing here is unread. `holdover sweep` brings in past sessions.")

    emit(ask("learn", again=again, project=project), as_json, show)


def decide_on_learning(home: Home, choice: bool | None, may_ask: bool) -> list[str]:
    """`choice` is that of `--learn` or `--no-learn`. A person who has decided, or has named a model, is not asked."""
    settings = load_settings(home, os.environ)
    if choice is None and (settings.has_decided_on_learning or settings.llm):
        return []
    if choice is None and not (may_ask and sys.stdin.isatty() and sys.stdout.isatty()):
        return [f"The review, which learns rules and lessons from your sessions, is off. {TO_SWITCH_ON}"]
    if choice is None:
        say(f"\n{what_the_review_does(settings)}")
        choice = typer.confirm("Switch the review on?", default=True)
    record_pauses(home, State(home.state))
    save_setting(home, "learn", choice)
    if not choice:
        return [f"The review is off. {TO_SWITCH_ON}"]
    return ["The review is on, and begins with your latest sessions. `holdover rules` shows what it has learned."]


def _show_reviewed(result: dict[str, Any]) -> None:
    made = f"{counted(len(result['cards']), 'card')} and {counted(len(result['lessons']), 'lesson')}"
    say(f"Read {counted(result['prompts'], 'prompt')}, and wrote {made}.")
    for name, heading in _NOTES.items():
        for note in result[name]:
            say(f"{heading}: {note['id']}  {note['summary']}")
    for reason in result["checks_refused"]:
        say(reason, "yellow")
