"""blame."""

from typing import Annotated, Any

import typer

from holdover.cli import access
from holdover.cli.access import Limit, Offset, ProjectName
from holdover.cli.output import Json, emit, say, show_item, show_rest
from plugin_core.util.text import counted


def blame(
    path: Annotated[str, typer.Argument(help="A file, or the end of its path.")],
    limit: Limit = 10,
    offset: Offset = 0,
    project: ProjectName = None,
    as_json: Json = False,
) -> None:
    """Show the instructions and decisions about a file, and the sessions that changed it and why.

    \b
    holdover blame src/generated/client.ts
    """

    def show_blame(result: dict[str, Any]) -> None:
        if result["rulings"]:
            say("Instructions and decisions:\n", "bold")
        for ruling in result["rulings"]:
            show_item(ruling, ruling["match"])
        if result["changes"]:
            say(f"Changed in {counted(result['total_count'], 'session')}:\n", "bold")
        for change in result["changes"]:
            parts = {"File": change["text"], "Asked": change["match"], "Outcome": change["outcome"]}
            shown = {name: text for name, text in parts.items() if text not in ("", result["file"])}
            show_item(change, "\n".join(f"{name}: {text}" for name, text in shown.items()))
        if not (result["rulings"] or result["total_count"]):
            say(f"Memory has nothing on {result['file']}. To search by its name, use `holdover recall`.")
        show_rest(result, offset + limit)

    emit(access.ask("blame", file=path, limit=limit, offset=offset, project=project), as_json, show_blame)
