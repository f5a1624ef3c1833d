"""The brief's account of recent work: this branch's last sessions in detail, and a line for each of the others."""

from collections.abc import Iterable, Sequence, Set

from plugin_core.cards.card import Card, card_of, stored_exchanges, without_muted
from plugin_core.cards.text import detailed, in_a_line
from plugin_core.cards.usual_commands import usual_checks
from plugin_core.cards.written import written_card
from plugin_core.envelope import Line, Section
from plugin_core.projects import Project, is_default_branch
from plugin_core.records import SHARED, owner_of
from plugin_core.store import sessions
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import withheld_ids
from plugin_core.store.sessions import Whereabouts
from plugin_core.store.state import Context
from plugin_core.util.text import clip, one_line

_SESSIONS_LOOKED_AT = 200
_MOST_READ = 7
_MOST_CARDS, _MOST_LINES = 3, 6
_RECENT_SECONDS = 14 * 86_400
"""Counted back from the latest session, so that a holiday does not empty the list."""
_SMALLEST_CARD, _LARGEST_CARD, _LARGEST_OTHER_CARD = 480, 1_400, 900
_HEADINGS = 170


def work_sections(catalog: Catalog, project: Project, context: Context, room: int) -> list[Section]:
    """The person's own work. People also work through scripts, whose runs are told where there is no other."""
    teammates = _teammates(catalog, project, room // 4)
    taken = _size(teammates.lines) + len(teammates.heading) if teammates.lines else 0

    def sections(*, scripted: bool) -> list[Section]:
        found = sessions.latest(catalog, project.names, _SESSIONS_LOOKED_AT, scripted=scripted, of=project.everywhere)
        found = [each for each in found if (each.session.host, each.session.session) != (context.host, context.session)]
        return _sections(catalog, project, context, room - taken, found)

    persons = sections(scripted=False)
    own = persons if any(section.lines for section in persons[:2]) else sections(scripted=True) or persons
    return [*own, teammates] if teammates.lines else own


def _teammates(catalog: Catalog, project: Project, room: int) -> Section:
    """Only a shared project has any. A line each, since their open steps are not this person's to take up."""
    is_shared = owner_of(project.name) == SHARED
    found = (
        sessions.latest(catalog, [project.name], _MOST_READ, of=project.everywhere, others=True) if is_shared else []
    )
    lines = [in_a_line(card, is_roomy=True) for card in _cards(catalog, found, withheld_ids(catalog, project))]
    while lines and _size(lines) > room:
        lines.pop()
    return Section("Latest work of the user's teammates", lines, weight=0.5)


def _sections(
    catalog: Catalog, project: Project, context: Context, room: int, recent: list[Whereabouts]
) -> list[Section]:
    """Two of work, then the commands."""
    if not recent:
        return []
    branch = "" if is_default_branch(context.branch) else context.branch
    nearby = _in_this_checkout(recent, context.folder)
    here = _on_this_branch(recent, nearby, context.branch)
    since = recent[0].session.time - _RECENT_SECONDS
    muted = withheld_ids(catalog, project)
    own = _cards(catalog, here, muted, branch)
    others = _cards(catalog, [each for each in recent if each not in here and each.session.time > since], muted)
    # A branch that was just cut, or just merged, carries on from what was last done in the same checkout.
    near = {each.session.session for each in nearby}
    before = [card for card in others if card.last.session in near or not (own or near)][:1]
    before = [card for card in before if not own or card.last.time > own[0].last.time]

    checks = [line for line in usual_checks(catalog, recent) if muted.isdisjoint(line.quoted)]
    # A branch is one piece of work, so all of its sessions matter more than any other. The default branch is not.
    listed = own + others if branch else sorted(own + others, key=lambda card: card.last.time, reverse=True)
    told = _told([*own[:1], *before, *own[1:]], listed, own, room - _HEADINGS - _size(checks))
    where = f"on this branch, {clip(one_line(context.branch), 40)}" if context.branch else "here"
    return [
        Section(f"Last sessions {where}", _lines(own, told), weight=4),
        Section("Other recent work, on other branches or worktrees", _lines(others, told)),
        Section("Commands used here to test and lint", checks),
    ]


def _told(in_detail: list[Card], listed: list[Card], own: list[Card], room: int) -> dict[Card, Line]:
    """Shares out the room. Both lists begin with what matters most."""
    in_detail = in_detail[: min(max(room * 3 // 4 // _SMALLEST_CARD, 1), _MOST_CARDS)]
    told: dict[Card, Line] = {}
    for card in [card for card in listed if card not in in_detail][:_MOST_LINES]:
        if _size([*told.values(), line := in_a_line(card, card not in own)]) <= room // 4 or not in_detail:
            told[card] = line
    for number, card in enumerate(in_detail, 1):
        left, waiting = room - _size(told.values()), len(in_detail) - number
        share = min(left - waiting * _SMALLEST_CARD, left * 3 // 5 if waiting else left)
        if card in own:
            told[card] = detailed(card, min(share, _LARGEST_CARD), with_branch=False)
        else:  # An agent could take the open steps of other work for its own.
            told[card] = detailed(card, min(share, _LARGEST_OTHER_CARD), with_branch=True, with_open_steps=False)
    for card in [card for card in listed if card not in in_detail][:_MOST_LINES]:
        line = in_a_line(card, card not in own, is_roomy=card in told)
        if _size((told | {card: line}).values()) <= room:
            told[card] = line
    return told


def _lines(cards: list[Card], told: dict[Card, Line]) -> list[Line]:
    """Cards in detail come before single lines."""
    return sorted((told[card] for card in cards if card in told), key=lambda line: "\n" not in line.text)


def _size(lines: Iterable[Line]) -> int:
    return sum(len(line.text) + 1 for line in lines)


def _in_this_checkout(recent: Sequence[Whereabouts], folder: str) -> list[Whereabouts]:
    """By the paths alone, since a server cannot look. One worktree may lie inside another."""
    folder = folder.replace("\\", "/")
    around = [each.checkout for each in recent if each.checkout and f"{folder}/".startswith(f"{each.checkout}/")]
    return [each for each in recent if each.checkout == max(around, key=len, default=None)]


def _on_this_branch(recent: Sequence[Whereabouts], nearby: Sequence[Whereabouts], branch: str) -> list[Whereabouts]:
    """Where the branch says nothing, the checkout decides."""
    if not is_default_branch(branch):
        return [each for each in recent if branch in (each.first_branch, each.last_branch)]
    unbranched = [each for each in nearby if is_default_branch(each.last_branch)]
    return unbranched or [each for each in recent if branch and each.last_branch == branch]


def _cards(catalog: Catalog, recent: Sequence[Whereabouts], muted: Set[str], branch: str = "") -> list[Card]:
    """Of those that did some work. What a session did after it left `branch` is left out."""
    cards = []
    for where in recent[:_MOST_READ]:
        exchanges = without_muted(stored_exchanges(catalog, where.session), muted)
        count = len(exchanges)
        while branch and exchanges and all(message.branch != branch for message in exchanges[-1].messages):
            exchanges.pop()
        written = written_card(catalog, where.session, muted) if len(exchanges) == count else None
        if (card := card_of(exchanges, written)) and card.work:
            cards.append(card)
    return cards
