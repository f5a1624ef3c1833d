"""The MCP server: the operations as tools for an agent. Descriptions never vary, so prompt caches hold."""

from collections.abc import Callable
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from plugin_core import replies
from plugin_core.errors import HoldoverError

Ask = Callable[..., dict[str, Any]]

_INSTRUCTIONS = (
    "holdover is the user's memory across sessions and coding agents. Tools: recall searches it, read opens an id, "
    "remember saves a note, forget deletes. Search before asking the user to repeat something from earlier work."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_DELETES = ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False)


def build_server(ask: Ask, version: str) -> MCPServer:
    """`ask(operation, **arguments)` carries out an operation, wherever the memory is."""
    server = MCPServer("holdover", instructions=_INSTRUCTIONS, version=version, log_level="ERROR")

    def answer(operation: str, **arguments: Any) -> dict[str, Any]:
        try:
            return ask(operation, **arguments)
        except HoldoverError as error:
            raise ToolError(str(error)) from error  # The SDK hides the text of any other exception from the model.

    @server.tool(annotations=_READS, structured_output=False)
    def recall(query: str, limit: int = 10, project: str | None = None, all_projects: bool = False) -> str:
        """Search notes and past conversations of this project."""
        return replies.hits(answer("recall", query=query, limit=limit, project=project, all_projects=all_projects))

    @server.tool(annotations=_READS, structured_output=False)
    def read(id: str) -> str:
        """Open a note, or a message with its exchange."""
        return replies.item(answer("read", id=id))

    @server.tool(annotations=_ADDS, structured_output=False)
    def remember(
        text: str,
        kind: str = "fact",
        scope: Literal["project", "global"] = "project",
        pin: bool = False,
        supersedes: str | None = None,
    ) -> str:
        """Save one thing that later sessions should know. supersedes: the id that it corrects."""
        saved = answer("remember", text=text, kind=kind, everywhere=scope == "global", pin=pin, supersedes=supersedes)
        return f"Saved as {saved['id']}."

    @server.tool(annotations=_DELETES, structured_output=False)
    def forget(ids: list[str]) -> str:
        """Delete memories for good, when the user asks."""
        return f"Forgot {', '.join(each['id'] for each in answer('forget', ids=ids)['forgotten'])}."

    return server
