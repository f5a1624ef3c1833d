"""ingest, refresh and skill."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from holdover.cli.access import Id, ProjectName, ask
from holdover.cli.output import Json, emit, print_json, say, warn
from plugin_core.errors import HoldoverError
from plugin_core.files import replace_file

skill = typer.Typer(name="skill", no_args_is_help=True, help="Turn a SKILL.md into a procedure note, or back.")


def ingest(
    location: Annotated[str, typer.Argument(help="A text, Markdown or HTML file, a URL, or the URL of an llms.txt.")],
    project: ProjectName = None,
    as_json: Json = False,
) -> None:
    """Make a document searchable. `list --kind document` lists them, and `forget` deletes one.

    \b
    holdover ingest docs/architecture.md
    holdover ingest https://example.com/llms.txt
    """
    from plugin_core.documents import ingesting

    _report(
        ingesting.ingest(ask, location, ingesting.Reach(Path.cwd(), confined=False, private=True), project), as_json
    )


def refresh(
    id: Annotated[str | None, typer.Argument(help="One document. Default: all of this project's.")] = None,
    as_json: Json = False,
) -> None:
    """Read documents again from where they came.

    \b
    holdover refresh
    """
    from plugin_core.documents import ingesting

    _report(ingesting.refresh(ask, id, ingesting.Reach(Path.cwd(), confined=False, private=True)), as_json)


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
    from plugin_core.procedures import read_skill

    emit(
        ask("remember", everywhere=everywhere, **read_skill(path)), as_json, lambda note: say(f"Saved as {note['id']}.")
    )


@skill.command("export")
def export_skill(
    id: Id,
    folder: Annotated[Path, typer.Argument(help="The skill gets a folder of its own in here.")],
    as_json: Json = False,
) -> None:
    """Write a procedure as FOLDER/NAME/SKILL.md.

    \b
    holdover skill export "Cutting a release" .claude/skills
    """
    from plugin_core.procedures import FILE_NAME, as_skill

    name, text = as_skill(ask("read", id=id))
    path = folder / name / FILE_NAME
    if path.exists() and path.read_bytes() != text.encode():
        raise HoldoverError(f"{path} exists already, with other content. Move it away first.")
    replace_file(path, text.encode())
    emit({"file": str(path)}, as_json, lambda _: say(f"Wrote {path}."))


def _report(results: Iterator[dict[str, Any]], as_json: bool) -> None:
    documents = []
    for each in results:
        documents.append(each)
        if "error" in each:
            warn(each["error"])
        elif not as_json:
            say(f"{each['id']}  {each['outcome']}  {each['title']}")
    if as_json:
        print_json({"documents": documents})
    elif not documents:
        say("This project has no documents.")
    if documents and all("error" in each for each in documents):
        raise typer.Exit(1)
