"""One line for the person, which the model never sees: what the agent was given, or what was learned."""

import re
from collections.abc import Container, Sequence

from plugin_core.envelope import ids_in
from plugin_core.projects import Project
from plugin_core.records import CARD, Item, Message, Note
from plugin_core.review import TO_SWITCH_ON
from plugin_core.review.queue import queue_of
from plugin_core.rules import rule_log, rulebook
from plugin_core.rules.rulebook import in_force
from plugin_core.store.catalog import Catalog
from plugin_core.store.state import Context
from plugin_core.store.store import Store
from plugin_core.util.text import clip, counted, one_line, printable
from plugin_core.util.times import now

_QUOTE_CHARACTERS = 60
_MOST_IDS = 3
_WEEK_SECONDS = 7 * 86_400
_QUOTED_IN_PART = re.compile(r"\(([mn][a-z2-7]{12})\)")


def given(catalog: Catalog, project: Project, context: Context, text: str) -> str:
    """`text` is what the model gets. A memory in it may quote any id, which on a server could be somebody else's."""
    ids = [*ids_in(text), *_QUOTED_IN_PART.findall(text)]
    items = [item for item in _items(catalog, ids) if project.is_told(item)]
    if items[_MOST_IDS:]:
        return f"holdover recalled {_overview(catalog, context, items)}"
    is_cure = bool(items) and isinstance(items[0], Message) and items[0].role == "error"
    return _line("recalled the cure for" if is_cure else "recalled", items)


def learned(store: Store, context: Context) -> str:
    """Each note that `State.announce` was told of is named once, unless it has been forgotten since."""
    notes = _items(store.catalog, store.state.take_announcements(context))
    replaced = _items(store.catalog, [id for note in notes if isinstance(note, Note) for id in note.supersedes])
    replaced = [old for old in replaced if old.project in {note.project for note in notes}]
    return _line("learned", notes) + (f', in place of "{_quote(replaced[-1])}"' if replaced else "")


def reviewed(store: Store, project: Project) -> str:
    """What reviews have done to the project's rules since the person was last told."""
    if not (ids := store.state.mark("news", project.personal_name)):
        return ""
    store.state.set_mark(None, "news", project.personal_name)
    binding, notes = {rule.id for rule in in_force(store.catalog, project.scope)}, _items(store.catalog, ids)
    new, retired = ([note for note in notes if (note.id in binding) == holds] for holds in (True, False))
    return "; ".join(filter(None, (_line("learned", new), _line("retired", retired))))


def stopped(catalog: Catalog, project: Project, reason: str, is_the_end: bool) -> str:
    named = [item for item in _items(catalog, ids_in(reason)) if project.is_told(item)]
    return _line("sent the agent back for" if is_the_end else "stopped a call for", named)


def troubled(store: Store, project: Project, stated: Container[str]) -> str:
    """A rule that needs the person's decision, once a week. `stated` is as in `Hook`."""
    for rule in in_force(store.catalog, project.scope):
        if rulebook.found_for(rule, rule.file_disagrees) in stated:
            trouble = "An instruction file here conflicts with"
        elif rule.check and rule_log.is_often_overridden(store, rule):
            trouble = "Agents keep overriding"
        else:
            continue
        if now() - (store.state.mark(trouble, project.everywhere, rule.id) or 0) > _WEEK_SECONDS:
            store.state.set_mark(now(), trouble, project.everywhere, rule.id)
            return f'{trouble} "{_quote(rule)}" ({rule.id}). See `holdover rules`'
    return ""


def unread(store: Store, project: Project) -> str:
    """Once a week, while the review is off. The first week begins when it is first found to be off."""
    told = store.state.mark("told of unread", project.everywhere)
    if told and now() - told < _WEEK_SECONDS:
        return ""
    count = sum(each["prompts"] > 0 for each in queue_of(store, project.names, project.everywhere)) if told else 0
    if count or not told:
        store.state.set_mark(now(), "told of unread", project.everywhere)
    unread = f"holdover has not read {counted(count, 'session')} here for rules and lessons"
    return f"{unread}, since its review is off. {TO_SWITCH_ON}" if count else ""


def _overview(catalog: Catalog, context: Context, items: list[Item]) -> str:
    """A brief holds too much to quote, and the first of its lines says nothing about the rest."""
    notes = [item for item in items if isinstance(item, Note) and item.kind != CARD]
    rule_count = len(rulebook.rules_among(catalog, notes))
    sessions = {(item.host, item.session) for item in items if item.kind in (Message.kind, CARD)}
    earlier = sessions - {(context.host, context.session)}
    counts = {"rule": rule_count, "note": len(notes) - rule_count, "earlier session": len(earlier)}
    parts = [counted(number, noun) for noun, number in counts.items() if number]
    *others, last = parts if sessions == earlier else [*parts, "this session's work"]
    return f"{', '.join(others)} and {last}" if others else last


def _items(catalog: Catalog, ids: Sequence[str]) -> list[Item]:
    return [item for id in dict.fromkeys(ids) if (item := catalog.get(id))]


def _line(verb: str, items: list[Item]) -> str:
    if not items:
        return ""
    ids = [item.id for item in items[:_MOST_IDS]]
    others = f" and {len(items) - 1} more" if items[1:] else ""
    return f'holdover {verb} "{_quote(items[0])}"{others} ({", ".join(ids)}{", …" if items[_MOST_IDS:] else ""})'


def _quote(item: Item) -> str:
    words = (item.title or item.text) if isinstance(item, Note) else item.text
    return clip(one_line(printable(words[: _QUOTE_CHARACTERS * 10])), _QUOTE_CHARACTERS)
