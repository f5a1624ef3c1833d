"""What an agent may not do during a pause, by its tools or its shell. A person's own commands still work."""

from plugin_core.calls.call import Call, Data
from plugin_core.errors import HoldoverError
from plugin_core.operations.registry import OPERATIONS
from plugin_core.store.withholding import Withholding

_ONLY_TAKE_AWAY = ("forget", "detach", "mute", "leave_thread")


def check_not_paused(call: Call, operation: str, arguments: Data) -> None:
    """With a server, even a search would send what was said."""
    if not call.host or operation in _ONLY_TAKE_AWAY:
        return
    stores = OPERATIONS[operation].effect != "reads"
    if not (stores or call.settings.server):
        return
    projects = [call.project(), *([call.project(arguments["project"])] if stores and arguments.get("project") else [])]
    is_off = not all(call.settings.captures(project.config_tables) for project in projects)
    session = call.session()
    if is_off or (session and Withholding(call.store.state, session.host, session.session).is_answering_paused_prompt):
        outcome = "saved" if stores else "sent to the server"
        raise HoldoverError(f"The user has paused holdover, so nothing was {outcome}. Do not try another way.")
