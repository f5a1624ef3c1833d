"""The MCP server: the operations as nine tools. What it says of them never varies, so prompt caches hold."""

import json
from collections.abc import Callable
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ImageContent, Tool, ToolAnnotations

from plugin_core.errors import HoldoverError
from plugin_core.mcp import replies
from plugin_core.operations.registry import OPERATIONS
from plugin_core.records import KINDS
from plugin_core.transfer import documents
from plugin_core.transfer.documents import Ask, Reach
from plugin_core.util.text import one_line
from plugin_core.vault import attachments

# Some hosts show only this until a tool is used, and some never show it, so `remember` repeats when to call it.
INSTRUCTIONS = (
    "holdover is the user's memory across sessions and coding agents. Search it with recall before asking about "
    "earlier work. When the user corrects you or says how they want things done beyond this task, save it "
    "with remember(kind=preference, quote). When a note proves outdated, remember the truth with supersedes. "
    "Other tools: read, revise, forget, browse, explore, thread, document."
)
_MOST_AT_ONCE = 100


class _TerseServer(MCPServer):
    """Every request carries the schemas, so they go without generated titles, null branches and empty defaults."""

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        return [
            tool.model_copy(
                update={"input_schema": _terse(tool.input_schema), "description": one_line(tool.description or "")}
            )
            for tool in tools
        ]


