"""Rules in what a person has just typed, found with no language model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from plugin_core.extract.rules import accept_rule, draft_rule, is_spoken_by, own_project, save_rule
from plugin_core.extract.support import supports
from plugin_core.language.practices import FORBIDS, PRACTICES, Practice, practices_asked_for
from plugin_core.language.requests import EVERY_PROJECT
from plugin_core.language.rules import LIMITS_THE_PROMPT, THIS_FOLDER, folder_named, stated_rule, stated_switch
from plugin_core.language.stance import contradicts
from plugin_core.language.typed import own_sentences
from plugin_core.records import Message, Note, derived_id, owner_of
from plugin_core.store import rules
from plugin_core.store.standing import current
from plugin_core.store.store import Store

# A longer prompt is a specification, whose "always" and "never" are about the thing to be built.
_LONGEST_PROMPT = 1_500
_LONGEST_TURN_SECONDS = 6 * 3600
_CLOCK_SLACK_SECONDS = 5
_SESSIONS_FOR_A_PRACTICE = 2
_SESSIONS_SEARCHED = 100


def statements_in(prompt: Message) -> list[str]:
    return list(filter(None, map(stated_rule, _lasting_sentences(prompt))))


def changes_of_mind_in(store: Store, prompt: Message, everywhere: str) -> list[str]:
    """Such as "we switched to npm", which counts only while a rule says to use something else."""
    said = ((sentence, stated_switch(sentence, prompt.text)) for sentence in _lasting_sentences(prompt))
    if not (switches := [text for sentence, text in said if text and not stated_rule(sentence)]):
        return []
    known = rules.rules_among(store.catalog, rules.preferences(store.catalog, [own_project(prompt), everywhere]))
    holding = current(store.catalog, known)
    wishes = [rule.text for rule in known if rule.id in holding and not rule.folder]
    return [text for text in switches if any(contradicts(text, wish) for wish in wishes)]


def _lasting_sentences(prompt: Message) -> list[str]:
    sentences = own_sentences(prompt.text)
    is_for_one_task = sum(map(len, sentences)) > _LONGEST_PROMPT or any(map(LIMITS_THE_PROMPT.matches, sentences))
    return [] if is_for_one_task else sentences


def save_statement(store: Store, text: str, prompt: Message, everywhere: str, is_global: bool = False) -> Note | None:
    """`everywhere` is where the speaker's global notes are filed."""
    draft = draft_rule(text, prompt)
    if is_global or EVERY_PROJECT.matches(text):
        draft = replace(draft, project=everywhere)
    elif folder := folder_named(text) or (prompt.folder if THIS_FOLDER.matches(text) else ""):
        draft = replace(draft, folder="" if folder == "." else folder)
    rule = save_rule(store, draft, [prompt])
    for practice in PRACTICES if rule and FORBIDS.matches(text) else ():
        inferred = store.catalog.get(_id_of(practice, own_project(prompt)))
        if rule and practice.is_named_in(text) and isinstance(inferred, Note) and not inferred.superseded_by:
            store.edit_note(inferred.id, {"superseded_by": rule.id})
    return rule


def confirm_noted(store: Store, prompt: Message, everywhere: str) -> list[Note]:
    """An agent saves a correction in the middle of the turn, before the prompt behind it has been captured."""
    waiting = rules.noted_by_agent(store.catalog, [own_project(prompt), everywhere], prompt.host)
    earliest, latest = prompt.time - _CLOCK_SLACK_SECONDS, prompt.time + _LONGEST_TURN_SECONDS
    return [
        accept_rule(store, note, [prompt.id])
        for note in waiting
        if earliest <= note.time <= latest and supports(prompt.text, note.text)
    ]


def save_practices(store: Store, prompts: Sequence[Message]) -> list[Note]:
    """Rules from steps that were asked for in more than one session. The prompts are stored already."""
    asked = {(practice, prompt.project): prompt for prompt in prompts for practice in _practices_in(prompt)}
    saved = (_save_practice(store, practice, prompt) for (practice, _), prompt in asked.items())
    return [rule for rule in saved if rule]


def _save_practice(store: Store, practice: Practice, prompt: Message) -> Note | None:
    catalog, id = store.catalog, _id_of(practice, own_project(prompt))
    if id in store.tombstones.ids():
        return None
    if isinstance(known := catalog.get(id), Note):
        if current(catalog, [known]):
            store.edit_note(id, {"sources": tuple(dict.fromkeys([*known.sources, prompt.id]))})
        return None
    everywhere = owner_of(own_project(prompt))
    others = rules.preferences(catalog, [own_project(prompt), everywhere])
    if any(practice.is_named_in(other.text) for other in others):  # The person has had their own say on it.
        return None
    follow_ups = rules.prompts_after_edits(catalog, prompt.project, _SESSIONS_SEARCHED)
    holding = current(catalog, asking := [each for each in follow_ups if practice in _practices_in(each)])
    said = [each for each in asking if each.id in holding and is_spoken_by(each, everywhere)]
    if len({each.session for each in said}) < _SESSIONS_FOR_A_PRACTICE:
        return None
    return save_rule(store, replace(draft_rule(practice.rule, said[-1]), id=id), said)


def _practices_in(prompt: Message) -> set[Practice]:
    return set() if len(prompt.text) > _LONGEST_PROMPT else _practices_asked_in(prompt.text)


@lru_cache(maxsize=1_000)
def _practices_asked_in(text: str) -> set[Practice]:
    """An import looks through the same recent prompts after each session."""
    return {practice for sentence in own_sentences(text) for practice in practices_asked_for(sentence)}


def _id_of(practice: Practice, project: str) -> str:
    """The same on every machine, and after any rewording. Its tombstone keeps the rule from being inferred again."""
    return derived_id("n", "practice", project, practice.name)
