"""What people and agents can ask for. Commands and MCP tools are two faces of these functions.

Each takes the call and arguments that JSON can carry, and returns such data too.
"""

from collections.abc import Callable
from typing import Any

from plugin_core.operations import finding, health, keeping

OPERATIONS: dict[str, Callable[..., dict[str, Any]]] = {
    "recall": finding.recall,
    "read": finding.read,
    "remember": keeping.remember,
    "forget": keeping.forget,
    "settle": health.settle,
    "probe": health.probe,
}
