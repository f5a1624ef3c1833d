# holdover:shim
"""holdover's plugin for Hermes. `holdover install hermes` copies this folder, and writes holdover.json into it.

It runs in Hermes' interpreter, so it uses the standard library alone, and only passes events on.
Hermes looks for the words `register_memory_provider` near the top of this file.
"""

from typing import Any

from .general_hooks import register_general_hooks
from .provider import HoldoverProvider


def register(ctx: Any) -> None:
    """Hermes has two loaders. Each imports its own copy of this folder, and passes a different `ctx`."""
    if hasattr(ctx, "register_memory_provider"):
        ctx.register_memory_provider(HoldoverProvider())
    if hasattr(ctx, "register_hook"):
        register_general_hooks(ctx)
