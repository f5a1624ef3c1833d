"""Links between memories. A link holds a name, and is resolved when it is followed, so its target may come later."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from plugin_core.records import SHARED
from plugin_core.store.catalog import IN_LIST, Catalog
from plugin_core.vault.links import link_name

# On a server no link leads to another person's memory, or it could mark that as superseded.
_OWNER = "substr({0}.project, 1, instr({0}.project || '/', '/') - 1)"
_IN_REACH = f"""(here.project NOT GLOB '@*' OR there.project NOT GLOB '@*'
                 OR {_OWNER.format("there")} IN ({_OWNER.format("here")}, '{SHARED}'))"""
# A name is looked for in the link's own project and among global notes. An id reaches any project.
_RESOLVED = """
SELECT here.id, relation, there.id FROM links JOIN items here ON here.key = links.item
JOIN names ON names.name = target JOIN items there ON there.key = names.item
WHERE {wanted} AND here.key != there.key AND {in_reach}
  AND (there.project IN (here.project, '') OR here.project = '' OR there.id = target
       OR there.project = substr(here.project, 1, instr(here.project, '/') - 1))
UNION
SELECT here.id, relation, there.id FROM links JOIN items here ON here.key = links.item
JOIN items there ON there.id = target WHERE {wanted} AND there.kind = 'message' AND {in_reach}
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
    ids = list(ids)
    return list(dict.fromkeys([*edges_from(catalog, ids), *edges_to(catalog, ids)]))


def edges_from(catalog: Catalog, ids: Iterable[str], relation: str = "") -> list[Edge]:
    return _edges(catalog, "here", ids, relation)


def edges_to(catalog: Catalog, ids: Iterable[str], relation: str = "") -> list[Edge]:
    return _edges(catalog, "there", ids, relation)


def _edges(catalog: Catalog, side: str, ids: Iterable[str], relation: str) -> list[Edge]:
    wanted = f"{side}.id IN (SELECT value FROM json_each(?1)) AND ?2 IN ('', relation)"
    sql = _RESOLVED.format(wanted=wanted, in_reach=_IN_REACH)
    return [Edge(*row) for row in catalog.db.rows(sql, json.dumps(list(ids)), relation)]


def named(catalog: Catalog, name: str) -> list[str]:
    """The ids of the notes that a link with this name could mean."""
    return catalog.db.column("SELECT id FROM names JOIN items ON items.key = item WHERE name = ?", link_name(name))


def broken_links(catalog: Catalog, ids: Iterable[str]) -> list[Edge]:
    sql = f"""SELECT id, relation, target FROM links JOIN items here ON here.key = item WHERE id {IN_LIST}
              AND NOT EXISTS (SELECT 1 FROM names JOIN items there ON there.key = names.item
                              WHERE name = target AND {_IN_REACH})
              AND NOT EXISTS (SELECT 1 FROM items there WHERE there.id = target AND {_IN_REACH})
              AND relation NOT IN ('source', 'supersedes')"""
    return [Edge(*row) for row in catalog.db.rows(sql, json.dumps(list(ids)))]


def ids_naming(catalog: Catalog, target: str) -> list[str]:
    return catalog.db.column("SELECT id FROM links JOIN items ON key = item WHERE target = ?", target)
