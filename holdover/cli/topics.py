"""`holdover --help` lists the commands under topics, each with its whole first sentence."""

from collections import defaultdict
from typing import Any

from typer.core import TyperGroup

from plugin_core.util.text import one_line


class ByTopic(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = defaultdict(list)
        width = max(map(len, self.commands))
        for name, command in self.commands.items():
            sentence = one_line((command.help or "").partition("\n\n")[0]).partition(". ")[0].removesuffix(".")
            rows[getattr(command, "rich_help_panel", None) or "Commands"].append((name.ljust(width), sentence))
        for topic, commands in rows.items():
            with formatter.section(topic):
                formatter.write_dl(commands)
