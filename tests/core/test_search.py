"""What the real index finds, and how soon."""

import socket

from tests.support.conversation import Conversation

FINDABLE = {
    "The pool raises ERR_POOL_EXHAUSTED under load.": ["ERR_POOL_EXHAUSTED", "pool exhausted"],
    "Call parseInvoiceTotals from src/billing/ledger_sync.py.": ["parseInvoiceTotals", "invoice totals", "ledger_sync"],
    "The compiler says TS2345 since 4.17.21, commit 9f8e7d6c.": ["ts2345", "4.17.21", "9f8e7d6c"],
    "本番のデータベースはPostgresを使う": ["本番", "データベース", "postgres"],
    "部署之前必须备份数据库": ["备份", "如何备份数据库"],
    "배포는 화요일에 합니다": ["화요일"],
    "Die Größe des Cafés": ["GRÖSSE", "cafes"],
}


def test_changes_made_in_an_editor_show_in_the_next_search(holdover):
    def ids(query):
        return [hit["id"] for hit in holdover.ask("recall", query=query)["hits"] if query in hit["text"]]

    id = holdover.ask("remember", text="Staging runs on walrus.")["id"]
    holdover.settle()
    [path] = holdover.vault.glob("notes/*.md")

    path.write_text(path.read_text().replace("walrus", "badger"))
    assert (ids("walrus"), ids("badger")) == ([], [id])

    (holdover.vault / "ops").mkdir()
    path = path.rename(holdover.vault / "ops" / "Staging.md")
    assert ids("badger") == [id]

    path.with_name("Staging 1.md").write_text(path.read_text().replace("badger", "ferret"))
    assert ids("badger") == [id] != ids("ferret") != []

    path.with_name("Lunch.md").write_text("The canteen serves soup on Mondays.")
    assert ids("canteen")
    assert "canteen" in holdover.found("where can I eat at work")[0]

    path.unlink()
    assert ids("badger") == [] != ids("ferret")
    assert holdover.faults() == []


def test_without_a_model_identifiers_codes_and_other_scripts_are_found_by_keyword(holdover):
    holdover.configure('model = "none"')
    for text in FINDABLE:
        Conversation(holdover).user(text)
    assert "keyword only" in holdover.run("sweep").stderr

    expected = {query: [text] for text, queries in FINDABLE.items() for query in queries}
    assert {query: holdover.found(query)[:1] for query in expected} == expected
    for hostile in ('"unclosed AND (NOT *', "'; DROP TABLE chunks; --", "terms:x~2^", "\ud83d", "the"):
        assert holdover.found(hostile) == []

    assert "under load" in Conversation(holdover).ask("Why does the pool raise ERR_POOL_EXHAUSTED?")
    assert holdover.faults() == []


def test_a_failed_download_leaves_keyword_search_and_says_so(holdover, monkeypatch):
    models = holdover.root / "models"
    shared = models.readlink()
    models.unlink()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        for name, value in {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "*"}.items():
            holdover.env[name] = value
            monkeypatch.setenv(name, value)
        assert "Could not download" in holdover.run("install", "claude-code", "--no-import").stdout
        holdover.ask("remember", text="Staging runs on walrus.")
        assert holdover.found("walrus") == ["Staging runs on walrus."]
        holdover.settle()
        [model] = [each for each in holdover.json("doctor")["checks"] if each["subject"] == "model"]
        assert "keyword only" in model["detail"] and "Could not download" in model["detail"]

        models.rename(holdover.root / "unused")
        models.symlink_to(shared)
        holdover.settle()
        assert holdover.found("which machine hosts the staging server") == ["Staging runs on walrus."]
        assert holdover.ask("probe")["by_meaning"]
        assert holdover.faults() == []
