"""config, config set and config unset."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Annotated

import typer

from holdover.cli.access import ask
from holdover.cli.bring import mention_local_notes
from holdover.cli.output import Json, print_json, say, warn
from holdover.sweep import keep_out_paused_memories
from hosts.readers import name_reader
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.projects import project_at, project_given
from plugin_core.settings import (
    MEANINGS,
    Settings,
    commented_config,
    load_settings,
    parse_setting,
    remove_setting,
    save_setting,
)
from plugin_core.store.state import State
from plugin_core.util.files import replace_file
from plugin_core.util.text import clip

Name = Annotated[str, typer.Argument(help="As `holdover config` lists it.")]
Project = Annotated[str | None, typer.Option(metavar="P", help="Only for this project: its whole name, or its folder.")]

config = typer.Typer(name="config")


@config.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    init: Annotated[bool, typer.Option("--init", help="Write a config.toml that explains every setting.")] = False,
    as_json: Json = False,
) -> None:
    """Show each setting's value, and where it comes from.

    \b
    holdover config --init
    """
    if context.invoked_subcommand:
        return
    home = Home.locate()
    if init:
        if home.config.exists():
            raise HoldoverError(f"{home.config} exists already. Edit it, or move it away first.")
        replace_file(home.config, commented_config().encode())
        if not as_json:
            say(f"Wrote {home.config}.")
            return
    settings = load_settings(home, os.environ)
    values = {name: {"value": getattr(settings, name), "origin": settings.origins[name]} for name in MEANINGS}
    values["token"]["value"] = settings.token and "(hidden)"
    projects = {name: asdict(table) for name, table in settings.projects.items()}
    project = project_at(os.getcwd(), settings)
    here, others = project.name, [each.name for each in project.workspace]
    for warning in settings.warnings:
        warn(warning)
    if as_json:
        print_json(
            {"file": str(home.config), "project": here, "workspace": others, "settings": values, "projects": projects}
        )
        return
    say(f"File: {home.config}\nThis folder's project: {here}", "dim")
    say(f"{_sharing(others)}\n" if others else "", "dim")
    for name, each in values.items():
        say(f"{name:<20} {clip(json.dumps(each['value']).removesuffix('.0'), 44):<44} {each['origin']}")
    for name, table in projects.items():
        say(f"\n[projects.{json.dumps(name)}] {json.dumps(table)}")


@config.command("set")
def set_(
    name: Name,
    value: Annotated[str, typer.Argument(help='Text, a number, true or false, or a list such as ["one", "two"].')],
    project: Project = None,
) -> None:
    """Change one setting in config.toml. Your comments and layout stay.

    \b
    holdover config set idle_seconds 600
    holdover config set recall false --project .
    holdover config set workspace shop --project .
    """
    home = Home.locate()
    parsed = parse_setting(name, value, for_project=project is not None)
    table = _table_for(project, home)
    reader = name_reader(State(home.state), parsed, os.environ) if name == "llm" else ""
    with _changing(home):
        save_setting(home, name, parsed, table)
    if name in ("learn", "llm") and load_settings(home, os.environ).reviews:
        with suppress(HoldoverError):  # Asking has the worker begin.
            ask.by_name("review_status")
    say(f"Set {name}{f' for {table}' if table else ''} in {home.config}.")
    if reader:
        say(reader)
    if name == "workspace" and table and (settings := _in_file(home)):
        others = [each.name for each in project_given(table, os.getcwd(), [], settings).workspace]
        say(
            _sharing(others) if others else "Give another project the same workspace, and they share lessons and rules."
        )
    if name in ("server", "token"):
        mention_local_notes(home, may_ask=True)


@config.command()
def unset(name: Name, project: Project = None) -> None:
    """Take one setting out of config.toml, so that its default holds again.

    \b
    holdover config unset idle_seconds
    """
    home = Home.locate()
    table = _table_for(project, home)
    with _changing(home):
        was_set = remove_setting(home, name, table)
    subject = f"{name} for {table}" if table else name
    say(f"Removed {subject} from {home.config}." if was_set else f"{subject} is not set in {home.config}.")


def _sharing(others: list[str]) -> str:
    return f"It shares lessons and rules with: {', '.join(others)}"


def _table_for(project: str | None, home: Home) -> str | None:
    if project is None:
        return None
    if not project.strip():
        raise HoldoverError("--project needs a project's name or folder.")
    settings, folder = _in_file(home) or Settings(), os.path.abspath(os.path.expanduser(project))
    return project_at(folder, settings).name if project not in settings.projects and os.path.isdir(folder) else project


@contextmanager
def _changing(home: Home) -> Iterator[None]:
    """A change of `capture` begins or ends a pause, as `holdover pause` does. It may also mend a file that is wrong."""
    before = _in_file(home)
    if before:
        record_pauses(home, State(home.state))
        keep_out_paused_memories(home, os.environ)
    yield
    try:
        after = load_settings(home, {})
    except HoldoverError as error:
        warn(str(error))
        return
    record_pauses(home, State(home.state))
    if before and (old := before.vault_path(home)) != after.vault_path(home):
        warn(f"The vault is now {after.vault_path(home)}. Nothing was moved there from {old}.")
    for name in MEANINGS:
        if getattr(before or after, name) != getattr(after, name) and os.environ.get(
            variable := f"HOLDOVER_{name.upper()}"
        ):
            warn(f"{variable} is set, and overrides the file.")


def _in_file(home: Home) -> Settings | None:
    with suppress(HoldoverError):
        return load_settings(home, {})
    return None
