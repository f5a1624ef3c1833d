"""rules."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from holdover.cli.access import ask, options_of
from holdover.cli.output import Json, ago, emit, say
from plugin_core.calls.results import Described
from plugin_core.errors import HoldoverError
from plugin_core.rules import deciding
from plugin_core.rules.deciding import Listed, Rules, accept_rules, reject_rules
from plugin_core.rules.phrases import in_its_folder
from plugin_core.util.text import counted, one_line
from plugin_core.util.times import parse_time

_ACTIONS = {"stop": "stops", "send back": "sends the agent back", "remind": "reminds", None: "check, not in use"}
_NO_ROOM = {
    "at its moment": "There is no room for it at the start, so it comes at its moment.",
    "never": "Left out: there is no room for it. Pin it, give it a check, or reject or shorten other rules.",
}
_VERDICTS = {"accepted": "Accepted", "rejected": "Rejected", "retired": "That retires", "restored": "In force again:"}


@options_of(deciding.rules)
def rules(
    accept: Annotated[list[str] | None, typer.Option(metavar="ID", help="Put it in force, with its check.")] = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Keep it from agents and from later reviews.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print those that AGENTS.md and the like lack.")] = False,
    as_json: Json = False,
    **given: Any,
) -> None:
    """List your rules, and accept or reject candidates. Each comes with what you said.

    \b
    holdover rules --accept n4x7c2wq5abde
    holdover rules --markdown >> AGENTS.md
    holdover revise n4x7c2wq5abde --check '{"before": "run", "match": "git push .*--force"}'
    """
    if both := set(accept or ()) & set(reject or ()):
        raise HoldoverError(f"{min(both)} is to be both accepted and rejected. Choose one.")
    if accept or reject:
        verdicts: dict[str, list[Described]] = {name: [] for name in _VERDICTS}
        for verdict, operation, ids in (("accepted", accept_rules, accept), ("rejected", reject_rules, reject)):
            if ids:
                done = ask(operation, ids=ids)
                verdicts[verdict] += done["decided"]
                verdicts["retired"] += done["retired"]
                verdicts["restored"] += done["restored"]
        emit(verdicts, as_json, _show_verdicts)
    else:
        emit(ask(deciding.rules, **given), as_json, _as_markdown if markdown else _show)


def _show_verdicts(result: dict[str, list[Described]]) -> None:
    for verdict, notes in result.items():
        for note in notes:
            say(f"{_VERDICTS[verdict]} {note['id']}: {note['summary']}")


def _show(result: Rules) -> None:
    lists = {
        "Rules": result["rules"],
        "Candidates, which no agent is given": result["proposals"],
        "Muted, and given to no agent": result["muted"],
    }
    for heading, listed in lists.items():
        if listed:
            say(f"{heading}\n", "bold")
        for rule in listed:
            said = (
                f"said {counted(rule['times_said'], 'time')}" if rule["times_said"] else f"from {rule['host'] or 'you'}"
            )
            where = (rule["project"] or "global", rule["folder"] and f"only in {rule['folder']}")
            say(f"{rule['id']}  {one_line(rule['text'])}")
            say(f"  {' · '.join(filter(None, (said, *where, 'not reviewed yet' * rule['is_unconfirmed'])))}", "dim")
            for line, style in _standing(rule) if "comes" in rule else ():
                say(f"  {line}", style)
            for old in rule["replaces"]:
                say(f"  {'would replace' if rule['is_candidate'] else 'replaces'} {old['id']}: {old['summary']}", "dim")
            for message in rule["evidence"]:
                say(f"  {message['id']}  {ago(parse_time(message['time']))}: {message['summary']}", "dim")
            say()
    if result["proposals"]:
        say("To decide: holdover rules --accept ID, or --reject ID.")
    elif not result["rules"]:
        say('There are no rules yet. Tell an agent "from now on…", or run its learn command.')


def _standing(rule: Listed) -> Iterator[tuple[str, str]]:
    """Each line with its style."""
    id = rule["id"]
    if rule["comes"]:
        counts = f"raised {rule['times_raised']}, overridden {rule['times_overridden']}"
        again = f"you had to say it again {counted(times, 'time')}" if (times := rule["times_said_again"]) else ""
        yield f"given to {counted(rule['times_given'], 'session')}, {counts} · {again or 'not said again'}", "dim"
    if rule["check"]:
        yield f"{_ACTIONS[rule['check_action']]}: {json.dumps(rule['check'], ensure_ascii=False)}", "dim"
    if rule["check_held_back"]:
        confirm = f" To confirm it: holdover rules --accept {id}" if rule["is_check_unconfirmed"] else ""
        yield f"It only reminds, since {rule['check_held_back']}.{confirm}", "yellow"
    if rule["is_often_overridden"]:
        yield (
            f'Agents keep overriding it. Narrow it, or add "action": "remind": holdover revise {id} --check JSON',
            "yellow",
        )
    if (no_room := _NO_ROOM.get(rule["comes"] or "")) and not rule["stated"]:
        yield no_room, "yellow"
    if stated := rule["stated"]:
        yield f"{stated['file']} says it too, so a host that reads that is not told again", "dim"
    if conflict := rule["conflict"]:
        yield f"{conflict['file']} says otherwise: {conflict['text']}", "yellow"


def _as_markdown(result: Rules) -> None:
    """Each rule is one list item, whatever it holds."""
    if missing := [rule for rule in result["rules"] if not rule["stated"]]:
        say("\n## Rules\n")
    for rule in missing:
        text = one_line(in_its_folder(rule["text"], rule["folder"]))
        say("- " + re.sub(r"^(?=[#>*+-])|(?=<!--)", r"\\", text))
