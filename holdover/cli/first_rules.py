"""The end of an install that switched the review on: its first rules, for the person to keep or drop."""

from contextlib import suppress

import typer

from holdover.cli.access import ask
from holdover.cli.output import console, say, warn
from holdover.review_status import status_lines
from plugin_core.errors import HoldoverError
from plugin_core.operations import reviewing
from plugin_core.rules import deciding
from plugin_core.util.text import counted, one_line
from plugin_core.util.times import now

_MOST_REVIEWS = 3
_ENOUGH_RULES = 5
_MOST_SHOWN = 10


def offer_first_rules() -> None:
    """For a terminal. The install is complete by now, so nothing here fails it."""
    try:
        with suppress(KeyboardInterrupt):
            _await_reviews()
        found = ask(deciding.rules, all_projects=True)
        if rules := found["rules"][:_MOST_SHOWN]:
            _keep_or_drop(rules)
        else:
            _say_why_none()
        if others := len(found["rules"]) - len(rules) + len(found["proposals"]):
            say(f"`holdover rules --all-projects` has {others} more, counting candidates that await your word.")
    except HoldoverError as error:
        warn(str(error))


def _await_reviews() -> None:
    asked_at = now()
    with console(stderr=True).status("Reviewing your latest sessions (Ctrl-C: in the background)"):
        for _ in range(_MOST_REVIEWS):
            step = ask(reviewing.distil, asked_at=asked_at)
            if step["problem"]:
                warn(step["problem"])
            if not step["reviewed"] or len(ask(deciding.rules, all_projects=True)["rules"]) >= _ENOUGH_RULES:
                return


def _say_why_none() -> None:
    """The usual cause is an API key or a gateway, of which a past session's transcript keeps no trace."""
    status = ask(reviewing.review_status)
    say("No rules yet. " + "\n".join(status_lines(status)))
    if status["waiting"]:
        say("To have waiting sessions read now, run the learn command in your agent.")


def _keep_or_drop(rules: list[deciding.Listed]) -> None:
    say("\nYour first rules, which every agent is now given:", "bold")
    for number, rule in enumerate(rules, 1):
        say(f"{number:3}. {one_line(rule['text'])}")
        words = [f'you said "{message["summary"]}"' for message in rule["evidence"][:1]]
        say(f"     {' · '.join([rule['project'] or 'all projects', *words])}", "dim")
    if dropped := [rules[number - 1]["id"] for number in _numbers_to_drop(len(rules))]:
        ask(deciding.reject_rules, ids=dropped)
        undoing = " ".join(f"--accept {id}" for id in dropped)
        say(f"Dropped {counted(len(dropped), 'rule')}. To undo that: holdover rules {undoing}")


def _numbers_to_drop(count: int) -> list[int]:
    shown = {str(number) for number in range(1, count + 1)}
    with suppress(typer.Abort):
        while True:
            typed = typer.prompt("Numbers to drop, or Enter to keep all", default="", show_default=False)
            if (chosen := set(typed.replace(",", " ").split())) <= shown:
                return sorted(map(int, chosen))
            warn(f"Give numbers from 1 to {count}, with spaces between them.")
    return []
