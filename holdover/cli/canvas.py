"""A note's neighbourhood as a JSON Canvas file (jsoncanvas.org), which Obsidian opens."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from plugin_core.calls.results import Described
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.operations.links import Neighbourhood
from plugin_core.records import derived_id
from plugin_core.settings import load_settings
from plugin_core.store.store import Store
from plugin_core.util.files import replace_file

Data = dict[str, Any]

_WIDTH, _HEIGHT, _ACROSS, _DOWN = 360, 200, 560, 240
_START_COLOUR = "4"
_OURS = "holdover-"


def write_canvas(path: Path, neighbourhood: Neighbourhood) -> int:
    """Gives the number of cards."""
    if path.exists() and not _is_ours(path):
        raise HoldoverError(f"{path} holds something that holdover did not draw. Choose another name, or delete it.")
    canvas = _canvas(neighbourhood, _note_files(path, _columns(neighbourhood)))
    replace_file(path, json.dumps(canvas, indent="\t").encode())
    return len(canvas["nodes"])


def _columns(neighbourhood: Neighbourhood) -> dict[int, list[Described]]:
    """The note is in column 0, with each step along its links one further right, and similar notes on its left."""
    columns = {-1: neighbourhood["similar"], 0: [neighbourhood["start"]]}
    for item in neighbourhood["nodes"]:
        columns.setdefault(item["depth"], []).append(item)
    return columns


def _canvas(neighbourhood: Neighbourhood, files: Mapping[str, str]) -> Data:
    start, nodes = neighbourhood["start"]["id"], []
    for column, items in _columns(neighbourhood).items():
        for row, item in enumerate(items):
            place = {"x": column * _ACROSS, "y": (2 * row + 1 - len(items)) * _DOWN // 2}
            content = {"type": "file", "file": files[item["id"]]} if item["id"] in files else _text_card(item)
            colour = {"color": _START_COLOUR} if item["id"] == start else {}
            nodes.append({"id": _OURS + item["id"], **content, **place, "width": _WIDTH, "height": _HEIGHT, **colour})
    edges = [_edge(edge["source"], edge["relation"], edge["target"]) for edge in neighbourhood["edges"]]
    edges += [_edge(start, "similar", item["id"]) | {"toEnd": "none"} for item in neighbourhood["similar"]]
    return {"nodes": nodes, "edges": edges}


def _text_card(item: Described) -> Data:
    """A card's text is Markdown. Indented as code, stored words cannot load an image or embed another note."""
    lines = filter(None, (item.get("title"), item["summary"], item["id"]))
    return {"type": "text", "text": "\n".join(f"    {line}" for line in lines)}


def _edge(source: str, label: str, target: str) -> Data:
    id = derived_id(_OURS, source, label, target)
    return {"id": id, "fromNode": _OURS + source, "toNode": _OURS + target, "label": label}


def _note_files(canvas: Path, columns: Mapping[int, list[Described]]) -> dict[str, str]:
    """A canvas can show a note's own file only from within the same Obsidian vault, which may hold ours."""
    home = Home.locate()
    if (settings := load_settings(home, os.environ)).server:
        return {}
    store = Store(home, settings)
    root = store.vault.root.resolve()
    top = next((folder for folder in (root, *root.parents) if (folder / ".obsidian").is_dir()), root)
    if not canvas.resolve().is_relative_to(top):
        return {}
    notes = (item["id"] for items in columns.values() for item in items if item["kind"] != "message")
    return {id: (root / name).relative_to(top).as_posix() for id in notes if (name := store.catalog.file_of(id))}


def _is_ours(path: Path) -> bool:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        canvas = json.loads(path.read_bytes())
        return all(part["id"].startswith(_OURS) for part in (*canvas["nodes"], *canvas["edges"]))
    return False
