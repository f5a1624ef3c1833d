"""A subagent's final report. It is a tool's result, or for one in the background a notification or a later call's."""

import re

from hosts.claude_code.rows import between_tags, content_text, without_additions
from hosts.shared.reading import dict_at, text_at, time_at
from plugin_core.events import Entry
from plugin_core.util.jsonl import Row

NOTIFICATION = "<task-notification>"
_LAUNCHED = ("Async agent launched", "Spawned successfully")
_TRAILER = re.compile(r"\n?(?:^agentId: \w[^\n]*+\n?)?(?:<usage>[^<]*</usage>)?\s{0,80}+\Z", re.MULTILINE)


def returned_report(block: Row, row: Row) -> list[Entry]:
    result, id = dict_at(row, "toolUseResult"), text_at(block, "tool_use_id")
    text = content_text(result) or _TRAILER.sub("", without_additions(content_text(block)), count=1)
    if result.get("status", "completed") != "completed" or text.startswith(_LAUNCHED):
        return []
    return _report(text_at(result, "agentId") or id, text, row, id)


def fetched_report(block: Row, row: Row) -> list[Entry]:
    """The same tool fetches the output of shell commands, which is not kept."""
    task = dict_at(row, "toolUseResult", "task")
    if (task.get("task_type"), task.get("status")) != ("local_agent", "completed"):
        return []
    text = text_at(task, "result") or text_at(task, "output")
    return _report(text_at(task, "task_id"), text, row, text_at(block, "tool_use_id"))


def notified_reports(text: str, row: Row, id: str) -> list[Entry]:
    """A shell command's notification has no result."""
    if not text.lstrip().startswith(NOTIFICATION):
        return []
    entries = []
    for n, notice in enumerate(re.split(rf"^{NOTIFICATION}", text.lstrip(), flags=re.MULTILINE)[1:]):
        if between_tags(notice, "status") in ("completed", ""):
            result = notice.partition("<result>")[2].rpartition("</result>")[0]
            entries += _report(between_tags(notice, "task-id") or id, result, row, f"{id}/report/{n}")
    return entries


def _report(agent: str, text: str, row: Row, id: str) -> list[Entry]:
    """Its turn is the subagent's, so that a report that arrives in two ways is one message."""
    return [Entry(f"agent/{agent}", "report", text.strip(), time_at(row, "timestamp"), id)] if text.strip() else []
