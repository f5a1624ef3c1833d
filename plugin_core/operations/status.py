"""What the memory has been doing, how far its index has got, and whether it works."""

import json
import os
import secrets
import statistics
import time
from dataclasses import asdict
from pathlib import Path
from typing import TypedDict

from plugin_core.calls.call import Call, Data
from plugin_core.calls.results import Page, check_page, paging, summary_of
from plugin_core.errors import HoldoverError
from plugin_core.network.llm import spent_today
from plugin_core.operations.reasons import INJECTED, decision_on, reason_for
from plugin_core.recall.gate import MEANINGS
from plugin_core.records import Item, Note, derived_id
from plugin_core.rules.deciding import Week, repeats_by_week
from plugin_core.search.query import Query
from plugin_core.store import chunks, queries, recall_log
from plugin_core.store.queries import Filter
from plugin_core.util.times import iso, now

_CHARACTERS_PER_TOKEN = 4


class Explained(Page):
    prompts: list[Data]


class Progress(TypedDict):
    settled: bool
    newest: int
    chunks: int
    waiting: int
    model_problem: str | None
    index_problem: str | None


class Stats(TypedDict):
    repeats: list[Week]
    messages: int
    notes: int
    sessions: int
    hosts: dict[str, Data]
    projects: dict[str, Data]
    recall: Data
    bytes: dict[str, int]
    llm: Data | None


def why(
    call: Call,
    number: int | None = None,
    all_projects: bool = False,
    limit: int = 1,
    offset: int = 0,
    project: str | None = None,
    only_injected: bool = False,
) -> Explained:
    """The latest prompts in this project, or the one with that number."""
    check_page(limit, offset)
    projects = _logged_projects(call) if all_projects or number else list(call.project(project).names)
    entries = recall_log.entries(call.store.state, projects)
    entries = [entry for entry in entries if entry["characters"] or not only_injected]
    if number is not None and not (entries := [entry for entry in entries if entry["key"] == number]):
        raise HoldoverError(f"The log has no prompt {number}. It keeps the last {recall_log.KEPT:,}.")
    return {
        "prompts": [_explained(call, entry) for entry in entries[offset : offset + limit]],
        **paging(len(entries), limit, offset),
    }


def stats(call: Call) -> Stats:
    call.catch_up()
    visible = call.projects()
    by_host: dict[str, Data] = {}
    by_project: dict[str, Data] = {}
    totals = {"messages": 0, "notes": 0, "sessions": 0}
    for host, project, *counts in queries.counts_by_origin(call.catalog, visible):
        groups = (by_host.setdefault(host or "by hand", {}), by_project.setdefault(project or "global", {}), totals)
        for group in groups:
            for name, count in zip(("messages", "notes", "sessions"), counts, strict=True):
                group[name] = group.get(name, 0) + count

    entries = recall_log.entries(call.store.state, _logged_projects(call))
    log = [entry for entry in entries if entry["cue"] == "prompt"]
    times = sorted(entry["seconds"] * 1000 for entry in log)
    home, cap = call.store.home, int(call.settings.llm_daily_tokens)
    return {
        "repeats": repeats_by_week(call),
        "messages": totals["messages"],
        "notes": totals["notes"],
        "sessions": totals["sessions"],
        "hosts": by_host,
        "projects": by_project,
        "recall": {
            "prompts": len(log),
            "spoke": sum(bool(entry["characters"]) for entry in log),
            "spoke_after_tools": len(entries) - len(log),
            "estimated_tokens_injected": sum(entry["characters"] for entry in entries) // _CHARACTERS_PER_TOKEN,
            "estimated_tokens_searched": chunks.characters(call.catalog, visible) // _CHARACTERS_PER_TOKEN,
            "median_milliseconds": round(statistics.median(times), 1) if times else None,
            "p95_milliseconds": round(times[int(len(times) * 0.95)], 1) if times else None,
        },
        "bytes": {"vault": _size(call.store.vault.root), "index": _size(home.index), "models": _size(home.models)},
        "llm": {**spent_today(call.store.state), "cap": cap} if call.settings.llm or call.settings.learn else None,
    }


def _logged_projects(call: Call) -> list[str]:
    return [name for name in recall_log.projects(call.store.state) if call.sees(name)]


