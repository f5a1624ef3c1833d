"""schedule install, status and uninstall. Each imports the installers itself, so that `--help` stays quick."""

from typing import Annotated

import typer

from holdover.cli.install import install_context
from holdover.cli.output import Json, print_json, say
from plugin_core.home import Home
from plugin_core.util.times import day_and_time, iso

schedule = typer.Typer(
    name="schedule", no_args_is_help=True, help="Sweep, and sync if that is set up, at regular times."
)


@schedule.command()
def install(
    minutes: Annotated[int, typer.Option(help="Between runs: 5, 10, 15, 20, 30 or 60.")] = 60, as_json: Json = False
) -> None:
    """Add holdover's job to launchd or cron, or bring it up to date. Your other jobs stay as they are.

    \b
    holdover schedule install
    holdover schedule install --minutes 15
    """
    from installers.interpreter import check_interpreter
    from installers.schedule import INTERVALS, add_job

    if minutes not in INTERVALS:
        raise typer.BadParameter(f"Use one of {', '.join(map(str, INTERVALS))}.", param_hint="--minutes")
    context = install_context(Home.locate())
    check_interpreter(context.python)
    add_job(context, minutes)
    status(as_json)


@schedule.command()
def status(as_json: Json = False) -> None:
    """Show the job, and what its last run printed.

    \b
    holdover schedule status
    """
    from installers.schedule import log_path, scheduler_for

    context = install_context(Home.locate())
    scheduler, log = scheduler_for(context), log_path(context)
    job = scheduler.installed(context)
    last_run, output = (iso(log.stat().st_mtime), log.read_text("utf-8", "replace")) if log.exists() else (None, "")
    if as_json:
        found = {"installed": bool(job), "scheduler": scheduler.name, "job": job or None}
        print_json(found | {"last_run": last_run, "output": output})
    elif job:
        say(f"Scheduled with {scheduler.name}: {job}")
        say(f"Last run: {day_and_time(log.stat().st_mtime)}\n{output.strip()}" if last_run else "It has not run yet.")
    else:
        say("Nothing is scheduled. `holdover schedule install` adds the job.")


@schedule.command()
def uninstall(as_json: Json = False) -> None:
    """Take holdover's job out, and leave the others.

    \b
    holdover schedule uninstall
    """
    from installers.schedule import remove_job

    remove_job(install_context(Home.locate()))
    status(as_json)