def build_server(ask_memory: Ask, version: str, reach: Callable[[], Reach] | None = None) -> MCPServer:
    """`ask_memory(operation, **arguments)` carries out an operation. With no `reach`, no document can be fetched."""
    server = _TerseServer("holdover", instructions=INSTRUCTIONS, version=version, log_level="ERROR")

    def ask(operation: str, **arguments: Any) -> dict[str, Any]:
        try:
            return ask_memory(operation, **{name: value for name, value in arguments.items() if value is not None})
        except HoldoverError as error:
            raise ToolError(str(error)) from error  # The SDK hides the text of any other exception from the model.

    def tool(operations: str, fetches: bool = False) -> Callable[[Any], Any]:
        """`operations` are all that the tool may call."""
        effects = {OPERATIONS[name].effect for name in operations.split()} - {"reads"}
        destroys = "destroys" in effects if effects else None
        hints = ToolAnnotations(read_only_hint=not effects, destructive_hint=destroys, open_world_hint=fetches)
        return server.tool(annotations=hints, structured_output=False)

    def filters(project: str | None, host: str | None, kind: str | None, tag: str | None) -> dict[str, Any]:
        lists = {"hosts": host, "kinds": kind, "tags": tag}
        scope = {"all_projects": True} if project == "*" else {"project": project}
        return scope | {name: [value] for name, value in lists.items() if value}

    @tool("recall find ask")
    def recall(
        query: str,
        project: str | None = None,
        kind: str | None = None,
        host: str | None = None,
        tag: str | None = None,
        since: str | None = None,
        until: str | None = None,
        as_of: str | None = None,
        branch: str | None = None,
        file: str | None = None,
        mode: Literal["deep", "find", "ask"] | None = None,
        limit: int = 20,
        offset: int | None = None,
    ) -> str:
        """Search notes and past conversations; gives summaries. project: "*" for all. kind: also command, edit.
        A path or error as query gets its history or cure. find, ask need the user's LLM."""
        chosen = filters(project, host, kind, tag) | {"query": query, "since": since, "until": until, "as_of": as_of}
        chosen |= {"branch": branch, "file": file}
        if mode == "ask":
            return replies.answer(ask("ask", **chosen))
        found = ask("find" if mode == "find" else "recall", limit=limit, offset=offset, deep=mode == "deep", **chosen)
        return replies.listing(found, "hits", offset)

    @tool("read read_attachment")
    def read(
        id: str,
        span: Literal["message", "exchange", "session"] = "exchange",
        limit: int = 20,
        offset: int | None = None,
    ) -> str | list[str | ImageContent]:
        """Open a note, an attachment, or a message alone or with its exchange or session."""
        if attachments.is_name(id):
            found = ask("read_attachment", id=id, offset=offset)
            about, image = replies.attachment(found, offset), found["base64"]
            return [about, ImageContent(data=image, mime_type=found["media_type"])] if image else about
        return replies.item(ask("read", id=id, span=span, limit=limit, offset=offset), offset)

    @tool("remember save_review")
    def remember(
        text: str | None = None,
        kind: Literal[KINDS] | str = "fact",  # type: ignore[valid-type]
        summary: str | None = None,
        title: str | None = None,
        tags: list[str] | None = None,
        scope: Literal["project", "global"] = "project",
        project: str | None = None,
        pin: bool = False,
        supersedes: str | None = None,
        valid_from: str | None = None,
        valid_until: str | None = None,
        folder: str | None = None,
        notes: list[dict[str, Any]] | None = None,
        quote: str | None = None,
        sources: list[str] | None = None,
        files: list[str] | None = None,
        check: dict[str, Any] | None = None,
        review: dict[str, Any] | None = None,
    ) -> str:
        """Save a note. Unasked, save the user's lasting corrections as kind preference; quote: their exact sentence.
        supersedes: id of an outdated note or rule. sources: message ids. pin: show at every start. notes: a batch.
        check, a rule's moment: {before: run|edit|finish, match: regex, path: globs, unless_ran: regex}."""
        if review:
            return replies.reviewed(ask("save_review", answer=json.dumps(review, ensure_ascii=False)))
        shared = {"text": text, "kind": kind, "summary": summary, "title": title, "tags": tags, "scope": scope}
        shared |= {"project": project, "supersedes": supersedes, "valid_from": valid_from, "valid_until": valid_until}
        shared |= {"folder": folder, "quote": quote, "sources": sources, "files": files, "check": check}
        if len(notes or ()) > _MOST_AT_ONCE:
            raise ToolError(f"A batch holds at most {_MOST_AT_ONCE} notes. Send several.")

        def save(own: dict[str, Any]) -> str:
            if unknown := own.keys() - {*shared, "pin"}:
                raise ToolError(f"A note has no field {min(unknown)}. Use the fields of this tool.")
            note: dict[str, Any] = shared | {"pin": pin} | own
            where = {"everywhere": note.pop("scope") == "global", "in_folder": note.pop("folder")}
            note |= {"text": note["text"] or "", "check": json.dumps(note["check"]) if note["check"] else None}
            result = ask("remember", **where, **note)
            return " ".join(filter(None, (replies.saved(result), result.get("check_refused"))))

        return "\n".join(_attempt(number, save, own) for number, own in enumerate(notes, 1)) if notes else save({})

    @tool("revise")
    def revise(
        id: str,
        text: str | None = None,
        append: str | None = None,
        kind: str | None = None,
        summary: str | None = None,
        tags: list[str] | None = None,
        pin: bool | None = None,
        valid_until: str | None = None,
        superseded_by: str | None = None,
        link: list[str] | None = None,
        unlink: list[str] | None = None,
    ) -> str:
        """Edit or link a note. link: "relation:id" (refines, cites, refuted_by, follows, related…)."""
        fields = {"text": text, "append": append, "kind": kind, "summary": summary, "tags": tags, "pin": pin}
        revised = ask(
            "revise", id=id, valid_until=valid_until, superseded_by=superseded_by, link=link, unlink=unlink, **fields
        )
        return f"Revised {replies.label(revised)}"

    @tool("forget detach")
    def forget(ids: list[str], whole_exchange: bool = False) -> str:
        """Delete notes, attachments, messages or whole sessions for good, when the user asks."""
        files, items = list(filter(attachments.is_name, ids)), [id for id in ids if not attachments.is_name(id)]
        lines = [f"Deleted {ask('detach', id=name)['id']}." for name in files]
        if items or not files:
            lines.append(replies.forgotten(ask("forget", ids=items, whole_exchange=whole_exchange)))
        return "\n".join(lines)

    @tool("browse sessions stats tend learn")
    def browse(
        view: Literal["recent", "sessions", "stats", "tend", "learn"] = "recent",
        project: str | None = None,
        kind: str | None = None,
        host: str | None = None,
        tag: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int = 20,
        offset: int | None = None,
    ) -> str:
        """List memories with counts, sessions, status, or notes that need tending."""
        if view == "learn":
            return replies.material(ask("learn", project=project, any_account=host == "*"))
        if view in ("stats", "tend"):
            return replies.data(ask("stats") if view == "stats" else ask("tend", project=project, limit=limit))
        chosen = filters(project, host, kind, tag) | {"since": since, "until": until, "limit": limit, "offset": offset}
        if view == "sessions":
            return replies.sessions(ask("sessions", **chosen), offset)
        return replies.listing(ask("browse", **chosen), "items", offset)

    @tool("explore")
    def explore(
        id: str, depth: int = 1, relation: str | None = None, limit: int = 20, offset: int | None = None
    ) -> str:
        """Walk a note's links, and list similar notes."""
        return replies.graph(ask("explore", id=id, depth=depth, relation=relation, limit=limit, offset=offset), offset)

    @tool("name_thread list_threads continue_thread leave_thread")
    def thread(
        action: Literal["name", "list", "continue", "leave"],
        name: str = "",
        state: str | None = None,
        offset: int | None = None,
    ) -> str:
        """Name this session as a thread (state: what is done and next), or continue one from any agent."""
        if action == "name":
            return f"This session is in the thread {replies.label(ask('name_thread', name=name, state=state))}"
        if action == "continue":
            return str(ask("continue_thread", name=name)["state"])
        if action == "leave":
            return "Left the thread." if ask("leave_thread")["left"] else "No thread was being continued."
        return replies.listing(ask("list_threads", offset=offset), "threads", offset)

    @tool("browse read keep_document forget", fetches=True)
    def document(
        action: Literal["ingest", "list", "refresh", "delete"], target: str = "", offset: int | None = None
    ) -> str:
        """Ingest a project file, URL or llms.txt; refresh or delete by id."""
        if action == "list":
            return replies.listing(ask("browse", kinds=["document"], offset=offset), "items", offset)
        if action == "delete":
            if (found := ask("read", id=target))["kind"] != "document":
                raise ToolError(f"{found['id']} is not a document. Use forget.")
            return replies.forgotten(ask("forget", ids=[found["id"]]))
        if reach is None:
            raise ToolError("This server fetches nothing. The user can run: holdover ingest TARGET")
        try:
            work = (
                documents.ingest(ask_memory, target, reach())
                if action == "ingest"
                else documents.refresh(ask_memory, target, reach())
            )
            return replies.data({"documents": list(work)})
        except (HoldoverError, OSError) as error:
            raise ToolError(str(error)) from error

    return server


def _attempt(number: int, save: Callable[[dict[str, Any]], str], note: dict[str, Any]) -> str:
    """One bad note of a batch does not stop the others."""
    try:
        return f"{number}. {save(note)}"
    except ToolError as error:
        return f"{number}. Not saved: {error}"


def _terse(schema: dict[str, Any]) -> dict[str, Any]:
    if branches := schema.get("anyOf"):
        schema = {**schema, **branches[0]}
    kept = {name: value for name, value in schema.items() if name not in ("title", "anyOf", "additionalProperties")}
    if not kept.get("default"):
        kept.pop("default", None)
    if "properties" in kept:
        kept["properties"] = {name: _terse(each) for name, each in kept["properties"].items()}
    return kept | ({"items": _terse(kept["items"])} if "items" in kept else {})
