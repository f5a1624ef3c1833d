"""Finding ids and sessions' names by how they begin."""

import json
from collections.abc import Sequence

from plugin_core.store.catalog import IN_LIST, Catalog

_BEGINS = "{0} >= ?1 AND {0} < ?1 || char(1114111)"
_IN_PROJECTS = IN_LIST.replace("?", "?2")


def ids_beginning(catalog: Catalog, prefix: str, projects: Sequence[str], limit: int) -> list[str]:
    sql = f"SELECT id FROM items WHERE {_BEGINS.format('id')} AND +project {_IN_PROJECTS} ORDER BY id LIMIT ?3"
    return catalog.db.column(sql, prefix, json.dumps(projects), limit)


def sessions_beginning(catalog: Catalog, prefix: str, projects: Sequence[str], limit: int) -> dict[str, str]:
    """Each with its host. A session of just that name comes first."""
    sql = f"""SELECT session, host FROM sessions WHERE {_BEGINS.format("session")} AND project {_IN_PROJECTS}
              GROUP BY session ORDER BY session LIMIT ?3"""
    return dict(catalog.db.rows(sql, prefix, json.dumps(projects), limit))
