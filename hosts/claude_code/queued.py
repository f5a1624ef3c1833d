"""Messages that arrive while the agent works.

Each gets an `enqueue` row. It leaves the queue by `dequeue` (it becomes a prompt), `popAll` or `popOne` (the person
took it back) or `remove` (it joins the running turn). Newer releases then write it again as an attachment; older ones
do not. So a removed message waits for its attachment until the conversation goes on.

The cursor keeps where each `enqueue` row is, and none of its text.
"""

from pathlib import Path
from typing import TypedDict

from hosts.claude_code.rows import content_text, is_typed
from hosts.shared.reading import fingerprint, text_at
from plugin_core.events import Cursor
from plugin_core.util.jsonl import Row, read_segments

_MOST_QUEUED = 50


class _Queued(TypedDict):
    position: str
    timestamp: str
    fingerprint: str
    is_prose: bool
    """Slash commands and notifications can stay in the queue while later messages leave it."""
    attached: bool


def follow_queue(row: Row, cursor: Cursor, position: str) -> None:
    """`position` is where the row's segment begins."""
    queue: list[_Queued] = cursor.setdefault("queue", [])
    text = content_text(row)
    named = [each for each in queue if each["fingerprint"] == fingerprint(text)] if text else queue
    match row.get("operation"):
        case "enqueue":
            queued = _Queued(
                position=position,
                timestamp=text_at(row, "timestamp"),
                fingerprint=fingerprint(text),
                is_prose=is_typed(text) and not text.startswith("/"),
                attached=False,
            )
            cursor["queue"] = [*queue[-_MOST_QUEUED:], queued]
        case "dequeue" if named:
            queue.remove(named[0])
            cursor["dequeued"] = True
        case "remove" if named:
            queue.remove(removed := next((each for each in named if each["is_prose"]), named[0]))
            if not removed["attached"] and row.get("reason") in (None, "absorbed_mid_turn"):
                cursor["removed"] = [*cursor.get("removed", [])[-_MOST_QUEUED:], removed]
        case "popOne" if named:
            queue.remove(named[-1])
        case "popAll":
            queue.clear()


def see_attachment(text: str, cursor: Cursor) -> None:
    """The attachment stands for its message. Their texts can differ, as when an image was pasted."""
    removed, mark = cursor.get("removed", []), fingerprint(text)
    waiting = [each for each in (*removed, *cursor.get("queue", [])) if not each["attached"]]
    if matching := [each for each in waiting if each["fingerprint"] == mark] or [e for e in waiting if e in removed]:
        matching[0]["attached"] = True


def see_prompt(text: str, cursor: Cursor) -> None:
    """A prompt that did not come from the queue shows it to be empty: the host was closed on what it held."""
    if not cursor.pop("dequeued", False):
        cursor.pop("queue", None)
    mark = fingerprint(text) if cursor.get("removed") else ""
    cursor["removed"] = [each for each in cursor.get("removed", []) if each["fingerprint"] != mark]


def take_unattached(path: Path, cursor: Cursor) -> list[Row]:
    """The `enqueue` rows of the messages that joined the turn and got no attachment."""
    rows = (_enqueue_row(path, queued) for queued in cursor.pop("removed", []) if not queued["attached"])
    return [row for row in rows if row]


def _enqueue_row(path: Path, queued: _Queued) -> Row | None:
    rows = (row for segment in read_segments(path, queued["position"]) for row in segment.rows)
    enqueued = (row for row in rows if row.get("operation") == "enqueue")
    at_that_time = (row for row in enqueued if text_at(row, "timestamp") == queued["timestamp"])
    return next((row for row in at_that_time if fingerprint(content_text(row)) == queued["fingerprint"]), None)
