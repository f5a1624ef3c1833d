"""`holdover install` and `holdover uninstall`.

The installers bring in TOML and YAML libraries, so each function imports what it needs and `--help` stays quick.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdover.cli.access import ask
from holdover.cli.first_rules import offer_first_rules
from holdover.cli.outcomes import Outcome, finish, show
from holdover.cli.output import Json, print_json
from holdover.cli.preparation import prepare_memory
from holdover.cli.review import decide_on_learning
from holdover.worker import client
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.lifecycle.pauses import record_pauses
from plugin_core.settings import load_settings, save_setting
from plugin_core.store.state import State

if TYPE_CHECKING:
    from installers.protocol import Context, Installer

Hosts = Annotated[list[str] | None, typer.Argument(metavar="HOST", help="Such as claude-code.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the diff and write nothing.")]


def install(
    hosts: Hosts = None,
    everywhere: Annotated[bool, typer.Option("--all", help="Every host found on this machine.")] = False,
    refresh: Annotated[bool, typer.Option("--refresh", help="Update the hosts that are wired, and add none.")] = False,
    dry_run: DryRun = False,
    print_only: Annotated[bool, typer.Option("--print", help="Print snippets to paste, and write nothing.")] = False,
    vault: Annotated[Path | None, typer.Option(metavar="DIR", file_okay=False, help="Keep the memory here.")] = None,
    no_import: Annotated[bool, typer.Option("--no-import", help="Do not import past sessions.")] = False,
    learn: Annotated[
        bool | None, typer.Option("--learn/--no-learn", help="Switch the review of sessions on or off, and do not ask.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Connect holdover to your coding agents. With no host, show which were found and what would change.

    \b
    holdover install
    holdover install claude-code --dry-run
    holdover install --all
    holdover install --refresh
    """
    from installers import INSTALLERS
    from installers.interpreter import check_interpreter

    home = Home.locate()
    context = install_context(home)
    chosen = _named(hosts or [])
    if refresh:
        if print_only or vault:
            raise typer.BadParameter("--refresh keeps each install as it was made, so it takes no --print or --vault.")
        check_interpreter(context.python)
        return _refresh(chosen or list(INSTALLERS.values()), context, dry_run, as_json, learn)
    if everywhere or not (hosts or print_only):
        chosen += [
            installer for installer in INSTALLERS.values() if installer not in chosen and installer.detect(context)
        ]
    if everywhere and not chosen:
        raise HoldoverError(f"No host was found. Name one to install anyway: {', '.join(INSTALLERS)}.")
    check_interpreter(context.python)
    if print_only:
        return _print_snippets(chosen, context, as_json)

    previewing = not (hosts or everywhere)
    writing = not (dry_run or previewing)
    notes = _choose_vault(home, vault, writing) if vault else []
    outcomes = [_run(installer, context, installing=True, writing=writing) for installer in chosen]
    wired = [outcome.host for outcome in outcomes if writing and not outcome.error]
    if not as_json:
        show(outcomes, "installed" if writing else "would change", "already up to date", diffs=dry_run)
    was_reviewing = not wired or load_settings(home, os.environ).reviews
    if wired:
        notes += decide_on_learning(home, learn, may_ask=not as_json)
        notes += prepare_memory(home, wired, import_past=not no_import)
    if vault and writing:
        # A worker serves one vault, so the old one is replaced. Waiting here spares an open session's next prompt.
        with suppress(HoldoverError):
            ask.by_name("settle")
    if previewing:
        notes.append(f"Nothing was changed. Run `holdover install --all`, or name a host: {', '.join(INSTALLERS)}.")
    finish(outcomes, notes if chosen else ["No host was found.", *notes], writing, as_json)
    is_watched = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    if is_watched and not (was_reviewing or no_import) and load_settings(home, os.environ).reviews:
        offer_first_rules()
    return None


def _refresh(
    installers: "list[Installer]", context: "Context", dry_run: bool, as_json: bool, learn: bool | None
) -> None:
    from installers.wired import wired_contexts

    installs = [(installer, each) for installer in installers for each in wired_contexts(installer, context)]
    outcomes = [_run(*each, installing=True, writing=not dry_run, first_time=False) for each in installs]
    if not as_json:
        show(outcomes, "would change" if dry_run else "updated", "already up to date", diffs=dry_run)
    notes = [] if installs else ["There is no wiring to refresh. `holdover install` shows what can be wired."]
    if not dry_run:
        for root in dict.fromkeys(each.holdover_home for _, each in installs):
            notes += decide_on_learning(Home(root), learn, may_ask=not as_json)
            notes += prepare_memory(Home(root), [], import_past=False)
        if any(outcome.changes for outcome in outcomes):
            notes.append("Restart any host that is open, so that it loads the changes.")
    finish(outcomes, notes, not dry_run, as_json)


