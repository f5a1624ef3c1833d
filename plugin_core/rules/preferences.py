"""What `remember` and `revise` do besides for a preference. An agent's is a rule only if typed words bear it out."""

from dataclasses import replace
from typing import Any

from plugin_core.calls.call import Call
from plugin_core.errors import HoldoverError
from plugin_core.language.evidence import adds_an_address
from plugin_core.records import RULE, SHARED, UNTIL_ACCEPTED, Item, Message, Note, owner_of
from plugin_core.rules import rulebook
from plugin_core.rules.checks.form import BadCheck, checked
from plugin_core.rules.saving import (
    as_candidate,
    covers,
    is_spoken_by,
    save_rule,
    set_check,
    was_turned_down,
    with_its_prompt,
)

_RECENT_PROMPTS = 20


def save_preference(call: Call, note: Note, old: Item | None) -> Note:
    """The note itself, or an older one in the same words. `old` is what it supersedes."""
    tags = tuple(tag for tag in note.tags if tag != rulebook.DISTILLED)
    draft, here, cited = (
        replace(note, tags=tags, supersedes=(old.id,) if old else ()),
        call.project(),
        _cited(call, note),
    )
    if owner_of(note.project) == SHARED and (call.host or cited):  # Only one that is saved by hand binds the team.
        draft = replace(draft, project=call.project(note.project).personal_name)
    aliases = [name for name in here.names if owner_of(name) == owner_of(draft.project) and draft.project in here.names]
    if not call.host:
        return save_rule(call.store, replace(draft, sources=tuple(prompt.id for prompt in cited)), aliases)
    if isinstance(old, Note) and not covers(draft, old):  # An exception leaves the wider rule in force elsewhere.
        draft = replace(draft, supersedes=())
    draft = _as_far_as_borne_out(call, draft, cited, old)
    if was_turned_down(call.store, draft, aliases):
        raise HoldoverError(
            "The user has rejected or forgotten this rule. Only they can bring it back, with `holdover remember`."
        )
    kept = save_rule(call.store, draft, aliases)
    if not draft.is_candidate and (session := call.session()):
        call.store.state.announce(session.host, session.session, [kept.id])
    return kept


def save_check(call: Call, id: str, given: str | None) -> str | None:
    """Why it was refused, if it was. An empty one takes the check away, and None leaves it be."""
    if given is None:
        return None
    try:
        check = checked(given) if given else ""
        with call.store.locked():
            if (rule := call.note(id)).kind != RULE or rule.imported_from:
                raise BadCheck("only a rule has one. Save it with the kind preference")
            set_check(call.store, rule, check, rulebook.BY_AGENT if call.host else rulebook.BY_PERSON)
    except BadCheck as error:
        return f"The check was refused, since {error}."
    return (
        None if call.note(id).check == check else "The check was refused, since only the user can change this rule's."
    )


def changes_of_standing(call: Call, note: Note, changes: dict[str, Any], has_new_words: bool) -> dict[str, Any]:
    """The fields that must change too when a note gets these. An agent's rewording waits for the person's word."""
    if call.host and rulebook.is_rejected(note):
        raise HoldoverError(f"The user has rejected {note.id}. Only they can bring it back.")
    if (kind := changes.get("kind", note.kind)) != RULE:
        unmarked = {"valid_from": None} if note.is_candidate and "valid_from" not in changes else {}
        return unmarked | ({"status": None} if rulebook.is_rejected(note) else {})
    if kind == note.kind and not has_new_words:
        return {}
    if call.host:
        return {"valid_from": UNTIL_ACCEPTED, "host": note.host or call.host, "confirmed_by": None, "quote": None}
    return {"confirmed_by": rulebook.BY_PERSON} if note.host and not note.is_candidate else {}


def _cited(call: Call, note: Note) -> list[Message]:
    cited = [call.item(id) for id in note.sources]
    said = [item for item in cited if isinstance(item, Message) and is_spoken_by(item, call.project().everywhere)]
    if cited and not said:
        raise HoldoverError(f"The user did not type {cited[0].id}. A rule's sources are their own messages.")
    return said


def _as_far_as_borne_out(call: Call, draft: Note, cited: list[Message], old: Item | None) -> Note:
    """This turn's prompt may not be stored yet. Then it is a candidate until capture makes the connection."""
    catalog, session, prompts = call.catalog, call.session(), cited
    if session and session.command == "remember" and not adds_an_address(f"{draft.title} {draft.text}", ()):
        return replace(draft, sources=(), quote="", confirmed_by=rulebook.BY_PERSON)
    if session and not cited:
        prompts = catalog.with_keys(catalog.ends_of_session(session.host, session.session, "user", 0, _RECENT_PROMPTS))
    since = rulebook.last_said(catalog, old) if isinstance(old, Note) and old.sources else 0
    for prompt in reversed(prompts):
        is_later = not isinstance(old, Note) or (prompt.id not in old.sources and prompt.time >= since)
        if is_later and (found := with_its_prompt(draft, prompt)):
            quoting, is_close = found
            return quoting if is_close else as_candidate(quoting)
    return as_candidate(replace(draft, sources=()))
