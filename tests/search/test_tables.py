"""The LanceDB tables over a long life."""

from plugin_core.search.index import tables
from plugin_core.search.index.tables import Row, TextTable
from plugin_core.store.queries import Filter


def test_replaced_indexes_do_not_pile_up_in_memory_and_no_row_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_SPARE_CACHE_BYTES", spare := 100_000)
    table, sizes = TextTable(tmp_path / "texts"), []
    for key in range(1, 41):
        table.add([Row(key, "shop", "codex", "message", 0.0)], [f"heron egret n{key}"])
        assert len(table.search({"heron": 1, "egret": 1}, Filter(), 100)) == key
        table.upkeep(grace=60)
        assert table.search({f"n{key}": 3, "heron": 1}, Filter(projects=("shop",)), 1) == [key]
        sizes.append(table._cache.size_bytes)
    assert max(sizes) < 4 * spare
