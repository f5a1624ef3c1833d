"""Rules of the source tree that import-linter and ruff cannot check."""

import ast
import asyncio
import re

from installers.protocol import PRE_APPROVED_TOOLS
from plugin_core.mcp.tools import build_server
from tests.support.environment import CHECKOUT

SQL = re.compile(r"\b(?:SELECT .* FROM|INSERT |REPLACE INTO|DELETE FROM|UPDATE \w+ SET|ORDER BY|json_extract)|\w = \?")


def test_all_sql_is_in_the_store_or_with_the_rules():
    """Adapters read their hosts' own databases, and redaction's rules have SQL in their samples."""
    paths = [*CHECKOUT.glob("plugin_core/**/*.py"), *CHECKOUT.glob("holdover/**/*.py")]
    nodes = ((path, node) for path in paths for node in ast.walk(ast.parse(path.read_bytes())))
    with_sql = {
        path.parent.name for path, node in nodes if isinstance(node, ast.Constant) and SQL.search(str(node.value))
    }
    assert with_sql - {"redaction"} == {"store", "rules"}


def test_the_pre_approved_tools_are_those_whose_operations_destroy_nothing():
    tools = asyncio.run(build_server(dict, version="").list_tools())
    assert {tool.name for tool in tools if not tool.annotations.destructive_hint} == set(PRE_APPROVED_TOOLS)
