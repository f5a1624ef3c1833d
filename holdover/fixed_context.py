"""What holdover puts in every session's context whether or not it has anything to say."""

import asyncio
import json
from functools import cache

from hosts.shared.skills import SKILLS

_CHARACTERS_PER_TOKEN = 4


@cache
def fixed_texts() -> dict[str, str]:
    """As a host that loads everything at once sends them. Some send a tool's schema only when it is wanted."""
    from plugin_core.mcp.tools import INSTRUCTIONS, build_server  # The SDK takes a second to import.

    tools = asyncio.run(build_server(lambda *_, **__: {}, version="").list_tools())
    listed = [{"name": tool.name, "description": tool.description, "input_schema": tool.input_schema} for tool in tools]
    return {
        "tools": json.dumps(listed, separators=(",", ":"), ensure_ascii=False),
        "skills": "\n".join(f"{skill.name}: {skill.description}" for skill in SKILLS),
        "instructions": INSTRUCTIONS,
    }


def estimated_fixed_tokens() -> dict[str, int]:
    return {name: len(text) // _CHARACTERS_PER_TOKEN for name, text in fixed_texts().items()}
