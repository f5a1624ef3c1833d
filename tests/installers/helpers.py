"""A made-up host, and ways to run the writer and see what it did."""

import os
from types import SimpleNamespace

from installers.edits import Item, Member
from installers.writer.apply import apply
from installers.writer.changes import to_install, to_uninstall


def made_up_host(folder, *edits, name="made-up"):
    return SimpleNamespace(
        NAME=name,
        TITLE=name.title(),
        folder=lambda context: folder,
        detect=lambda context: True,
        plan=lambda context: list(edits),
        next_steps=lambda context: [],
        problems=lambda context: [],
    )


def handler(python="/old/python"):
    return {"type": "command", "command": f"{python} -I -m holdover.hook made-up", "timeout": 10}


def server(python="/old/python"):
    return {"command": python, "args": ["-I", "-m", "holdover", "mcp"]}


def typical_host(path, python="/old/python"):
    """A host that wants of this file what real hosts want of a file in its format."""
    edits = {
        ".json": [
            Item(path, ("hooks", "Stop"), handler(python), group="hooks"),
            Item(path, ("permissions", "allow"), "holdover_recall"),
            Item(path, ("permissions", "allow"), "holdover_read"),
            Member(path, ("servers", "holdover"), server(python)),
        ],
        ".toml": [Member(path, ("servers", "holdover"), server(python))],
        ".yaml": [Member(path, ("memory", "provider"), "holdover"), Item(path, ("plugins", "enabled"), "holdover")],
    }
    return made_up_host(path.parent, *edits[path.suffix])


def install(host, context):
    changeset = to_install(host, context)
    apply(changeset)
    return changeset


def uninstall(host, context):
    changeset = to_uninstall(host, context)
    apply(changeset)
    return changeset


def snapshot(folder):
    """Every file, link and folder under a folder, with its content and mode."""
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.is_dir() or path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
    }
