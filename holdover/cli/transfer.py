"""sweep, import, export, ingest and skill. Those that add return when everything is searchable."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdover import sweep as sweeping
from holdover.backend import open_capture
from holdover.cli.access import ask, await_index, options_of, wake_index
from holdover.cli.bring import mention_local_notes
from holdover.cli.output import Json, emit, print_json, progress_bars, say, warn
from holdover.worker import client
from hosts.registry import HOSTS
from plugin_core.calls.arguments import Id, ProjectName
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.operations import (
    notes,
    read,
)
from plugin_core.projects import project_given
from plugin_core.settings import load_settings
from plugin_core.store.store import Store
from plugin_core.transfer import archive, conversations
from plugin_core.util.files import replace_file
from plugin_core.util.text import counted

if TYPE_CHECKING:
    from plugin_core.transfer.documents import Fetched

skill = typer.Typer(name="skill", no_args_is_help=True, help="Turn a SKILL.md into a procedure note, or back.")


def sweep(as_json: Json = False) -> None:
    """Read what is new in every host's past sessions and own memory files. It changes none of them.

    \b
    holdover sweep
    """
    home = Home.locate()
    settings = load_settings(home, os.environ)
    store = Store(home, settings)
    with progress_bars() as bars:
        track = partial(bars.track, description="Reading")
        swept = sweeping.sweep(store, settings, os.environ, list(HOSTS), track, partial(wake_index, home, settings))
    await_index(home)
    mention_local_notes(home, may_ask=not as_json)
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


@options_of()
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
    total, added = conversations.check_file(file), 0
    store = Store(home, settings)
    name = project_given(project, os.getcwd(), store.catalog.projects(), settings).name
    client.start(home)  # It loads while we write.
    with progress_bars() as bars:
        task = bars.add_task("Importing", total=total)
        for count, new in conversations.import_file(open_capture(store, settings), file, name):
            bars.advance(task, count)
            added += new
    await_index(home)
    mention_local_notes(home, may_ask=not as_json)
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


@options_of()
def ingest(
    location: Annotated[
        str | None, typer.Argument(help="A text, Markdown or HTML file, a URL, or the URL of an llms.txt.")
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Read this project's documents again, or the one whose id is given.")
    ] = False,
    project: ProjectName = None,
    as_json: Json = False,
) -> None:
    """Make a document searchable. `list --kind document` lists them, and `forget` deletes one.

    \b
    holdover ingest docs/architecture.md
    holdover ingest https://example.com/llms.txt
    holdover ingest --refresh
    """
    from plugin_core.transfer import documents

    reach = documents.Reach(Path.cwd(), confined=False, private=True)
    if refresh:
        _report(documents.refresh(ask.by_name, location, reach, project), as_json)
    elif location:
        _report(documents.ingest(ask.by_name, location, reach, project), as_json)
    else:
        raise typer.BadParameter("Name a file or a URL, or give --refresh.")


@skill.command("import")
def import_skill(
    path: Annotated[Path, typer.Argument(help="A SKILL.md, or its folder.")],
    everywhere: Annotated[bool, typer.Option("--global", help="It holds in every project.")] = False,
    as_json: Json = False,
) -> None:
    """Save a skill as a procedure.

    \b
    holdover skill import .claude/skills/release
    """
    from plugin_core.transfer.skills import read_skill

    emit(
        ask(notes.remember, everywhere=everywhere, **read_skill(path)),
        as_json,
        lambda note: say(f"Saved as {note['id']}."),
    )


@skill.command("export")
@options_of()
def export_skill(
    id: Id,
    folder: Annotated[Path, typer.Argument(help="The skill gets a folder of its own in here.")],
    as_json: Json = False,
) -> None:
    """Write a procedure as FOLDER/NAME/SKILL.md.

    \b
    holdover skill export "Cutting a release" .claude/skills
    """
    from plugin_core.transfer.skills import FILE_NAME, as_skill

    name, text = as_skill(ask(read.read, id=id))
    path = folder / name / FILE_NAME
    if path.exists() and path.read_bytes() != text.encode():
        raise HoldoverError(f"{path} exists already, with other content. Move it away first.")
    replace_file(path, text.encode())
    emit({"file": str(path)}, as_json, lambda _: say(f"Wrote {path}."))


def _report(results: Iterator["Fetched"], as_json: bool) -> None:
    documents = []
    for result in results:
        documents.append(result)
        if "error" in result:
            warn(result["error"])
        elif not as_json:
            say(f"{result['id']}  {result['outcome']}  {result['title']}")
    if as_json:
        print_json({"documents": documents})
    elif not documents:
        say("This project has no documents.")
    if documents and all("error" in document for document in documents):
        raise typer.Exit(1)
