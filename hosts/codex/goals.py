"""What a person types after `/goal`. Codex writes no prompt for it, and restates it at each change of state."""

from hosts.shared.reading import dict_at, fingerprint, text_at
from plugin_core.events import Cursor
from plugin_core.util.jsonl import Row


def new_objective(kind: str, body: Row, cursor: Cursor) -> str:
    """The objective, if this row shows that the person has just set or reworded it. Call it for every row in order."""
    if kind == "sent function_call" and body.get("name") == "create_goal":
        cursor["agent_sets_goal"] = True
    elif kind in ("task_started", "task_complete", "turn_aborted"):
        cursor.pop("agent_sets_goal", None)
    elif kind == "thread_goal_cleared":
        cursor.pop("goal", None)
    elif kind == "thread_goal_updated" and (objective := text_at(goal := dict_at(body, "goal"), "objective")):
        before, cursor["goal"] = cursor.get("goal"), [fingerprint(objective), goal.get("createdAt")]
        is_the_agents = cursor.pop("agent_sets_goal", False)
        return objective if cursor["goal"] != before and goal.get("status") != "complete" and not is_the_agents else ""
    return ""
