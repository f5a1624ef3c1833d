"""What the memory has been doing: why a prompt got what it got, and the totals."""

import json
import os
import statistics
from pathlib import Path

from plugin_core import recall_log
from plugin_core.catalog import IN_LIST
from plugin_core.errors import HoldoverError
from plugin_core.llm.budget import spent_today
from plugin_core.operations.call import Call, Data
from plugin_core.operations.results import check_page, paging, summary_of
from plugin_core.times import iso

_CHARACTERS_PER_TOKEN = 4


def why(call: Call, number: int | None = None, all_projects: bool = False, limit: int = 1, offset: int = 0) -> Data:
    """The latest prompts in this project, or the one with that number."""
    check_page(limit, offset)
    projects = _logged_projects(call) if all_projects or number else list(call.project().names)
    entries = recall_log.entries(call.store.state, projects)
    if number is not None and not (entries := [entry for entry in entries if entry["key"] == number]):
        raise HoldoverError(f"The log has no prompt {number}. It keeps the last {recall_log.KEPT:,}.")
    return {
        "prompts": [_explained(call, entry) for entry in entries[offset : offset + limit]],
        **paging(len(entries), limit, offset),
    }


def stats(call: Call) -> Data:
    call.catch_up()
    db, visible = call.catalog.db, json.dumps(call.projects())
    messages = f"""SELECT host, project, (SELECT count(*) FROM items WHERE session_key = sessions.key), 0, 1
                   FROM sessions WHERE project {IN_LIST}"""
    notes = f"SELECT host, project, 0, 1, 0 FROM items WHERE kind != 'message' AND project {IN_LIST}"
    by_host: dict[str, Data] = {}
    by_project: dict[str, Data] = {}
    totals = {"messages": 0, "notes": 0, "sessions": 0}
    for host, project, *counts in db.rows(f"{messages} UNION ALL {notes}", visible, visible):
        groups = (by_host.setdefault(host or "by hand", {}), by_project.setdefault(project or "global", {}), totals)
        for group in groups:
            for name, count in zip(("messages", "notes", "sessions"), counts, strict=True):
                group[name] = group.get(name, 0) + count

    log = recall_log.entries(call.store.state, _logged_projects(call))
    times = sorted(entry["seconds"] * 1000 for entry in log)
    stored = f"SELECT total(stop - start) FROM chunks JOIN items ON items.key = item WHERE project {IN_LIST}"
    home, cap = call.store.home, int(call.settings.llm_daily_tokens)
    return totals | {
        "hosts": by_host,
        "projects": by_project,
        "recall": {
            "prompts": len(log),
            "spoke": sum(bool(entry["characters"]) for entry in log),
            "estimated_tokens_injected": sum(entry["characters"] for entry in log) // _CHARACTERS_PER_TOKEN,
            "estimated_tokens_searched": int(db.value(stored, visible)) // _CHARACTERS_PER_TOKEN,
            "median_milliseconds": round(statistics.median(times), 1) if times else None,
            "p95_milliseconds": round(times[int(len(times) * 0.95)], 1) if times else None,
        },
        "bytes": {"vault": _size(call.store.vault.root), "index": _size(home.index), "models": _size(home.models)},
        "llm": spent_today(call.store.state) | {"cap": cap} if call.settings.llm else None,
    }


def _logged_projects(call: Call) -> list[str]:
    return [name for name in recall_log.projects(call.store.state) if call.sees(name)]


def _explained(call: Call, entry: Data) -> Data:
    # Release 0.1 cleared an entry by emptying its list.
    cleared = entry["verdicts"] == "null" or bool(entry["characters"] and not entry["text"])
    verdicts = json.loads(entry["verdicts"]) or []
    weighed = call.catalog.with_ids(each["id"] for each in verdicts)
    items = {item.id: item for item in weighed if call.sees(item.project)}
    return {
        "number": entry["key"],
        "time": iso(entry["time"]),
        **{name: entry[name] for name in ("host", "session", "project", "prompt", "characters")},
        "injected": entry["text"],
        "cleared": cleared,
        "milliseconds": round(entry["seconds"] * 1000, 1),
        "candidates": [
            each | {"kind": item.kind, "summary": summary_of(item)}
            for each in verdicts
            if (item := items.get(each["id"]))
        ],
    }


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(os.path.realpath(folder)):
        for name in names:
            try:
                total += os.lstat(os.path.join(parent, name)).st_size
            except OSError:  # Compacted away while we counted.
                continue
    return total
