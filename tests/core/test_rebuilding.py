"""Only the vault is precious."""

import os
import shutil

import pytest

from tests.support.conversation import Conversation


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


def test_a_damaged_vector_file_is_filled_again(holdover):
    holdover.ask("remember", text="Staging runs on walrus.")
    holdover.settle()
    holdover.stop()
    for path in holdover.root.glob("index/vectors.db*"):
        path.write_bytes(b"x" * 9_999)
    holdover.settle()
    assert holdover.found("which sea mammal?") == ["Staging runs on walrus."]
