"""Adding our entries to a document that is the user's, and taking them out again."""

from collections.abc import Sequence
from typing import Any

from installers.edits import Entry, Item, Member, Required, is_our_value
from installers.writer.formats import MISSING, Document
from installers.writer.formats.syntax import Address


def add(document: Document, entry: Entry) -> bool:
    """False if the place is taken by something that is not ours."""
    found = document.get(entry.keys)
    if isinstance(entry, Item):
        _add_item(document, entry)
    elif _is_free(found):
        document.put(entry.keys, entry.value)
    elif isinstance(entry, Member):
        if not is_our_value(found, entry.value):
            return False
        _merge(document, entry.keys, entry.value)
    return True


def remove(document: Document, entries: Sequence[Entry], original: Document) -> None:
    """`original` is the file before we first came. It tells which containers were there already, and so must stay."""
    for entry in reversed(entries):
        for address in reversed(locate(document, entry)):
            _vacate(document, address, original)


def locate(document: Document, entry: Entry) -> list[Address]:
    """Every place that holds a version of this entry."""
    if isinstance(entry, Required):
        return []
    places: list[Address] = [entry.keys]
    if isinstance(entry, Item):
        places = _positions(document, entry.keys)
        if entry.group:
            places = [place for group in places for place in _positions(document, (*group, entry.group))]
    return [place for place in places if is_our_value(document.get(place), entry.value)]


def _add_item(document: Document, item: Item) -> None:
    ours = locate(document, item)
    if not ours:
        end = len(_positions(document, item.keys))
        group = ({"matcher": item.matcher} if item.matcher else {}) | {item.group: [item.value]}
        document.put((*item.keys, end), group if item.group else item.value)
        return
    # Codex trusts a hook by its position, so ours is never moved. A second copy would fire twice.
    document.put(ours[0], item.value)
    for copy in reversed(ours[1:]):
        document.drop(_with_emptied_group(document, copy))


def _merge(document: Document, address: Address, value: Any) -> None:
    if isinstance(value, dict) and isinstance(document.get(address), dict):
        for key, inner in value.items():
            _merge(document, (*address, key), inner)
    else:
        document.put(address, value)


def _vacate(document: Document, address: Address, original: Document) -> None:
    """Remove a value, and with it the containers that were made for it alone."""
    address = _with_emptied_group(document, address)
    while len(address) > 1 and len(document.get(address[:-1])) == 1 and _is_free(original.get(address[:-1])):
        address = address[:-1]
    before = original.get(address)
    if before in (None, "") and isinstance(address[-1], str):
        document.put(address, before)
    else:
        document.drop(address)


def _with_emptied_group(document: Document, address: Address) -> Address:
    """A group's last handler takes the group along."""
    in_group = len(address) > 3 and isinstance(address[-1], int) and isinstance(address[-3], int)
    return address[:-2] if in_group and len(document.get(address[:-1])) == 1 else address


def _positions(document: Document, address: Address) -> list[Address]:
    found = document.get(address)
    return [(*address, index) for index in range(len(found))] if isinstance(found, list) else []


def _is_free(value: Any) -> bool:
    return value in (MISSING, None, "")