def uninstall(
    hosts: Hosts = None,
    everywhere: Annotated[bool, typer.Option("--all", help="Every host, and the scheduled job.")] = False,
    program: Annotated[bool, typer.Option("--program", help="With --all: then delete holdover itself.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Take holdover out of your coding agents. Your memory and your own settings stay.

    \b
    holdover uninstall claude-code
    holdover uninstall --all --dry-run
    holdover uninstall --all --program
    """
    from installers import INSTALLERS
    from installers.program import check_removable, environment_of, remove_program

    chosen = _named([*(hosts or []), *(INSTALLERS if everywhere else [])])
    if not chosen:
        raise typer.BadParameter(f"Name a host ({', '.join(INSTALLERS)}) or pass --all.")
    if program and not everywhere:
        raise typer.BadParameter("--program needs --all, or other hosts would call a program that is gone.")
    home = Home.locate()
    context = install_context(home)
    if program:
        check_removable(context)
    installs = [(installer, each) for installer in chosen for each in _places(installer, context, all_of_them=program)]
    outcomes = [_run(*each, installing=False, writing=not dry_run) for each in installs]
    if not as_json:
        worth_a_line = [each for each in outcomes if each.changes or each.skipped or each.host in (hosts or ())]
        show(worth_a_line, "would change" if dry_run else "uninstalled", "not installed", diffs=dry_run)
    notes, failures = [], []
    try:
        notes += _unschedule(context, writing=not dry_run) if everywhere else []
    except HoldoverError as error:
        failures.append(f"The scheduled job was left as it was. {error}")
    for each in map(Home, dict.fromkeys([home.root, *(place.holdover_home for _, place in installs)])):
        notes.append(f"Your memory is kept in {_vault(each)}.")
        if not dry_run:
            client.stop(each)
    if program and (failures or any(outcome.error for outcome in outcomes)):
        failures.append("holdover itself was kept, since something may still call it.")
    elif program:
        notes.append(f"{'Would delete' if dry_run else 'Deleting'} holdover itself, in {environment_of(context)}.")
    finish(outcomes, notes, not dry_run, as_json, *failures)
    if program and not dry_run:
        remove_program(context)  # Last, since nothing can be imported afterwards.


def _places(installer: "Installer", context: "Context", all_of_them: bool) -> "list[Context]":
    """The host's folder that is in force, and perhaps the others that were wired."""
    from installers.wired import wired_contexts

    wired = wired_contexts(installer, context) if all_of_them else []
    return wired if any(each.host_folder == installer.folder(context) for each in wired) else [context, *wired]


def install_context(home: Home) -> "Context":
    from installers.protocol import Context

    return Context(os.environ, Path(os.path.abspath(sys.executable)), home.root)


def _named(names: list[str]) -> "list[Installer]":
    from installers import INSTALLERS

    if unknown := [name for name in names if name not in INSTALLERS]:
        raise HoldoverError(
            f"There is no host called {unknown[0]}. Choose from {', '.join(INSTALLERS)}, "
            "or run `holdover install --print` for an entry that suits any MCP client."
        )
    return [INSTALLERS[name] for name in dict.fromkeys(names)]


def _run(
    installer: "Installer", context: "Context", *, installing: bool, writing: bool, first_time: bool = True
) -> Outcome:
    """A refusal becomes part of the outcome, so that it does not stop the other hosts."""
    from installers.marketplace import PLUGIN, has_plugin, removal_command, remove_plugin
    from installers.status import host_status
    from installers.writer.apply import apply
    from installers.writer.changes import to_install, to_uninstall
    from installers.writer.preview import diff

    outcome = Outcome(installer.NAME, installer.TITLE)
    try:
        # The plugin goes first, since the host then edits files that we edit too.
        if not installing and has_plugin(installer, context):
            if writing:
                remove_plugin(installer, context)
            shown = {} if writing else {"diff": f"Would run: {' '.join(removal_command(installer))}\n"}
            outcome.changes.append({"path": PLUGIN, "action": "remove", **shown})
        changeset = (to_install if installing else to_uninstall)(installer, context)
        outcome.backups = [str(path) for path in apply(changeset)] if writing else []
    except HoldoverError as error:
        outcome.error = str(error)
        return outcome
    outcome.skipped = changeset.skipped
    for change in changeset.changes:
        # A diff quotes the user's lines, which can hold keys, so it is only given when nothing is written.
        shown = {} if writing else {"diff": diff(change)}
        outcome.changes.append({"path": str(change.path), "action": change.action, **shown})
    if installing and writing:
        outcome.next_steps = host_status(installer, context).problems
        outcome.next_steps += installer.next_steps(context) if first_time else []
    return outcome


def _unschedule(context: "Context", *, writing: bool) -> list[str]:
    from installers.schedule import remove_job, scheduler_for, was_scheduled

    if not was_scheduled(context):
        return []
    scheduler = scheduler_for(context)
    job = scheduler.installed(context)
    if writing:
        remove_job(context)
    return [f"The scheduled job {'was' if writing else 'would be'} removed from {scheduler.name}."] if job else []


def _print_snippets(chosen: "list[Installer]", context: "Context", as_json: bool) -> None:
    from installers.common import server_entry
    from installers.writer.preview import snippets

    if not chosen:
        typer.echo(json.dumps({"mcpServers": {"holdover": server_entry(context)}}, indent=2))
        return
    found = [
        {"host": installer.NAME, "path": str(path), "text": text}
        for installer in chosen
        for path, text in snippets(installer.plan(context)).items()
    ]
    if as_json:
        print_json({"snippets": found})
    else:
        typer.echo("\n".join(f"# {snippet['path']}\n{snippet['text']}" for snippet in found), nl=False)


def _choose_vault(home: Home, folder: Path, writing: bool) -> list[str]:
    old, new = _vault(home), Path(os.path.abspath(os.path.expanduser(folder)))
    if not writing:
        return [f"Your memory would be kept in {new}."]
    record_pauses(home, State(home.state))
    save_setting(home, "vault", str(new))
    return [f"What is in {old} was not moved to the new vault."] if old != new and old.exists() else []


def _vault(home: Home) -> Path:
    try:
        return load_settings(home, os.environ).vault_path(home)
    except HoldoverError:  # Broken settings are no reason to fail an uninstall.
        return home.root
