"""The brief's account of recent work: what is unfinished on this branch in full, and a line for each of the rest."""

from collections.abc import Iterable, Sequence, Set

from plugin_core.cards.card import card_for
from plugin_core.cards.progress import RECENT_SECONDS, History, Work
from plugin_core.cards.text import files_line, in_a_line, in_full, when_and_where
from plugin_core.cards.usual_commands import usual_checks
from plugin_core.envelope import Line, Section
from plugin_core.projects import Project, is_default_branch
from plugin_core.records import HOST, SHARED, owner_of
from plugin_core.store import sessions
from plugin_core.store.muted import withheld_ids
from plugin_core.store.sessions import Whereabouts
from plugin_core.store.state import Context, State
from plugin_core.store.store import Store
from plugin_core.util.text import clip, one_line
from plugin_core.util.times import now

_SESSIONS_LOOKED_AT, _MOST_READ, _MOST_BEHIND = 200, 10, 3
_AT_WORK_SECONDS = 600
_RESTED = "rested"
_LINE, _LONG_LINE = 200, 380
"""The room for a card's words. The latest have more."""
_HEADINGS = 130


def note_end_of_turn(state: State, context: Context) -> None:
    state.set_mark(now(), _RESTED, context.host, context.session)


def work_sections(store: Store, project: Project, context: Context, room: int) -> tuple[list[Section], list[Section]]:
    """What is unfinished or under way, and then the rest. Scripted runs are told only where there is nothing else."""
    catalog, muted = store.catalog, withheld_ids(store.catalog, project)
    for scripted in (False, True):
        found = sessions.latest(catalog, project.names, _SESSIONS_LOOKED_AT, scripted=scripted, of=project.everywhere)
        found = [each for each in found if (each.session.host, each.session.session) != (context.host, context.session)]
        history = History(catalog, found, muted, context.repository)
        here = _on_this_branch(found, context)
        elsewhere = [
            each for each in found if each not in here and each.session.time > found[0].session.time - RECENT_SECONDS
        ]
        own, others = history.works(here[:_MOST_READ]), history.works(elsewhere[:_MOST_READ])
        if own or others:
            break

    at_work = [work for work in own + others if _is_at_work(work, store.state)]
    # Older work that nothing shows to be done is marked as unfinished in its line.
    latest = [
        work for work in own[:_MOST_BEHIND] if work.is_unfinished and _is_on(work.card.last.branch, context.branch)
    ]
    in_detail = sorted(latest, key=at_work.__contains__)[:1]
    where = f"on this branch, {clip(one_line(context.branch), 40)}" if context.branch else "here"
    under_way = [in_full(work, True, is_at_work=True) if work in in_detail else _at_work(work) for work in at_work]
    leading = [
        Section(f"Unfinished work {where}", [in_full(work, False) for work in in_detail if work not in at_work], 9),
        Section("Other sessions at work now", under_way, weight=4),
    ]
    checks = Section("Commands that test and lint, and passed when last run", usual_checks(catalog, found, muted))
    teammates = _teammates(store, project, muted, room // 4)
    room -= _HEADINGS + _size(line for section in (*leading, checks, teammates) for line in section.lines)
    own, others = ([work for work in works if work not in at_work + in_detail] for works in (own, others))
    told = _lines(_by_importance(own, others, context.branch), context.branch, room, has_lead=bool(in_detail))
    return leading, [
        Section(f"Last sessions {where}", [told[work] for work in own if work in told], weight=4),
        Section("Other recent work", [told[work] for work in others if work in told], weight=2),
        checks,
        teammates,
    ]


def _is_on(branch: str, present: str) -> bool:
    return branch == present or (is_default_branch(branch) and is_default_branch(present))


def _by_importance(own: list[Work], others: list[Work], branch: str) -> list[Work]:
    """A branch is one piece of work, so its sessions matter more than any other. A default branch is not."""
    if is_default_branch(branch):
        return own[:1] + sorted(own[1:] + others, key=lambda work: work.card.last.time, reverse=True)
    return [*own[:1], *others[:1], *own[1:], *others[1:]]


def _lines(works: list[Work], branch: str, room: int, has_lead: bool) -> dict[Work, Line]:
    """As many as fit, and then each at greater length while there is room."""
    told: dict[Work, Line] = {}
    first = [(work, _LONG_LINE) for work in works[: 0 if has_lead else 1]]
    for work, length in [
        *first,
        *((work, _LINE) for work in works[len(first) :]),
        *((work, _LONG_LINE) for work in works),
    ]:
        line = in_a_line(work, length, with_branch=work.card.last.branch != branch)
        if _size((told | {work: line}).values()) <= room:
            told[work] = line
    return told


def _is_at_work(work: Work, state: State) -> bool:
    """Its turn has no end, it did something minutes ago, and its host has reported neither a stop nor an error."""
    last = work.card.last
    if not work.card.facts.is_cut_off or last.speaker == HOST or now() - last.time > _AT_WORK_SECONDS:
        return False
    return state.last_seen(last.host, last.session) > (state.mark(_RESTED, last.host, last.session) or 0)


def _at_work(work: Work) -> Line:
    title, files = work.card.title(), files_line(" · editing ", work.card.edits)
    text = f"- {when_and_where(work.card.last)}: {title.text} ({title.sources[-1].id}){files.text}"
    return Line(text, quoted=(*(each.id for each in title.sources), *files.quoted))


def _teammates(store: Store, project: Project, muted: Set[str], room: int) -> Section:
    """Only a shared project has any. Their open steps are not this person's to take up."""
    found = []
    if owner_of(project.name) == SHARED:
        found = sessions.latest(store.catalog, [project.name], _MOST_READ, of=project.everywhere, others=True)
    cards = ((where, card_for(store.catalog, where.session.key, muted)) for where in found)
    lines = [in_a_line(Work(card, where), _LINE) for where, card in cards if card and card.facts.has_work]
    while _size(lines) > room:
        lines.pop()
    return Section("Latest work of the user's teammates", lines, weight=0.5)


def _size(lines: Iterable[Line]) -> int:
    return sum(len(line.text) + 1 for line in lines)


def _on_this_branch(recent: Sequence[Whereabouts], context: Context) -> list[Whereabouts]:
    """Where the branch says nothing, the checkout decides: by the paths alone, and one may lie inside another."""
    if not is_default_branch(branch := context.branch):
        return [each for each in recent if branch in (each.first_branch, each.last_branch)]
    folder = context.folder.replace("\\", "/")
    around = [each.checkout for each in recent if each.checkout and f"{folder}/".startswith(f"{each.checkout}/")]
    checkout = max(around, key=len, default=None)
    nearby = [each for each in recent if each.checkout == checkout and is_default_branch(each.last_branch)]
    return nearby or [each for each in recent if branch and each.last_branch == branch]
