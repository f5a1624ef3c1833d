"""One module per host that plans edits, and one writer that makes them."""

from installers import claude_code, codex, cursor, hermes, opencode
from installers.protocol import Installer

INSTALLERS: dict[str, Installer] = {
    claude_code.NAME: claude_code,
    codex.NAME: codex,
    cursor.NAME: cursor,
    hermes.NAME: hermes,
    opencode.NAME: opencode,
}
