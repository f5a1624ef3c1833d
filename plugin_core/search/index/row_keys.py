"""The chunk that each of a table's rows stands for. An index gives row ids, and LanceDB reads keys for them slowly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class RowKeys:
    """A row that is moved gets an id that no row has had, so these may become incomplete, but never wrong."""

    def __init__(self, table: Any) -> None:
        self.table = table
        """They hold for this handle alone. A table that is made anew uses the same ids again."""
        rows = table.search().with_row_id(True).select(["key"]).limit(None).to_arrow()
        order = np.argsort(ids := rows["_rowid"].to_numpy(), kind="stable")
        self._ids, self._keys = ids[order], rows["key"].to_numpy()[order]

    def of(self, ids: NDArray[np.uint64]) -> list[int] | None:
        """None unless all of them are known."""
        places = np.searchsorted(self._ids, ids)
        places = places[places < len(self._ids)]
        return list(self._keys[places].tolist()) if np.array_equal(self._ids[places], ids) else None
