"""learn, and the question whether to switch the review on."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover.cli.access import ask, options_of
from holdover.cli.output import Json, emit, progress_bars, say, warn
from holdover.review_status import status_lines, what_the_review_does
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.operations import (
    review,
    reviewing,
)
from plugin_core.operations.review import Reviewed
from plugin_core.review import TO_SWITCH_ON, instructions
from plugin_core.settings import load_settings, save_setting
from plugin_core.store.state import State
from plugin_core.util.files import decode_or_refuse, read_limited
from plugin_core.util.text import counted
from plugin_core.util.times import now

_LONGEST_ANSWER_BYTES = 2**20


@options_of(reviewing.learn)
def learn(
    print_request: Annotated[
        bool, typer.Option("--print", help="Print the next request, for any model to answer.")
    ] = False,
    answer: Annotated[
        Path | None, typer.Option(metavar="FILE", help='Save a model\'s answer. "-" reads it from standard input.')
    ] = None,
    as_json: Json = False,
    **given: Any,
) -> None:
    """Review unread sessions now, for rules, lessons and cards.

    That needs the review to be on. With it off, use the learn command in your agent, or --print and --answer.

    \b
    holdover learn
    holdover learn --print > request.txt
    holdover learn --answer answer.json
    """
    if answer:
        is_piped = str(answer) == "-"
        data = sys.stdin.buffer.read(_LONGEST_ANSWER_BYTES) if is_piped else read_limited(answer, _LONGEST_ANSWER_BYTES)
        emit(ask(review.save_review, answer=decode_or_refuse(data, "the answer")), as_json, _show_reviewed)
    elif print_request:
        emit(ask(reviewing.learn, **given), as_json, _show_request)
    elif given["project"] and not given["again"]:
        raise HoldoverError("The review reads all projects. --project goes with --print or --again.")
    else:
        if given["again"] and load_settings(Home.locate(), os.environ).reviews:
            ask(review.review_queue, **given)
        _review_now(as_json)


def _review_now(as_json: bool) -> None:
    asked_at, problems = now(), list[str]()
    done: Any = review.nothing_reviewed()
    with progress_bars() as bars:
        task = bars.add_task("Reviewing", total=None)
        while (step := ask(reviewing.distil, asked_at=asked_at))["is_taken"]:
            problems += filter(None, [step["problem"]])
            done |= {name: done[name] + more for name, more in (step["reviewed"] or {}).items() if more}
            bars.update(task, description=f"Reviewed {counted(done['prompts'], 'prompt')}")
    status = ask(reviewing.review_status)
    done["notes"] = [note["id"] for name in ("rules", "candidates", "lessons") for note in done[name]]
    done |= {"waiting": status["unread"], "tokens_today": status["tokens_today"], "calls_today": status["calls_today"]}
    emit(done, as_json, _show_reviewed)
    if not as_json:
        say("\n".join(status_lines(status)))
    if problems:
        raise HoldoverError(" ".join(dict.fromkeys(problems)))


def _show_request(request: reviewing.Material) -> None:
    if request["id"]:
        say(f'{instructions()}\nAdd "id":"{request["id"]}" to your answer.\n\n{request["text"]}')
        warn(f"{counted(request['prompts'], 'prompt')}. Save the answer with: holdover learn --answer FILE")
    else:
        say("Nothing here is unread. `holdover sweep` brings in past sessions.")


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


def _show_reviewed(result: Reviewed) -> None:
    made = f"{counted(len(result['cards']), 'card')} and {counted(len(result['lessons']), 'lesson')}"
    say(f"Read {counted(result['prompts'], 'prompt')}, and wrote {made}.")
    changed = {"In force": result["rules"], "No longer in force": result["retired"], "Candidate": result["candidates"]}
    for heading, notes in changed.items():
        for note in notes:
            say(f"{heading}: {note['id']}  {note['summary']}")
    for reason in result["checks_refused"]:
        say(reason, "yellow")
