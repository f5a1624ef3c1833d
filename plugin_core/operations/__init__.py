"""What people and agents can ask for. Commands, MCP tools and the viewer are faces of these functions.

Each takes the call and arguments that JSON can carry, and returns such data too.
"""

from collections.abc import Callable

from plugin_core.operations import (
    asking,
    browsing,
    exploring,
    finding,
    forgetting,
    health,
    keeping,
    reading,
    tending,
    threads,
    watching,
)
from plugin_core.operations.call import Data

OPERATIONS: dict[str, Callable[..., Data]] = {
    "recall": finding.recall,
    "read": reading.read,
    "browse": browsing.browse,
    "sessions": browsing.sessions,
    "explore": exploring.explore,
    "graph": exploring.graph,
    "remember": keeping.remember,
    "revise": keeping.revise,
    "attach": keeping.attach,
    "keep_document": keeping.keep_document,
    "forget": forgetting.forget,
    "name_thread": threads.name_thread,
    "list_threads": threads.list_threads,
    "continue_thread": threads.continue_thread,
    "leave_thread": threads.leave_thread,
    "tend": tending.tend,
    "find": asking.find,
    "ask": asking.ask,
    "distil": asking.distil,
    "why": watching.why,
    "stats": watching.stats,
    "where": health.where,
    "settle": health.settle,
    "probe": health.probe,
}
