"""thread and resume."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from holdover.cli.access import ask, options_of
from holdover.cli.output import Json, ago, emit, say, show_rest
from hosts.registry import HOSTS
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.lifecycle.launches import launching
from plugin_core.operations import (
    browse,
    threads,
)
from plugin_core.util.text import clip, counted
from plugin_core.util.times import parse_time
from plugin_core.vault.links import link_name

thread = typer.Typer(name="thread", no_args_is_help=True, help="Name a piece of work, and carry it on in any host.")
PROGRAMS = {name: host.PROGRAM for name, host in HOSTS.items() if host.PROGRAM}


@thread.command("name")
@options_of(threads.name_thread)
def name_thread(as_json: Json = False, **given: Any) -> None:
    """Put a session in a thread, which is made if it is new.

    \b
    holdover thread name billing-refactor --state "Invoices done; credit notes next"
    """
    emit(ask(threads.name_thread, **given), as_json, lambda each: say(_line(each)))


@thread.command("list")
@options_of(threads.list_threads)
def list_threads(as_json: Json = False, **given: Any) -> None:
    """List threads, the most recently worked on first.

    \b
    holdover thread list --all-projects
    """

    def report(result: threads.Threads) -> None:
        say("\n".join(map(_line, result["threads"])) or "No threads yet. `holdover thread name NAME` starts one.")
        show_rest(result, given)

    emit(ask(threads.list_threads, **given), as_json, report)


@thread.command("continue")
@options_of(threads.continue_thread)
def continue_thread(as_json: Json = False, **given: Any) -> None:
    """Have the next session in its project, in any host, start from this thread and join it.

    \b
    holdover thread continue billing-refactor
    """
    advice = "The next new session in its project joins it, if one starts within 12 hours."
    emit(ask(threads.continue_thread, **given), as_json, lambda each: say(f"{_line(each)}\n{advice}"))


@thread.command("leave")
def leave_thread(as_json: Json = False) -> None:
    """Take back `thread continue`, so that the next session in this project starts afresh.

    \b
    holdover thread leave
    """
    emit(
        ask(threads.leave_thread),
        as_json,
        lambda result: say(f"Left {result['left']}." if result["left"] else "None was active."),
    )


def resume(
    name: Annotated[str | None, typer.Argument(help="A thread's name. Default: pick from a list.")] = None,
    host: Annotated[str | None, typer.Option(metavar="H", help="Default: pick from those on your PATH.")] = None,
) -> None:
    """Carry on a recent session or a thread, in any agent. It opens the host for you.

    \b
    holdover resume
    holdover resume billing-refactor --host codex
    """
    available = [each for each, program in PROGRAMS.items() if shutil.which(program[0])]
    if not available or (host and host not in available):
        wanted = " or ".join(
            program[0] for each, program in PROGRAMS.items() if host in (each, None) or host not in PROGRAMS
        )
        raise HoldoverError(
            f"Found no {wanted} on your PATH. Run `holdover thread continue NAME`, then open it yourself."
        )
    name = name or _pick_work()
    host = host or available[_pick("Open it in", available)]
    chosen = ask(threads.continue_thread, name=name, dry_run=True)
    program, *arguments = PROGRAMS[host]
    folder = chosen["folder"] if os.path.isdir(chosen["folder"] or "") else None
    say(f"Opening {host} on {chosen['title']}.")
    command = [shutil.which(program) or program, *arguments]
    with launching(Home.locate(), host, folder or os.getcwd(), chosen["id"]):
        if sys.platform == "win32":  # It has no way to replace a process.
            raise typer.Exit(subprocess.run(command, cwd=folder, check=False).returncode)
        os.chdir(folder or ".")
        os.environ["PWD"] = os.getcwd()
        os.execv(command[0], command)


def _pick_work() -> str:
    known = ask(threads.list_threads, all_projects=True, limit=10)["threads"]
    named = {member for thread in known for member in thread["sessions"]}
    sessions = [
        each for each in ask(browse.sessions, limit=8)["sessions"] if f"{each['host']}:{each['session']}" not in named
    ]
    if not known and not sessions:
        raise HoldoverError("There is nothing to resume yet.")
    number = _pick("Carry on with", [*map(_line, known), *map(_session_line, sessions)])
    if number < len(known):
        return known[number]["id"]
    session = sessions[number - len(known)]
    return ask(threads.name_thread, name=_free_name(session, known), session=session["id"])["id"]


def _title(session: browse.Session) -> str:
    return session["title"] or clip(session["summary"], 70)


def _free_name(session: browse.Session, known: Sequence[threads.Thread]) -> str:
    """Under a name that is taken, the session would join that other thread."""
    name = _title(session)
    return (
        f"{name} ({session['id']})"
        if any(link_name(each["title"] or "") == link_name(name) for each in known)
        else name
    )


def _session_line(session: browse.Session) -> str:
    about = (session.get("author"), session.get("branch"), session["host"], ago(parse_time(session["time"])))
    return f"{_title(session)}  ({', '.join(filter(None, about))})"


def _pick(question: str, choices: Sequence[str]) -> int:
    if len(choices) == 1:
        return 0
    for number, choice in enumerate(choices, 1):
        say(f"{number:>3}  {choice}")
    while not 1 <= (answer := int(typer.prompt(question, default=1, type=int))) <= len(choices):
        say(f"Choose from 1 to {len(choices)}.")
    return answer - 1


def _line(each: threads.Thread) -> str:
    about = (counted(len(each["sessions"]), "session"), each["last_host"], ago(parse_time(each["last_active"])))
    return f"{each['title']}  ({', '.join(filter(None, (*about, each['project'], 'active' * each['active'])))})"
