"""Notes from new prompts: requests to remember ("remember that…", "save this"), and statements of a rule."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plugin_core.extract.statements import changes_of_mind_in, confirm_noted, save_statement, statements_in
from plugin_core.extract.support import supports
from plugin_core.language import requests as wording
from plugin_core.language.rules import (
    EACH_TIME,
    FOREIGN_RULE,
    NEEDS_ITS_CONTEXT,
    THIS_TASK_ONLY,
    WHOLE_REPOSITORY,
    stated_rule,
)
from plugin_core.language.stance import corrects
from plugin_core.language.typed import masked, sentences_of, without_blocks
from plugin_core.records import GLOBAL, Message, Note, derived_id
from plugin_core.store import queries, rules
from plugin_core.store.standing import current
from plugin_core.store.store import Store
from plugin_core.util.text import clip

_MAX_CHARACTERS = 2_000
_NOTES_COMPARED = 500
_LONGEST_CORRECTED = 200


def save_requested_notes(store: Store, patterns: Sequence[str], messages: list[Message], everywhere: str) -> list[Note]:
    """Only a new message makes a note, so one that its owner deleted stays deleted. Call this before storing them.

    It returns the rules that were made or said again.
    """
    prompts = {message.id for message in store.unknown([message for message in messages if message.role == "user"])}
    reply = queries.last_of_role(store.catalog, messages[0], "assistant") if prompts else None
    learned = []
    for message in messages:
        if message.role == "assistant":
            reply = message
        elif message.id in prompts:
            learned += _save_from(store, message, requested_note(message, patterns, reply), everywhere)
    return learned


def requested_note(message: Message, patterns: Sequence[str], previous_reply: Message | None) -> Note | None:
    typed = without_blocks(message.text)
    match = wording.first_request(masked(typed), patterns)
    if not match:
        return None
    text, sources = _content(typed[match.end() :]), [message.id]
    is_reminder = bool(wording.REMINDER.matches(typed[match.start() :]))
    if not text:  # "Save this" points back: at the sentences before it, or else at the agent's last answer.
        text = typed[: match.start()].strip()
        if len(text.split()) < 4 and (text.isascii() or len(text) < 6):
            if not previous_reply:
                return None
            text, sources = previous_reply.text, [message.id, previous_reply.id]
    elif _is_for_this_task(typed, match, is_reminder):
        return None
    is_global = bool(wording.EVERY_PROJECT.matches(_paragraph_of(match)))
    is_rule = len(sources) == 1 and _is_rule(text, is_reminder, is_global)
    is_local = not (is_global or message.folder == "." or WHOLE_REPOSITORY.matches(text))
    return Note(
        id=derived_id("n", message.id),
        text=clip(wording.without_next_task(text) if is_rule else text, _MAX_CHARACTERS),
        time=message.time,
        kind=rules.KIND if is_rule else "decision" if wording.DECISION.matches(text) else "fact",
        project=GLOBAL if is_global else message.project,
        host=message.host,
        session=message.session,
        sources=tuple(sources),
        folder=message.folder if is_local else "",
    )


def _save_from(store: Store, prompt: Message, requested: Note | None, everywhere: str) -> list[Note]:
    stated = [text for text in statements_in(prompt) if not (requested and text in requested.text)]
    stated += changes_of_mind_in(store, prompt, everywhere)
    if requested or stated:
        store.glance()
    confirmed = confirm_noted(store, prompt, everywhere)
    is_global = bool(requested and requested.project == GLOBAL)
    if requested and requested.kind == rules.KIND:
        stated.insert(0, requested.text)
    elif requested:
        _save_note(store, replace(requested, project=requested.project or everywhere))
    # Where the agent has saved the rule already, its wording stands.
    new = (text for text in stated if not any(supports(rule.text, text, least_share=0.6) for rule in confirmed))
    return [*confirmed, *filter(None, (save_statement(store, text, prompt, everywhere, is_global) for text in new))]


def _save_note(store: Store, note: Note) -> None:
    alike = queries.notes_where(store.catalog, "text", note.text)
    same = [old for old in alike if old.project == note.project and old.folder in ("", note.folder)]
    if note.id in store.tombstones.ids() or current(store.catalog, same):
        return
    outdated = _corrected_by(store, note)
    store.add_note(replace(note, supersedes=outdated))
    for id in outdated:
        store.edit_note(id, {"superseded_by": note.id})


def _corrected_by(store: Store, note: Note) -> tuple[str, ...]:
    """The earlier notes whose very words it takes back, as "on Thursdays, not Tuesdays" does."""
    if len(note.text) > _LONGEST_CORRECTED:
        return ()
    others = queries.newest_notes(store.catalog, [note.project], ["fact", "decision"], _NOTES_COMPARED)
    earlier = (old for old in others if old.time <= note.time and old.folder == note.folder and not old.imported_from)
    outdated = [old for old in earlier if len(old.text) <= _LONGEST_CORRECTED and corrects(note.text, old.text)]
    return tuple(sorted(current(store.catalog, outdated)))


def _is_for_this_task(typed: str, match: re.Match[str], is_reminder: bool) -> bool:
    """A fact that holds "for now" is still worth keeping. An instruction is not."""
    [sentence, *_] = sentences_of(typed[match.start() :])
    content = _content(sentence[len(match[0].lstrip()) :])
    if not (is_reminder or wording.COMMAND.matches(content)):
        return bool(wording.FOR_THIS_TASK.matches(sentence))
    is_one_off = wording.ONE_OFF.matches(content) and not EACH_TIME.matches(content)
    return bool(THIS_TASK_ONLY.matches(sentence) or NEEDS_ITS_CONTEXT.matches(content) or is_one_off)


def _is_rule(text: str, is_reminder: bool, is_global: bool) -> bool:
    first = "".join(sentences_of(text)[:1])
    is_habit = is_reminder and (is_global or EACH_TIME.matches(first))
    is_wish = wording.PREFERENCE.matches(text) or wording.COMMAND.matches(first) or FOREIGN_RULE.matches(first)
    return bool(is_habit or is_wish or stated_rule(first))


def _paragraph_of(match: re.Match[str]) -> str:
    before, after = match.string[: match.start()], match.string[match.start() :]
    return before.rpartition("\n\n")[2] + after.partition("\n\n")[0]


def _content(rest: str) -> str:
    """What follows a request in its paragraph, in the user's own words."""
    if rest[:1] in ".!。！":
        return ""
    rest = wording.without_closing_request(rest.lstrip(" \t\n:,-–—：，、").partition("\n\n")[0].strip())
    rest = wording.as_instruction(rest)
    return rest.removesuffix("?") if len(rest.split()) > 1 or not rest.isascii() else ""
