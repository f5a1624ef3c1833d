"""What `remember` and `revise` do besides for a preference. An agent's is a rule only if typed words bear it out."""

from dataclasses import replace
from typing import Any

from plugin_core.errors import HoldoverError
from plugin_core.extract.rules import is_spoken_by, save_rule
from plugin_core.extract.statements import statements_in
from plugin_core.extract.support import supports
from plugin_core.language.stance import contradicts, repeats
from plugin_core.operations.call import Call
from plugin_core.records import SHARED, Item, Message, Note, owner_of
from plugin_core.store import rules

_RECENT_PROMPTS = 5


def save_preference(call: Call, note: Note, old: Item | None) -> Note:
    """The note itself, or an older one that it repeats. `old` is what it supersedes."""
    said = _cited(call, note) if note.sources else _said_lately(call, note, old)
    if isinstance(old, Note) and repeats(note.text, old.text):  # In other words, it keeps its evidence.
        said = [*(item for item in call.catalog.with_ids(old.sources) if isinstance(item, Message)), *said]
    tags = tuple(tag for tag in note.tags if tag != rules.DISTILLED)
    draft = replace(note, tags=tags, supersedes=(old.id,) if old else ())
    here = call.project()
    if owner_of(note.project) == SHARED and (call.host or said):  # Only one that is saved by hand binds the team.
        draft = replace(draft, project=call.project(note.project).personal_name)
    aliases = [name for name in here.names if owner_of(name) == owner_of(draft.project) and draft.project in here.names]
    if not (kept := save_rule(call.store, draft, said, aliases=aliases)):
        raise HoldoverError(
            "The rule from these messages was rejected or forgotten. It returns only if it is said again."
        )
    if call.host and said and (session := call.session()):
        call.store.state.announce(session.host, session.session, [kept.id])
    return kept


def changes_of_standing(call: Call, note: Note, kind: str | None, new_words: str) -> dict[str, Any]:
    """The fields that must change too when a note gets this kind or these words."""
    sources = call.catalog.with_ids(note.sources)
    if note.kind == rules.KIND and kind not in (None, rules.KIND):  # Any other kind is forgotten with its sources.
        return {"sources": [source.id for source in sources if rules.is_copy_of(note, source)] or None}
    if not call.host or (kind or note.kind) != rules.KIND or (note.kind == kind and not new_words):
        return {}
    own = [source.text for source in sources if isinstance(source, Message) and source.role == "user"]
    is_borne_out = not new_words or any(supports(text, new_words) for text in [*own, note.text])
    return {} if is_borne_out else {"sources": None, "host": call.host}


def _cited(call: Call, note: Note) -> list[Message]:
    cited = [call.item(id) for id in note.sources]
    said = [item for item in cited if isinstance(item, Message) and is_spoken_by(item, call.project().everywhere)]
    if not said:
        raise HoldoverError(f"The user did not type {cited[0].id}. A rule's sources are their own messages.")
    if call.host and not any(supports(prompt.text, note.text, least_share=0) for prompt in said):
        raise HoldoverError("Those messages do not say this. Keep closer to the user's words, or cite others.")
    return said


def _said_lately(call: Call, note: Note, old: Item | None) -> list[Message]:
    """This turn's prompt may not be stored yet. Then capture makes the connection."""
    if not (call.host and (session := call.session())):
        return []
    catalog, forgotten = call.catalog, call.store.tombstones.ids()
    prompts = catalog.with_keys(catalog.ends_of_session(session.host, session.session, "user", 0, _RECENT_PROMPTS))
    outdated = (old.id, *old.sources) if isinstance(old, Note) else (old.id,) if old else ()
    return [
        prompt
        for prompt in prompts
        if prompt.id not in outdated
        and rules.evidence_ban(prompt.id) not in forgotten
        and supports(prompt.text, note.text)
        and not any(contradicts(stated, note.text) for stated in statements_in(prompt))
    ][-1:]