def _explained(call: Call, entry: Data) -> Data:
    # Release 0.1 cleared an entry by emptying its list.
    cleared = entry["verdicts"] == "null" or bool(entry["characters"] and not entry["text"])
    verdicts = json.loads(entry["verdicts"]) or []
    decision, muted = decision_on(entry, verdicts, cleared), call.muted()
    verdicts = verdicts or _recapped(entry)
    weighed = call.catalog.with_ids(verdict["id"] for verdict in verdicts)
    items = {item.id: item for item in weighed if call.sees(item.project)}

    def candidate(verdict: Data, item: Item) -> Data:
        parts = _in_words(verdict.get("parts", {}))
        about = {"kind": item.kind, "summary": summary_of(item), "time": iso(item.time), "host": item.host or None}
        return verdict | about | {"parts": parts, "reason": reason_for(verdict, parts), "is_muted": item.id in muted}

    return {
        "number": entry["key"],
        "time": iso(entry["time"]),
        **{name: entry[name] for name in ("host", "session", "project", "cue", "prompt", "characters")},
        "injected": entry["text"],
        "cleared": cleared,
        "milliseconds": round(entry["seconds"] * 1000, 1),
        "decision": decision,
        "candidates": [candidate(verdict, item) for verdict in verdicts if (item := items.get(verdict["id"]))],
    }


def _recapped(entry: Data) -> list[Data]:
    """A recap weighs nothing. What it names is listed all the same, to be opened or muted."""
    named = (id for id in dict.fromkeys((entry["quoted"] or "").split()) if id in entry["text"])
    return [asdict(recall_log.Weighed(id, INJECTED, 1.0, None, 0.0)) for id in named]


def _in_words(parts: dict[str, float]) -> list[Data]:
    """What spoke for it most comes first."""
    ordered = sorted(parts, key=parts.__getitem__, reverse=True)
    return [{"name": name, "meaning": MEANINGS.get(name, name), "adds": parts[name]} for name in ordered]


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(os.path.realpath(folder)):
        for name in names:
            try:
                total += os.lstat(os.path.join(parent, name)).st_size
            except OSError:  # Compacted away while we counted.
                continue
    return total


def settle(call: Call, seconds: float = 0.0, refresh: bool = False, through: int | None = None) -> Progress:
    """Wait up to `seconds` for everything to be searchable, and say what is left.

    Busy sessions may never let the index rest. `through` is an earlier answer's "newest": what came later may wait.
    """
    runtime = call.runtime
    engine = runtime.engine()
    if refresh:
        call.store.refresh()
        runtime.retry_model()
        engine.upkeep.wake()
    engine.index.awaited = through or engine.index.awaited
    settled = runtime.loaded.wait(seconds) and engine.upkeep.wait(seconds)
    newest = engine.index.newest_chunk()
    if not settled and through is not None and newest > through and runtime.loaded.is_set():
        reached = engine.index.has_reached(through, by_meaning=engine.upkeep.embedder is not None)
        settled = reached and not call.catalog.mark("purge")
    return {
        "settled": settled,
        "newest": newest,
        "chunks": chunks.count(call.catalog),
        "waiting": chunks.unembedded_count(call.catalog) if engine.upkeep.embedder else engine.index.texts_waiting(),
        "model_problem": runtime.model_problem or None,
        "index_problem": engine.upkeep.failure or None,
    }


def probe(call: Call) -> dict[str, int]:
    """Write a note to the real vault, find it through the real index, and take it away again."""
    store, engine = call.store, call.runtime.engine()
    word = f"probe{secrets.token_hex(6)}"
    note = Note(derived_id("n", word), f"A test by holdover doctor: {word}", now(), project=word)
    started = time.perf_counter()
    store.add_note(note)
    try:
        engine.await_texts(30.0)
        ranked = engine.search(Query(word, Filter(projects=(word,))))
    finally:
        store.withdraw_note(note.id)
        call.runtime.changed()
    if note.id not in [candidate.id for candidate in ranked.candidates if candidate.matches]:
        raise HoldoverError("A test note was written, but search did not find it. Run `holdover reindex`.")
    return {"milliseconds": round((time.perf_counter() - started) * 1000), "by_meaning": ranked.by_meaning}


def where(call: Call) -> dict[str, str]:
    return {"folder": call.working_folder(), "project": call.project().name}
