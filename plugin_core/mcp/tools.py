"""The MCP server: the operations as nine tools. What it says of them never varies, so prompt caches hold."""

import json
from collections.abc import Callable
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ImageContent, Tool, ToolAnnotations

from plugin_core.calls.arguments import REQUIRED, Argument, Proxy, arguments_of, borrow
from plugin_core.errors import HoldoverError
from plugin_core.forgetting import forget as forgetting
from plugin_core.mcp import replies
from plugin_core.operations import ask as asking
from plugin_core.operations import attachments as attached
from plugin_core.operations import browse as browsing
from plugin_core.operations import links, reviewing, search, status, tend, threads
from plugin_core.operations import notes as noting
from plugin_core.operations import read as reading
from plugin_core.operations import review as reviews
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

    @Proxy
    def ask(operation: str, /, **arguments: Any) -> dict[str, Any]:
        try:
            return ask_memory(operation, **arguments)
        except HoldoverError as error:
            raise ToolError(str(error)) from error  # The SDK hides the text of any other exception from the model.

    def tool(*operations: Callable[..., object], takes: str = "", fetches: bool = False) -> Callable[[Any], Any]:
        """`operations` are all that the tool may call. It gets the arguments that it `takes` from the first."""
        effects = {OPERATIONS[each.__name__].effect for each in operations} - {"reads"}
        destroys = "destroys" in effects if effects else None
        hints = ToolAnnotations(read_only_hint=not effects, destructive_hint=destroys, open_world_hint=fetches)

        def register(function: Callable[..., object]) -> None:
            borrow(function, (arguments_of(operations[0])[name] for name in takes.split()), _for_the_sdk, {})
            server.add_tool(function, annotations=hints, structured_output=False)

        return register

    @tool(search.recall, asking.find, asking.ask, takes="query project since until as_of branch file limit offset")
    def recall(
        kind: str = "", host: str = "", tag: str = "", mode: Literal["deep", "find", "ask"] | None = None, **given: Any
    ) -> str:
        """Search notes and past conversations; gives summaries. project: "*" for all. kind: also command, edit.
        A path or error as query gets its history or cure. find, ask need the user's LLM."""
        given = _with_filters(given, host, kind, tag)
        if mode == "ask":
            del given["limit"], given["offset"]
            return replies.answer(ask(asking.ask, **given))
        found = ask(asking.find, **given) if mode == "find" else ask(search.recall, deep=mode == "deep", **given)
        return replies.hits(found, given["offset"])

    @tool(reading.read, attached.read_attachment, takes="id span limit offset")
    def read(**given: Any) -> str | list[str | ImageContent]:
        """Open a note, an attachment, or a message alone or with its exchange or session."""
        if attachments.is_name(given["id"]):
            found = ask(attached.read_attachment, id=given["id"], offset=given["offset"])
            about, image = replies.attachment(found, given["offset"]), found["base64"]
            return [about, ImageContent(data=image, mime_type=found["media_type"])] if image else about
        return replies.item(ask(reading.read, **given), given["offset"])

    @tool(
        noting.remember,
        reviews.save_review,
        takes="text kind summary title tags project pin supersedes valid_from valid_until quote sources files",
    )
    def remember(
        text: str = "",
        kind: Literal[KINDS] | str = "fact",  # type: ignore[valid-type]
        scope: Literal["project", "global"] = "project",
        folder: str | None = None,
        check: dict[str, Any] | None = None,
        notes: list[dict[str, Any]] | None = None,
        review: dict[str, Any] | None = None,
        **given: Any,
    ) -> str:
        """Save a note. Unasked, save the user's lasting corrections as kind preference; quote: their exact sentence.
        supersedes: id of an outdated note or rule. sources: message ids. pin: show at every start. notes: a batch.
        check, a rule's moment: {before: run|edit|finish, match: regex, path: globs, unless_ran: regex}."""
        if review:
            return replies.reviewed(ask(reviews.save_review, answer=json.dumps(review, ensure_ascii=False)))
        if len(notes or ()) > _MOST_AT_ONCE:
            raise ToolError(f"A batch holds at most {_MOST_AT_ONCE} notes. Send several.")
        shared = given | {"text": text, "kind": kind, "scope": scope, "folder": folder, "check": check}

        def save(own: dict[str, Any]) -> str:
            if unknown := own.keys() - shared.keys():
                raise ToolError(f"A note has no field {min(unknown)}. Use the fields of this tool.")
            note: dict[str, Any] = shared | own
            note |= {"everywhere": note.pop("scope") == "global", "in_folder": note.pop("folder")}
            note |= {"text": note["text"] or "", "check": json.dumps(note["check"]) if note["check"] else None}
            return replies.saved(ask(noting.remember, **note))

        return "\n".join(_attempt(number, save, own) for number, own in enumerate(notes, 1)) if notes else save({})

    @tool(noting.revise, takes="id text append kind summary tags pin valid_until superseded_by link unlink")
    def revise(**given: Any) -> str:
        """Edit or link a note. link: "relation:id" (refines, cites, refuted_by, follows, related…)."""
        return f"Revised {replies.label(ask(noting.revise, **given))}"

    @tool(forgetting.forget, attached.detach, takes="whole_exchange")
    def forget(ids: list[str], **given: Any) -> str:
        """Delete notes, attachments, messages or whole sessions for good, when the user asks."""
        files, items = list(filter(attachments.is_name, ids)), [id for id in ids if not attachments.is_name(id)]
        lines = [f"Deleted {ask(attached.detach, id=name)['id']}." for name in files]
        if items or not files:
            lines.append(replies.forgotten(ask(forgetting.forget, ids=items, **given)))
        return "\n".join(lines)

    @tool(
        browsing.browse,
        browsing.sessions,
        status.stats,
        tend.tend,
        reviewing.learn,
        takes="project since until limit offset",
    )
    def browse(
        view: Literal["recent", "sessions", "stats", "tend", "learn"] = "recent",
        kind: str = "",
        host: str = "",
        tag: str = "",
        **given: Any,
    ) -> str:
        """List memories with counts, sessions, status, or notes that need tending."""
        if view == "learn":
            return replies.material(ask(reviewing.learn, project=given["project"], any_account=host == "*"))
        if view == "stats":
            return replies.data(ask(status.stats))
        if view == "tend":
            return replies.data(ask(tend.tend, project=given["project"], limit=given["limit"]))
        given = _with_filters(given, host, kind, tag)
        if view == "sessions":
            return replies.sessions(ask(browsing.sessions, **given), given["offset"])
        return replies.listing(ask(browsing.browse, **given), given["offset"])

    @tool(links.explore, takes="id depth relation limit offset")
    def explore(**given: Any) -> str:
        """Walk a note's links, and list similar notes."""
        return replies.graph(ask(links.explore, **given), given["offset"])

    @tool(threads.name_thread, threads.list_threads, threads.continue_thread, threads.leave_thread)
    def thread(
        action: Literal["name", "list", "continue", "leave"], name: str = "", state: str = "", offset: int = 0
    ) -> str:
        """Name this session as a thread (state: what is done and next), or continue one from any agent."""
        if action == "name":
            return f"This session is in the thread {replies.label(ask(threads.name_thread, name=name, state=state))}"
        if action == "continue":
            return ask(threads.continue_thread, name=name)["state"]
        if action == "leave":
            return "Left the thread." if ask(threads.leave_thread)["left"] else "No thread was being continued."
        return replies.threads(ask(threads.list_threads, offset=offset), offset)

    @tool(browsing.browse, reading.read, noting.keep_document, forgetting.forget, fetches=True)
    def document(action: Literal["ingest", "list", "refresh", "delete"], target: str = "", offset: int = 0) -> str:
        """Ingest a project file, URL or llms.txt; refresh or delete by id."""
        if action == "list":
            return replies.listing(ask(browsing.browse, kinds=["document"], offset=offset), offset)
        if action == "delete":
            if (found := ask(reading.read, id=target))["kind"] != "document":
                raise ToolError(f"{found['id']} is not a document. Use forget.")
            return replies.forgotten(ask(forgetting.forget, ids=[found["id"]]))
        if reach is None:
            raise ToolError("This server fetches nothing. The user can run: holdover ingest TARGET")
        try:
            work = (
                documents.ingest(ask_memory, target or "", reach())
                if action == "ingest"
                else documents.refresh(ask_memory, target, reach())
            )
            return replies.data({"documents": list(work)})
        except (HoldoverError, OSError) as error:
            raise ToolError(str(error)) from error

    return server


def _for_the_sdk(argument: Argument) -> tuple[Any, Any]:
    """Some models send null for each argument that they leave out."""
    if argument.default is REQUIRED:
        return argument.type, REQUIRED
    return argument.type | None, None if argument.default == () else argument.default


def _with_filters(given: dict[str, Any], host: str, kind: str, tag: str) -> dict[str, Any]:
    """A tool takes one of each, which costs fewer tokens than a list."""
    lists = {name: [value] for name, value in (("hosts", host), ("kinds", kind), ("tags", tag)) if value}
    return given | lists | ({"project": None, "all_projects": True} if given["project"] == "*" else {})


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
