"""Each passage is embedded once, and its vector goes when it does."""

from unittest.mock import Mock

import pytest

from plugin_core.forgetting.erase import erase
from plugin_core.search.meaning import Meaning, packed
from plugin_core.search.models.local import load_embedder
from plugin_core.settings import Settings
from plugin_core.store import chunks
from tests.support.conversation import Conversation
from tests.support.models import ensure_model


@pytest.fixture
def model():
    real = load_embedder(Settings.model, ensure_model(), lambda: None)
    model = Mock(wraps=real, is_local=True)
    model.name = real.name
    return model


def embedded(core, model):
    (store := core.store).refresh()
    model.documents.reset_mock()
    faults = []
    meaning = Meaning(store, lambda place, error: faults.append(error))
    meaning.use(model)
    assert meaning.wait(60) and not faults and not chunks.unembedded_count(store.catalog)
    return meaning


def test_a_repeated_passage_and_a_new_catalog_reuse_vectors(core, model):
    for _ in range(2):
        Conversation(core).exchange("Why is the export slow?", "It loads every row.")
    first = embedded(core, model)
    assert (len(first.of_chunks(range(99))), model.documents.call_count) == (4, 2)
    revision = first.revision
    for path in core.root.glob("index/catalog.db*"):
        path.unlink()
    core.note("Weights are in grams.")
    second = embedded(core, model)
    assert (len(second.of_chunks(range(99))), model.documents.call_count) == (5, 1)
    assert second.revision != revision
    for key, passage in chunks.passages(core.store.catalog, range(99)).items():
        assert second.of_chunks([key])[key] @ second.of_query(passage) == pytest.approx(1, abs=0.01)


def test_a_lost_file_is_filled_again(core, model):
    core.note("Weights are in grams.")
    embedded(core, model).file.db.discard()
    assert len(embedded(core, model).of_chunks(range(99))) == 1


def test_a_forgotten_vector_is_in_no_file(core, model):
    note = core.note("The merger is in May.")
    meaning = embedded(core, model)
    [vector] = meaning.of_chunks(range(99)).values()
    core.note("Weights are in grams.")

    def is_on_disk():
        return any(packed(vector) in path.read_bytes() for path in core.root.glob("index/vectors.db*"))

    assert is_on_disk()
    erase(core.store, [note])
    meaning.file.purge()
    assert not is_on_disk()


def test_nor_is_that_of_the_next_message_which_was_embedded_with_its_end(core, model):
    chat = Conversation(core).exchange("Why is the export slow?", "The merger doubled the rows.")
    chat.exchange("Make the logo smaller.", "It is 40 pixels wide now.")
    meaning, store = embedded(core, model), core.store
    passages = chunks.passages(store.catalog, range(99))
    vectors = meaning.of_chunks(key for key, passage in passages.items() if "merger" in passage).values()
    erase(store, store.catalog.session("claude-code", chat.id)[1:2])
    meaning.file.purge()
    on_disk = b"".join(path.read_bytes() for path in core.root.glob("index/vectors.db*"))
    assert [packed(vector) in on_disk for vector in vectors] == [False, False]
    assert len(embedded(core, model).of_chunks(range(99))) == 3
