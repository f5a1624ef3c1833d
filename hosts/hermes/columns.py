"""Hermes keeps JSON in text columns."""

import json
from typing import Any


def json_in(column: object) -> Any:
    """None for a column that is empty or holds anything else."""
    try:
        return json.loads(column) if isinstance(column, str) else None
    except (ValueError, RecursionError):
        return None
