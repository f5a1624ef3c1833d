"""The catalog knows which messages are the agent's running commentary."""

from plugin_core.forgetting.erase import erase
from plugin_core.language.commentary import commentary_in
from plugin_core.search.meaning import Meaning
from plugin_core.search.models.local import load_embedder
from plugin_core.settings import Settings
from plugin_core.store import chunks
from plugin_core.store.catalog_schema import _VERSION_3
from tests.support.models import ensure_model

INTERIM, ANSWER = "The pool looks too small.", "The pool held 5 connections. It now holds 20."


def marked(store):
    """As the catalog has it, which is also what the whole session gives."""
    [session] = store.catalog.all_sessions()
    rows = chunks.candidates(store.catalog, "id", [message.id for message in session])
    ids = {id for _, id, *_, is_commentary, _ in rows if is_commentary}
    assert ids == commentary_in(session)
    return [message.text for message in session if message.id in ids]


def test_a_reply_is_judged_again_when_what_follows_it_comes_or_goes(core, chat):
    chat.user("Why does the export time out?").assistant(INTERIM).stop()
    assert marked(core.store) == []

    chat.shell("grep pool config.toml").assistant(ANSWER).stop()
    chat.exchange("Thanks!", "You're welcome!")
    store = core.store
    assert marked(store) == [INTERIM, "You're welcome!"]

    [session] = store.catalog.all_sessions()
    erase(store, session[2:4])
    assert marked(store) == ["You're welcome!"]


def test_an_older_catalog_gains_the_marks_and_keeps_its_chunks(core, chat):
    chat.user("Why does the export time out?").assistant(INTERIM).shell("make test").assistant(ANSWER).stop()
    db = core.store.catalog.db
    keys = db.column("SELECT key FROM chunks")
    db.run("ALTER TABLE items DROP COLUMN is_commentary")
    for statement in _VERSION_3.split(";"):
        db.run(statement)

    (store := core.store).refresh()
    assert marked(store) == [INTERIM]
    assert store.catalog.db.column("SELECT key FROM chunks") == keys


def test_commentary_gets_no_vector_and_loses_the_one_that_it_had(core, chat):
    def embedded():
        meaning = Meaning(store := core.store, print)
        meaning.use(embedder)
        assert meaning.wait(60)
        ids = [id for _, id, *_ in chunks.candidates(store.catalog, "chunks.key", meaning.of_chunks(range(99)))]
        return {message.text for message in store.catalog.with_ids(ids) if message.role == "assistant"}

    embedder = load_embedder(Settings.model, ensure_model(), lambda: None)
    chat.user("Why does the export time out?").assistant(INTERIM).stop()
    assert embedded() == {INTERIM}
    chat.shell("grep pool config.toml").assistant("Let me look.").shell("make").assistant(ANSWER).stop()
    assert embedded() == {ANSWER}

    [session] = core.store.catalog.all_sessions()
    erase(core.store, session[2:])
    assert embedded() == {INTERIM}
