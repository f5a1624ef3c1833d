"""How far the index has got, and whether the whole path from a write to a recall works."""

import secrets
import time

from plugin_core.errors import HoldoverError
from plugin_core.operations.call import Call, Data
from plugin_core.records import Note, derived_id
from plugin_core.search.query import Filter, Query


def settle(call: Call, seconds: float = 0.0, refresh: bool = False, through: int | None = None) -> Data:
    """Wait up to `seconds` for everything to be searchable, and say what is left.

    Busy sessions may never let the index rest. `through` is an earlier answer's "newest": what came later may wait.
    """
    memory = call.memory
    engine = memory.engine()
    if refresh:
        call.store.refresh()
        if memory.loaded.is_set():
            memory.load_model()
        engine.upkeep.wake()
    engine.index.awaited = through or engine.index.awaited
    settled = memory.loaded.wait(seconds) and engine.upkeep.wait(seconds)
    newest = engine.index.newest_chunk()
    if not settled and through is not None and newest > through and memory.loaded.is_set():
        reached = engine.index.has_reached(through, by_meaning=engine.upkeep.embedder is not None)
        settled = reached and not call.catalog.mark("purge")
    return {
        "settled": settled,
        "newest": newest,
        "chunks": engine.index.chunk_count(),
        "waiting": engine.index.vectors_waiting() if engine.upkeep.embedder else engine.index.texts_waiting(),
        "model_problem": memory.model_problem or None,
        "index_problem": engine.upkeep.failure or None,
    }


def probe(call: Call) -> Data:
    """Write a note to the real vault, find it through the real index, and take it away again."""
    store, engine = call.store, call.memory.engine()
    word = f"probe{secrets.token_hex(6)}"
    note = Note(derived_id("n", word), f"A test by holdover doctor: {word}", time.time(), project=word)
    started = time.perf_counter()
    store.add_note(note)
    try:
        engine.await_texts(30.0)
        ranked = engine.search(Query(word, Filter(projects=(word,))))
    finally:
        store.withdraw_note(note.id)
        call.memory.changed()
    if note.id not in [each.id for each in ranked.candidates if each.matches]:
        raise HoldoverError("A test note was written, but search did not find it. Run `holdover reindex`.")
    return {"milliseconds": round((time.perf_counter() - started) * 1000), "by_meaning": ranked.by_meaning}


def where(call: Call) -> Data:
    return {"folder": call.working_folder(), "project": call.project().name}
