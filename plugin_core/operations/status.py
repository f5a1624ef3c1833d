"""What the memory has been doing, how far its index has got, and whether it works."""

import json
import os
import secrets
import statistics
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, NotRequired, TypedDict, cast

from plugin_core.calls.arguments import About, AllProjects, Limit, Offset, ProjectName
from plugin_core.calls.call import Call, Data
from plugin_core.calls.results import Page, paging, summary_of
from plugin_core.errors import HoldoverError
from plugin_core.network.llm import Spending, spent_today
from plugin_core.operations.reasons import Part, decision_on, reason_for
from plugin_core.operations.reviewing import Status
from plugin_core.recall.evidence import MEANINGS
from plugin_core.records import Item, Note, derived_id
from plugin_core.rules.deciding import Week, repeats_by_week
from plugin_core.search.query import Query
from plugin_core.store import chunks, queries, recall_log
from plugin_core.store.queries import Filter
from plugin_core.store.recall_log import INJECTED
from plugin_core.util.times import iso, now

_CHARACTERS_PER_TOKEN = 4


class Considered(TypedDict):
    """The fields of `recall_log.Weighed`, with what a person needs to make sense of them."""

    id: str
    outcome: str
    score: float
    similarity: float | None
    margin: float | None
    confidence: NotRequired[float | None]
    parts: list[Part]
    reason: str
    kind: str
    summary: str
    time: str
    host: str | None
    is_muted: bool


class Prompt(TypedDict):
    number: int
    time: str
    host: str
    session: str
    project: str
    cue: str
    prompt: str
    characters: int
    injected: str
    cleared: bool
    milliseconds: float
    decision: str
    candidates: list[Considered]


class Explained(Page):
    prompts: list[Prompt]


class Progress(TypedDict):
    settled: bool
    newest: int
    chunks: int
    waiting: int
    model_problem: str | None
    index_problem: str | None


class Stored(TypedDict):
    messages: int
    notes: int
    sessions: int


class RecallStats(TypedDict):
    prompts: int
    spoke: int
    spoke_after_tools: int
    estimated_tokens_injected: int
    estimated_tokens_searched: int
    median_milliseconds: float | None
    p95_milliseconds: float | None


class Capped(Spending):
    cap: int


class Stats(Stored):
    repeats: list[Week]
    hosts: dict[str, Stored]
    projects: dict[str, Stored]
    recall: RecallStats
    bytes: dict[str, int]
    llm: Capped | None
    estimated_fixed_tokens: NotRequired[dict[str, int]]
    review: NotRequired[Status]
    """The person's own machine adds these two."""


class Probed(TypedDict):
    milliseconds: int
    by_meaning: bool


class Place(TypedDict):
    folder: str
    project: str


def why(
    call: Call,
    number: Annotated[
        int | None, About("A prompt's number from --list. Default: the last here.", is_positional=True)
    ] = None,
    all_projects: AllProjects = False,
    limit: Limit = 1,
    offset: Offset = 0,
    project: ProjectName = None,
    only_injected: bool = False,
) -> Explained:
    """The latest prompts in this project, or the one with that number."""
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
    rows = queries.counts_by_origin(call.catalog, visible)

    def stored(host: str | None = None, project: str | None = None) -> Stored:
        counts = [row[2:] for row in rows if host in (None, row[0]) and project in (None, row[1])]
        messages, notes, sessions = map(sum, zip((0, 0, 0), *counts, strict=True))
        return {"messages": messages, "notes": notes, "sessions": sessions}

    entries = recall_log.entries(call.store.state, _logged_projects(call))
    log = [entry for entry in entries if entry["cue"] == "prompt"]
    times = sorted(entry["seconds"] * 1000 for entry in log)
    total, home, cap = stored(), call.store.home, int(call.settings.llm_daily_tokens)
    return {
        "repeats": repeats_by_week(call),
        "messages": total["messages"],
        "notes": total["notes"],
        "sessions": total["sessions"],
        "hosts": {host or "by hand": stored(host=host) for host in dict.fromkeys(row[0] for row in rows)},
        "projects": {name or "global": stored(project=name) for name in dict.fromkeys(row[1] for row in rows)},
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


def _explained(call: Call, entry: Data) -> Prompt:
    # Release 0.1 cleared an entry by emptying its list.
    cleared = entry["verdicts"] == "null" or bool(entry["characters"] and not entry["text"])
    verdicts = json.loads(entry["verdicts"]) or []
    decision, muted = decision_on(entry, verdicts, cleared), call.muted()
    verdicts = verdicts or _recapped(entry)
    weighed = call.catalog.with_ids(verdict["id"] for verdict in verdicts)
    items = {item.id: item for item in weighed if call.sees(item.project)}

    def candidate(verdict: Data, item: Item) -> Considered:
        parts = _in_words(verdict.get("parts", {}))
        about = {"kind": item.kind, "summary": summary_of(item), "time": iso(item.time), "host": item.host or None}
        said = {"parts": parts, "reason": reason_for(verdict, parts), "is_muted": item.id in muted}
        return cast(Considered, verdict | about | said)

    return {
        "number": entry["key"],
        "time": iso(entry["time"]),
        "host": entry["host"],
        "session": entry["session"],
        "project": entry["project"],
        "cue": entry["cue"],
        "prompt": entry["prompt"],
        "characters": entry["characters"],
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


def _in_words(parts: dict[str, float]) -> list[Part]:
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
        engine.wake()
    engine.meaning.awaited = through or engine.meaning.awaited
    settled = runtime.loaded.wait(seconds) and engine.wait(seconds)
    newest = chunks.newest_key(call.catalog)
    if not settled and through is not None and newest > through and runtime.loaded.is_set():
        settled = engine.has_reached(through) and not call.catalog.mark("purge")
    return {
        "settled": settled,
        "newest": newest,
        "chunks": chunks.count(call.catalog),
        "waiting": chunks.unembedded_count(call.catalog) if engine.meaning.embedder else 0,
        "model_problem": runtime.model_problem or None,
        "index_problem": engine.failure or None,
    }


def probe(call: Call) -> Probed:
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


def where(call: Call) -> Place:
    return {"folder": call.working_folder(), "project": call.project().name}
