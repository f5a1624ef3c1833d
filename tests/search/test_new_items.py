"""A search weighs the meaning of a new item, even before the background thread has reached it."""

import pytest

from plugin_core.search.engine import Engine
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.local import load_embedder
from plugin_core.search.query import Query
from plugin_core.settings import Settings
from tests.support.models import ensure_model

LUNCH = "The canteen serves soup on Mondays."


@pytest.mark.parametrize("kind", ["note", "message"])
def test_a_new_item_is_weighed_by_meaning(core, chat, kind):
    core.note(LUNCH) if kind == "note" else chat.user(LUNCH).stop()
    meaning = Meaning(store := core.store, report := lambda place, error: pytest.fail(str(error)))
    meaning.may_embed = lambda: False
    meaning.use(load_embedder(Settings.model, ensure_model(), lambda: None))
    [found] = Engine(store, meaning, report).search(Query("where can I eat at work")).candidates
    assert found.similarity > 0.2
