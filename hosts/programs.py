"""How to open each host in a terminal."""

PROGRAMS: dict[str, tuple[str, ...]] = {
    "claude-code": ("claude",),
    "codex": ("codex",),
    "opencode": ("opencode",),
    "hermes": ("hermes", "chat"),
    "cursor": ("cursor-agent",),
    "gemini": ("gemini",),
}
