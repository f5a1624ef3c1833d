"""Telling the other machines of projects' earlier names. Each machine writes one file, and reads the others'."""

import json
from dataclasses import asdict

from plugin_core.checkouts import RENAMES, Checkouts
from plugin_core.store.store import Store
from plugin_core.util.files import replace_file


def publish_renames(store: Store) -> None:
    """Only names that something is filed under, so that none gives away a project that is paused or forgotten."""
    checkouts, filed = Checkouts(store.home), set(store.catalog.projects())
    renames = {
        name: [asdict(each) for each in tenures]
        for name in sorted(filed.intersection(checkouts.renamed()))
        if (tenures := [each for each in checkouts.earlier_tenures(name) if each.name in filed])
    }
    file = store.vault.root / RENAMES / f"{store.vault.machine}.json"
    if renames or file.exists():
        replace_file(file, json.dumps(renames, indent=1).encode())
