"""Fitting headed lists into a fixed number of characters, so that no list crowds out the others."""

from dataclasses import dataclass

from plugin_core.lifecycle import envelope


@dataclass(frozen=True)
class Line:
    text: str
    ids: tuple[str, ...] = ()
    """The memories that the model needs no second time once it has this line."""
    quoted: tuple[str, ...] = ()
    """Those that it gives only a part of."""


@dataclass(frozen=True)
class Section:
    heading: str
    lines: list[Line]
    """Most important first."""
    weight: float = 1.0
    reverse: bool = False
    """Show the lines that fit in the opposite order: chosen newest first, read oldest first."""


@dataclass(frozen=True)
class Injection:
    text: str = ""
    ids: tuple[str, ...] = ()
    quoted: tuple[str, ...] = ()
    """Every memory that any of the text comes from, so that forgetting one can clear our copy."""


def fit(sections: list[Section], limit: int) -> Injection:
    """The section that has had the least room for its weight always picks next."""
    room = limit - envelope.OVERHEAD
    waiting = {number: list(section.lines) for number, section in enumerate(sections) if section.lines}
    chosen: dict[int, list[Line]] = {number: [] for number in waiting}
    used = dict.fromkeys(waiting, 0)
    while waiting:
        number = min(waiting, key=lambda each: (used[each] / sections[each].weight, -sections[each].weight))
        line = waiting[number].pop(0)
        cost = len(line.text) + 1 + (0 if chosen[number] else len(sections[number].heading) + 6)
        if cost <= room:
            chosen[number].append(line)
            used[number] += cost
            room -= cost
        if not waiting[number]:
            del waiting[number]

    blocks = [_block(sections[number], lines) for number, lines in chosen.items() if lines]
    return injection_of("\n\n".join(blocks), [line for lines in chosen.values() for line in lines])


def injection_of(body: str, lines: list[Line]) -> Injection:
    ids = tuple(id for line in lines for id in line.ids)
    return Injection(envelope.wrap(body), ids, (*ids, *(id for line in lines for id in line.quoted)))


def _block(section: Section, lines: list[Line]) -> str:
    texts = [line.text for line in (reversed(lines) if section.reverse else lines)]
    return "\n".join([f"## {section.heading}", *texts] if section.heading else texts)
