"""A command that reports success may have failed all the same."""

from dataclasses import replace

from plugin_core.events import Entry
from plugin_core.language.commands import hides_failure
from plugin_core.language.failures import shows_failure


def failed_unseen(command: str, output: str) -> bool:
    """As in `make | tail`, which exits as `tail` did, so that only the output tells."""
    return shows_failure(output) and hides_failure(command)


def with_hidden_failure(ran: Entry, output: str) -> list[Entry]:
    """The entries for a command that exited with 0. The real code of a hidden failure is lost, so it is given 1.

    An earlier release's copy of it has the same `message_id`, which keeps it from being stored twice.
    """
    if ran.exit_code != 0 or not failed_unseen(ran.text, output):
        return [ran]
    error = replace(ran, role="error", text=output, message_id=f"{ran.message_id}/error", exit_code=None)
    return [replace(ran, exit_code=1), error]
