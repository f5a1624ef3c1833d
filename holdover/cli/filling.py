"""sweep, import, export, reindex and rescan. Those that add return when everything is searchable."""

import os
import shutil
import sqlite3
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover import sweep as sweeping
from holdover.cli.access import ProjectName
from holdover.cli.output import Json, emit, print_json, progress_bars, say, warn
from holdover.remote.outbox import open_store
from holdover.worker import client
from hosts import HOSTS
from plugin_core import archive, importing, rescanning
from plugin_core.errors import HoldoverError
from plugin_core.files import replace_file
from plugin_core.home import Home
from plugin_core.projects import project_given
from plugin_core.settings import load_settings
from plugin_core.store import Store
from plugin_core.text import counted


def sweep(as_json: Json = False) -> None:
    """Read what is new in every host's past sessions and own memory files. It changes none of them.

    \b
    holdover sweep
    """
    home = Home.locate()
    settings = load_settings(home, os.environ)
    store = open_store(home, settings)
    with progress_bars() as bars:
        swept = sweeping.sweep(
            store, settings, os.environ, list(HOSTS), lambda all: bars.track(all, description="Reading")
        )
    await_index(home)
    for problem in swept.problems:
        warn(problem)
    if as_json:
        print_json({name: value if isinstance(value, list) else dict(value) for name, value in vars(swept).items()})
        return
    for host in HOSTS:
        if swept.sessions[host] or swept.notes[host]:
            new = f"{counted(swept.messages[host], 'new message')} and {counted(swept.notes[host], 'new note')}"
            say(f"{host}: {new} from {counted(swept.sessions[host], 'session')}")
    if not swept.sessions and not +swept.notes:
        say("No host has any sessions here yet.")


def import_(
    file: Annotated[Path, typer.Argument(help='JSON Lines of "session", "role", "text"; "id", "speaker", "time".')],
    project: ProjectName = None,
    as_json: Json = False,
) -> None:
    """Add conversations from a file, or all that `export` wrote. Importing it again adds nothing.

    \b
    holdover import chats.jsonl --project acme/shop
    """
    home = Home.locate()
    settings = load_settings(home, os.environ)
    total, added = importing.check_file(file), 0
    store = open_store(home, settings)
    name = project_given(project, os.getcwd(), store.catalog.projects(), settings).name
    client.start(home)  # It loads while we write.
    with progress_bars() as bars:
        task = bars.add_task("Importing", total=total)
        for read, new in importing.import_file(store, file, name):
            bars.advance(task, read)
            added += new
    await_index(home)
    if as_json:
        print_json({"project": name, "messages": total, "added": added})
    else:
        say(f"Added {counted(added, 'item')} of {total:,}.")


def export(
    file: Annotated[Path | None, typer.Argument(help="Default: standard output.")] = None, as_json: Json = False
) -> None:
    """Write every note, message and attachment to one file that `import` reads.

    \b
    holdover export backup.jsonl
    """
    home = Home.locate()
    left_out: list[str] = []
    lines = map(archive.to_line, archive.export_rows(Store(home, load_settings(home, os.environ)), left_out.append))
    if file is None or str(file) == "-":
        sys.stdout.buffer.writelines(lines)
    else:
        replace_file(file, lines)
        emit({"file": str(file)}, as_json, lambda _: say(f"Wrote {file}."))
    if left_out:
        raise HoldoverError("\n".join(["The export holds everything except:", *left_out]))


def reindex(
    rebuild_vault: Annotated[
        bool, typer.Option("--rebuild-vault", help="The vault is lost for good: first write it again from the index.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Throw the index away and build it again from the vault.

    \b
    holdover reindex
    """
    home = Home.locate()
    settings = load_settings(home, os.environ)
    client.stop(home)
    with suppress(sqlite3.Error):  # A damaged catalog is a reason to reindex.
        _rescue_from_index(Store(home, settings), rebuild_vault)
    # Renamed first: a hook may start a worker at any moment, and it must find all of the old index or none.
    doomed = home.root / f"index.old-{os.getpid()}"
    if home.index.exists():
        home.index.rename(doomed)
    for folder in home.root.glob("index.old-*"):
        shutil.rmtree(folder, ignore_errors=True)
    status = await_index(home)
    if as_json:
        print_json({"chunks": status["chunks"]})
    else:
        said = f"Indexed {counted(status['chunks'], 'chunk')}."
        say("The server keeps the index, and only its owner can rebuild it." if settings.server else said)


def rescan(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would change, and write nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Take the secrets that today's rules are sure of out of all that is stored, your own notes too. It is final.

    \b
    holdover rescan --dry-run
    """
    home = Home.locate()
    done = rescanning.rescan(Store(home, load_settings(home, os.environ)), dry_run)
    if as_json:
        print_json(asdict(done))
    else:
        for change in done.changes:
            say(f"{change.file}{f':{change.line}' if change.line else ''}: {change.kind}")
        changed = f"{counted(done.messages, 'message')}, {counted(done.notes, 'note')}"
        say(f"{'Would redact' if dry_run else 'Redacted'} {changed} and {counted(done.attachments, 'attachment')}.")
    if not dry_run:
        await_index(home)
    if done.problems:
        raise HoldoverError("\n".join(done.problems))


def await_index(home: Home) -> dict[str, Any]:
    with progress_bars() as bars:
        task = bars.add_task("Indexing", total=None)
        status = client.ask(home, "settle", refresh=True)
        most, ours = 0, status.get("newest")
        while not status["settled"]:
            most = max(most, status["waiting"])
            bars.update(task, total=most or None, completed=most - status["waiting"])
            status = client.ask(home, "settle", seconds=0.5, through=ours)
    if status["index_problem"]:
        raise HoldoverError(f"Everything is stored, but indexing is held up: {status['index_problem']}")
    if status["model_problem"]:
        warn(f"Search is by keyword only. {status['model_problem']}")
    return status


def _rescue_from_index(store: Store, rebuild_vault: bool) -> None:
    """The index may hold the only copy of what the vault has lost."""
    if rebuild_vault:
        store.rebuild_vault()
    store.vault.check_present()
    if store.mirror.is_complete:
        store.refresh()
    if store.mirror.has_unrestored_losses():
        raise HoldoverError("Only the index has some of the history, so it was kept. `holdover doctor` says why.")
    store.catalog.db.close()
