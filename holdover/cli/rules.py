"""rules and learn."""

import re
from typing import Annotated, Any

import typer

from holdover.cli.access import AllProjects, ProjectName, ask
from holdover.cli.output import Json, ago, emit, say
from plugin_core.errors import HoldoverError
from plugin_core.util.text import counted, one_line
from plugin_core.util.times import parse_time


def rules(
    accept: Annotated[list[str] | None, typer.Option(metavar="ID", help="Make a rule of this proposal.")] = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Delete it, never to be proposed again.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the rules for an AGENTS.md.")] = False,
    project: ProjectName = None,
    all_projects: AllProjects = False,
    as_json: Json = False,
) -> None:
    """List the rules that every session is given, and proposals, with what you said.

    \b
    holdover rules --accept n4x7c2wq5abde
    holdover rules --markdown >> AGENTS.md
    """
    if both := set(accept or ()) & set(reject or ()):
        raise HoldoverError(f"{min(both)} is to be both accepted and rejected. Choose one.")
    if accept or reject:
        accepted = ask("accept_rules", ids=accept)["accepted"] if accept else []
        rejected = ask("reject_rules", ids=reject)["forgotten"] if reject else []
        emit({"accepted": accepted, "rejected": rejected}, as_json, _show_verdicts)
    else:
        emit(ask("rules", project=project, all_projects=all_projects), as_json, _as_markdown if markdown else _show)


def learn(
    page: Annotated[int, typer.Option(metavar="N", help="Which page to print.")] = 1,
    done: Annotated[bool, typer.Option("--done", help="Count the pages printed so far as read.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Start over, with what was read before too.")] = False,
    project: ProjectName = None,
    as_json: Json = False,
) -> None:
    """Print what you have typed in this project, for an agent to find your rules in. Its learn command does all that.

    \b
    holdover learn --page 2
    """
    from plugin_core.mcp.replies import material

    if done:
        result = ask("finish_learning", project=project)
        emit(result, as_json, lambda _: say(f"Marked {counted(result['read'], 'prompt')} as read."))
        return
    for_more = f"holdover learn --page {page + 1}"
    to_end = "save each with `holdover remember RULE --kind preference --source ID`, then run `holdover learn --done`"
    result = ask("learn", page=page, again=again, project=project)
    emit(result, as_json, lambda _: say(material(result, for_more, to_end)))


def _show_verdicts(result: dict[str, Any]) -> None:
    for verdict, notes in result.items():
        for note in notes:
            say(f"{verdict.capitalize()} {note['id']}: {note['summary']}")


def _show(result: dict[str, Any]) -> None:
    for name, heading in (("rules", "Rules"), ("proposals", "Proposals, which are not given to agents as rules")):
        if result[name]:
            say(f"{heading}\n", "bold")
        for rule in result[name]:
            said = (
                f"said {counted(rule['times_said'], 'time')}" if rule["times_said"] else f"from {rule['host'] or 'you'}"
            )
            where = (rule["project"] or "global", rule["folder"] and f"only in {rule['folder']}")
            say(f"{rule['id']}  {one_line(rule['text'])}")
            say(f"  {' · '.join(filter(None, (said, *where, rule.get('is_muted') and 'muted')))}", "dim")
            for message in rule["evidence"]:
                say(f"  {message['id']}  {ago(parse_time(message['time']))}: {message['summary']}", "dim")
            say()
    if result["proposals"]:
        say("To decide: holdover rules --accept ID, or --reject ID.")
    elif not result["rules"]:
        say('There are no rules yet. Tell an agent "from now on…", or run its learn command.')


def _as_markdown(result: dict[str, Any]) -> None:
    """Each rule is one list item, whatever it holds."""
    if result["rules"]:
        say("\n## Rules\n")
    for rule in result["rules"]:
        text = one_line(f"Only in {rule['folder']}: {rule['text']}" if rule["folder"] else rule["text"])
        say("- " + re.sub(r"^(?=[#>*+-])|(?=<!--)", r"\\", text))
