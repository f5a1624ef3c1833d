"""Links between memories. A link holds a name, and is resolved when it is followed, so its target may come later."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from plugin_core.catalog import IN_LIST, Catalog
from plugin_core.vault.links import link_name

# A name is looked for in the link's own project and among global notes. An id reaches anything.
_RESOLVED = """
SELECT here.id, relation, there.id FROM links JOIN items here ON here.key = links.item
JOIN names ON names.name = target JOIN items there ON there.key = names.item
WHERE {side}.id {in_list} AND here.key != there.key
  AND (there.project IN (here.project, '') OR here.project = '' OR there.id = target
       OR there.project = substr(here.project, 1, instr(here.project, '/') - 1))
UNION
SELECT here.id, relation, there.id FROM links JOIN items here ON here.key = links.item
JOIN items there ON there.id = target WHERE {side}.id {in_list} AND there.kind = 'message'
"""


@dataclass(frozen=True)
class Edge:
    source: str
    relation: str
    target: str

    def other_end(self, id: str) -> str:
        return self.target if id == self.source else self.source


def edges_of(catalog: Catalog, ids: Iterable[str]) -> list[Edge]:
    """Every link from or to these memories."""
    listed = json.dumps(list(ids))
    queries = (_RESOLVED.format(side=side, in_list=IN_LIST) for side in ("here", "there"))
    return list(dict.fromkeys(Edge(*row) for sql in queries for row in catalog.db.rows(sql, listed, listed)))


def named(catalog: Catalog, name: str) -> list[str]:
    """The ids of the notes that a link with this name could mean."""
    return catalog.db.column("SELECT id FROM names JOIN items ON items.key = item WHERE name = ?", link_name(name))


def broken_links(catalog: Catalog, ids: Iterable[str]) -> list[Edge]:
    sql = f"""SELECT id, relation, target FROM links JOIN items ON items.key = item WHERE id {IN_LIST}
              AND target NOT IN (SELECT name FROM names) AND target NOT IN (SELECT id FROM items)
              AND relation NOT IN ('source', 'supersedes')"""
    return [Edge(*row) for row in catalog.db.rows(sql, json.dumps(list(ids)))]
