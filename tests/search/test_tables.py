"""The LanceDB tables over a long life."""

import numpy as np
import pytest

from plugin_core.search.index import tables
from plugin_core.search.index.tables import Row, TextTable, VectorTable
from plugin_core.search.models.embedder import unit
from plugin_core.store.queries import Filter


def test_replaced_indexes_do_not_pile_up_in_memory_and_no_row_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_SPARE_CACHE_BYTES", spare := 100_000)
    table, sizes = TextTable(tmp_path / "texts"), []
    for key in range(1, 41):
        table.add([Row(key, "shop", "codex", "message", 0.0)], [f"heron egret n{key}"])
        assert len(table.search({"heron": key, "egret": key}, Filter(), 100)) == key
        table.upkeep(grace=60)
        assert table.search({f"n{key}": 1, "heron": key}, Filter(projects=("shop",)), 1) == [key]
        sizes.append(table._cache.size_bytes)
    assert max(sizes) < 4 * spare


def test_hits_keep_their_keys_while_rows_are_added_moved_and_made_anew(tmp_path):
    table = TextTable(tmp_path / "texts")

    def add(keys):
        table.add([Row(key, "shop", "codex", "message", 0.0) for key in keys], [f"heron n{key}" for key in keys])

    def check(keys):
        for _ in ("before warming", "after"):
            assert [table.search({f"n{key}": 1}, Filter(), 9) for key in keys] == [[key] for key in keys]
            assert sorted(table.search({"heron": len(keys)}, Filter(), 9)) == keys
            table.warm()

    add([1, 2, 3])
    check([1, 2, 3])
    add([4])
    table.upkeep(grace=60)
    check([1, 2, 3, 4])
    table.delete([1, 3])
    table.upkeep(grace=60, purge=True)
    check([2, 4])
    table.reset()
    add([5, 6])
    check([5, 6])
    table.reset()
    add([7, 8])
    check([7, 8])


def test_an_index_that_outgrows_the_cache_is_no_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_CACHE_BYTES", 20_000)
    table, keys = TextTable(tmp_path / "texts"), range(1, 3_000)
    table.add([Row(key, "shop", "codex", "message", 0.0) for key in keys], [f"heron n{key}" for key in keys])
    table.warm()
    assert table.search({"n7": 1}, Filter(), 9) == [7]


@pytest.mark.parametrize("indexed", [1, 300])
def test_rows_that_no_index_covers_are_found_and_filtered_also_after_a_restart(tmp_path, indexed, monkeypatch):
    monkeypatch.setattr(tables, "_FEWEST_VECTORS", 256)
    rows = [Row(key, "shop", "codex", "message", 1.0) for key in range(1, indexed + 1)]
    newest = [Row(1001, "shop", "codex", "message", 5.0), Row(1002, "blog", "hermes", "fact", 9.0)]
    vectors = unit(np.random.default_rng(0).standard_normal((indexed + 1, 32)))
    texts, meanings = TextTable(tmp_path / "texts"), VectorTable(tmp_path / "vectors")
    texts.add(rows, ["heron"] * indexed)
    meanings.add(rows, vectors[1:], ["heron"] * indexed)
    for row in newest:
        texts.add([row], ["heron egret"])
        meanings.add([row], vectors[:1], ["heron egret"])

    def check(texts, meanings):
        for filter, expected in (
            (Filter(), {1001, 1002}),
            (Filter(projects=("blog",)), {1002}),
            (Filter(hosts=("codex",), since=2), {1001}),
            (Filter(kinds=("fact",), until=9), set()),
            (Filter(chunk_keys=frozenset([1001])), {1001}),
        ):
            assert set(texts.search({"egret": 2}, filter, 2)) == expected
            assert {key for key, cosine in meanings.search(vectors[0], filter, 2).items() if cosine > 0.99} == expected
        assert len(texts.search({"heron": indexed + 2}, Filter(), 999)) == indexed + 2

    check(texts, meanings)
    check(TextTable(texts.folder), VectorTable(meanings.folder))
    texts.upkeep(grace=60)
    meanings.upkeep(grace=60)
    check(texts, meanings)
