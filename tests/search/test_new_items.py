"""A search weighs the meaning of a new item, whenever the background thread gives it its vector."""

import pytest

from plugin_core.search.engine import Engine
from plugin_core.search.index.upkeep import Upkeep
from plugin_core.search.models.local import load_embedder
from plugin_core.search.query import Query
from plugin_core.settings import Settings
from plugin_core.store import chunks
from tests.support.conversation import Conversation
from tests.support.in_process import InProcess
from tests.support.models import ensure_model

LUNCH = "The canteen serves soup on Mondays."


@pytest.mark.parametrize("moment", ["before", "during", "after"])
@pytest.mark.parametrize(("kind", "query"), [("note", "where can I eat at work"), ("message", "canteen")])
def test_a_new_item_is_weighed_by_meaning(home, monkeypatch, kind, query, moment):
    def embed_at(now):
        while now == moment and engine.index.add_vectors(model, interrupted=lambda: False):
            pass

    def overtaken(vector):
        """The last that a search asks of the vectors."""
        cosines = nearest_notes(vector)
        embed_at("during")
        return cosines

    core = InProcess(home)
    if kind == "note":
        core.note(LUNCH)
    else:
        Conversation(core).user(LUNCH).stop()
    monkeypatch.setattr(Upkeep, "_run", lambda _: None)  # The test takes that thread's part.
    engine = Engine(core.store, lambda place, error: pytest.fail(str(error)))
    engine.use(model := load_embedder(Settings.model, ensure_model(), lambda: None))
    nearest_notes = engine.index.nearest_notes
    monkeypatch.setattr(engine.index, "nearest_notes", overtaken)

    embed_at("before")
    [found] = engine.search(Query(query)).candidates
    embed_at("after")
    assert chunks.unembedded_count(engine.store.catalog) == 0
    [settled] = engine.search(Query(query)).candidates
    assert found.similarity == pytest.approx(float(settled.similarity), abs=0.01)
