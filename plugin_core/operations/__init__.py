"""What people and agents can ask for. Commands, MCP tools and the viewer are faces of these functions.

Each takes the call and arguments that JSON can carry, and returns such data too.
"""

from collections.abc import Callable

from plugin_core.operations import ask, browse, forget, links, notes, read, search, status, tend, threads
from plugin_core.operations.call import Data

OPERATIONS: dict[str, Callable[..., Data]] = {
    "recall": search.recall,
    "read": read.read,
    "browse": browse.browse,
    "sessions": browse.sessions,
    "explore": links.explore,
    "graph": links.graph,
    "remember": notes.remember,
    "revise": notes.revise,
    "attach": notes.attach,
    "keep_document": notes.keep_document,
    "forget": forget.forget,
    "name_thread": threads.name_thread,
    "list_threads": threads.list_threads,
    "continue_thread": threads.continue_thread,
    "leave_thread": threads.leave_thread,
    "tend": tend.tend,
    "find": ask.find,
    "ask": ask.ask,
    "distil": ask.distil,
    "why": status.why,
    "stats": status.stats,
    "where": status.where,
    "settle": status.settle,
    "probe": status.probe,
}
