"""Only the vault is precious."""

import os
import shutil
from unittest.mock import Mock

import pytest

from plugin_core.search.index.index import Index
from plugin_core.search.models.local import load_embedder
from plugin_core.settings import Settings
from tests.support.conversation import Conversation
from tests.support.processes import eventually
from tests.support.product import Holdover


def delete(holdover):
    shutil.rmtree(holdover.root / "index")
    (holdover.root / "state.db").unlink()


def stop_and_delete(holdover):
    holdover.stop()
    delete(holdover)


def stop_and_damage(holdover):
    holdover.stop()
    for path in [holdover.root / "state.db", *(holdover.root / "index").rglob("*")]:
        if path.is_file():
            path.write_bytes(b"damaged " * 100)


def vault_files(holdover):
    return {path: path.read_bytes() for path in holdover.vault.rglob("*") if path.is_file()}


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let open files be deleted")
def test_losing_the_index_and_the_state_loses_nothing_and_doubles_nothing(holdover):
    def hits():
        return sorted(hit["id"] for hit in holdover.ask("recall", query="walrus")["hits"])

    chat = Conversation(holdover)
    chat.user("Remember that staging runs on walrus.").shell("ssh walrus").stop("Noted: walrus.")
    chat.assistant("Noted: walrus.").fork().user("Is walrus up?")
    holdover.run("sweep")
    files, found = vault_files(holdover), hits()
    assert len(holdover.messages()) == 4 and len(found) == 5

    for lose in (delete, stop_and_delete, stop_and_damage):
        lose(holdover)
        chat.stop("Noted: walrus.")
        holdover.run("sweep")
        assert (vault_files(holdover), hits()) == (files, found), lose.__name__

    assert holdover.json("reindex") == {"chunks": 5}
    assert (vault_files(holdover), hits()) == (files, found)


def test_a_damaged_table_is_rebuilt_whatever_words_its_path_holds(tmp_path):
    (tmp_path / "workspace").mkdir()
    holdover = Holdover(tmp_path / "workspace")
    holdover.configure('model = "none"')
    try:
        holdover.ask("remember", text="Staging runs on walrus.")
        holdover.settle()
        holdover.stop()
        for path in holdover.root.glob("index/texts-*/chunks.lance/data/*"):
            path.unlink()
        eventually(lambda: holdover.found("walrus") == ["Staging runs on walrus."], seconds=30)
    finally:
        holdover.stop()


def test_a_new_catalog_takes_over_the_vectors_of_the_old(core, chat):
    model = Mock(wraps=load_embedder(Settings.model, core.root / "models", lambda: None))

    def embed_all():
        (store := core.store).refresh()
        index = Index(store.catalog)
        index.use_model(Settings.model)
        model.documents.reset_mock()
        while index.add_vectors(model, interrupted=lambda: False):
            pass
        store.catalog.db.close()
        return len(index.vectors), model.documents.call_count

    chat.exchange("Why is the export slow?", "It loads every row.")
    core.note("Prices are in cents.")
    assert embed_all() == (3, 3)
    for path in core.root.glob("index/catalog.db*"):
        path.unlink()
    core.note("Weights are in grams.")
    assert embed_all() == (4, 1)
    assert len(list(core.root.glob("index/vectors-*"))) == 1
