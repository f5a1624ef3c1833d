"""`holdover` with no command: this project at a glance."""

from dataclasses import asdict
from typing import TypedDict

from holdover import doctor
from holdover.cli.access import ask
from holdover.cli.output import ago, console, emit, say
from holdover.review_status import status_lines
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.operations import browse, reviewing, status
from plugin_core.rules import deciding
from plugin_core.rules.phrases import in_its_folder
from plugin_core.util.text import clip, counted, one_line
from plugin_core.util.times import now, parse_time

_MOST_RULES, _MOST_WORK, _MOST_CANDIDATES = 8, 3, 3
_RECENT_SECONDS = 86_400
_FIRST_STEPS = """\
holdover is one local memory for all of your coding agents. It is not set up yet.
  holdover install --all    connects the agents on this machine, and reads their past sessions
  holdover install          shows what that would change
  holdover --help           lists the commands"""


class Glance(TypedDict):
    ok: bool
    project: str
    checks: list[dict[str, str]]
    faults: int
    """Recorded in the last day."""
    rules: list[deciding.Listed]
    candidates: list[deciding.Listed]
    unfinished: list[browse.OpenWork]
    review: reviewing.Status


def glance(as_json: bool) -> None:
    home = Home.locate()
    if not (as_json or any(each.exists() for each in (home.state, home.config, home.root / "backups"))):
        say(_FIRST_STEPS)  # Asking would start a worker, and that would fetch a model.
        return
    try:
        project, rules, review = ask(status.where)["project"], ask(deciding.rules), ask(reviewing.review_status)
    except HoldoverError as error:
        raise HoldoverError(f"{error}\n`holdover doctor` looks into it.") from error
    findings = doctor.quick_look(home)
    seen: Glance = {
        "ok": all(finding.level != "problem" for finding in findings),
        "project": project,
        "checks": [asdict(finding) for finding in findings],
        "faults": sum(fault.time > now() - _RECENT_SECONDS for fault in doctor.recorded_faults(home)),
        "rules": rules["rules"],
        "candidates": rules["proposals"],
        "unfinished": ask(browse.unfinished)["work"],
        "review": review,
    }
    emit(seen, as_json, _show)


def _show(seen: Glance) -> None:
    say(seen["project"], "bold")
    _show_health(seen)
    _show_rules(seen["rules"])
    _show_unfinished(seen["unfinished"])
    _show_decisions(seen["rules"], seen["candidates"])
    say("\n" + "\n".join(status_lines(seen["review"])))
    say("\n`holdover recall WORDS` searches, and `holdover --help` lists the commands.", "dim")


def _show_health(seen: Glance) -> None:
    connected = [check["subject"] for check in seen["checks"] if check["level"] == "ok"]
    troubles = [check for check in seen["checks"] if check["level"] != "ok"]
    if not connected:
        say("No agent is connected. Run `holdover install --all`.", "yellow")
    elif troubles or seen["faults"]:
        say(f"Connected to {', '.join(connected)}.")
    else:
        say(f"All is well. Connected to {', '.join(connected)}.", "green")
    for check in troubles:
        say(f"{check['subject']}: {check['detail']}", "red" if check["level"] == "problem" else "yellow")
    if seen["faults"]:
        say(f"{counted(seen['faults'], 'fault')} in the last day: see `holdover doctor`.", "yellow")


def _show_rules(rules: list[deciding.Listed]) -> None:
    say("\nRules", "bold")
    for rule in rules[:_MOST_RULES]:
        _item(f"- {in_its_folder(rule['text'], rule['folder'])}")
    if more := rules[_MOST_RULES:]:
        say(f"  and {len(more)} more: `holdover rules`", "dim")
    if not rules:
        say('  None yet. Tell an agent "from now on…", or run its learn command.', "dim")


def _show_unfinished(works: list[browse.OpenWork]) -> None:
    if works:
        say("\nUnfinished work", "bold")
    for work in works[:_MOST_WORK]:
        _item(f"- {work['title']}")
        about = (work["id"], ago(parse_time(work["time"])), work["host"], work["branch"] and f"on {work['branch']}")
        for line in (" · ".join(filter(None, about)), *work["open"]):
            _item(line, indent=4, style="dim")
    if more := works[_MOST_WORK:]:
        say(f'  and {len(more)} more: `holdover recall "what is open?"`', "dim")
    if works:
        say("  `holdover resume` carries it on, in any agent.", "dim")


def _show_decisions(rules: list[deciding.Listed], candidates: list[deciding.Listed]) -> None:
    troubled = [(rule["id"], trouble) for rule in rules if (trouble := deciding.trouble_with(rule))]
    if candidates or troubled:
        say("\nFor you to decide", "bold")
    for candidate in candidates[:_MOST_CANDIDATES]:
        _item(f"{candidate['id']}: Is this a rule? {in_its_folder(candidate['text'], candidate['folder'])}")
    if more := candidates[_MOST_CANDIDATES:]:
        say(f"  and {counted(len(more), 'more candidate')}", "dim")
    for id, trouble in troubled:
        _item(f"{id}: {trouble}")
    if candidates or troubled:
        say("  `holdover rules` shows the evidence. Then add --accept ID or --reject ID.", "dim")


def _item(text: str, indent: int = 2, style: str = "") -> None:
    say(" " * indent + clip(one_line(text), max(console().width - indent - 1, 60)), style)
