"""One module per host that plans edits, and one writer that makes them."""

from installers import (
    antigravity,
    claude_code,
    claude_desktop,
    codex,
    cursor,
    gemini,
    hermes,
    opencode,
    vscode,
    windsurf,
)
from installers.protocol import Installer

INSTALLERS: dict[str, Installer] = {
    claude_code.NAME: claude_code,
    codex.NAME: codex,
    cursor.NAME: cursor,
    hermes.NAME: hermes,
    opencode.NAME: opencode,
    gemini.NAME: gemini,
    antigravity.NAME: antigravity,
    vscode.NAME: vscode,
    claude_desktop.NAME: claude_desktop,
    windsurf.NAME: windsurf,
}
