"""Making a correction hold: the old note is marked, and so are the messages that say what it said."""

from plugin_core.errors import HoldoverError
from plugin_core.operations.call import Call
from plugin_core.records import Item, Message, Note
from plugin_core.search.query import Filter, Query
from plugin_core.search.specificity import weight_of
from plugin_core.search.terms import terms_of

_MOST_MESSAGES = 20


def supersede(call: Call, old: Item, new: Note) -> None:
    replaced = dict.fromkeys([*new.supersedes, old.id, *_restatements(call, old, new)])
    with call.store.locked():
        call.store.edit_note(new.id, {"supersedes": tuple(replaced)})
        if isinstance(old, Note):
            call.store.edit_note(old.id, {"superseded_by": new.id})


def _restatements(call: Call, old: Item, new: Note) -> list[str]:
    """A note that an agent saved names no message, yet the conversation that led to it would be recalled instead."""
    before, after = _specific_terms(old.text), _specific_terms(new.text)
    dropped, introduced = before - after, after - before
    projects = tuple(call.projects()) if old.project == call.project().everywhere else (old.project,)
    try:
        ranked = call.memory.engine().search(Query(old.text, Filter(projects, kinds=(Message.kind,))))
    except HoldoverError:
        return []

    def restates(held: set[str]) -> bool:
        says_the_old = _holds_most(held, before) and (not dropped or bool(held & dropped))
        return says_the_old and not _holds_most(held, introduced)

    found = (each.id for each in ranked.candidates if each.place and len(before) > 1 and restates(set(each.terms)))
    return list(dict.fromkeys(found))[:_MOST_MESSAGES]


def _holds_most(held: set[str], terms: set[str]) -> bool:
    return 2 * len(held & terms) > len(terms)


def _specific_terms(text: str) -> set[str]:
    return {term for term in terms_of(text) if weight_of(term) > 0.25 or term.isdigit()}
