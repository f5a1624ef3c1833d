"""Notes from new prompts that ask for one outright: "remember that…", "save this", "from now on…"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plugin_core.language import requests as wording
from plugin_core.language.typed import masked, own_words, sentences_of, without_blocks
from plugin_core.records import GLOBAL, Message, Note, derived_id
from plugin_core.rules import rulebook
from plugin_core.rules.phrases import (
    EVERY_PROJECT_NAMED,
    MAY_BE_A_RULE,
    NEEDS_ITS_CONTEXT,
    THIS_TASK_ONLY,
    WISH,
    after_from_now_on,
)
from plugin_core.rules.rulebook import in_force
from plugin_core.rules.saving import confirm_quoted, draft_rule, own_project, save_rule
from plugin_core.store import queries
from plugin_core.store.muted import muted_ids
from plugin_core.store.standing import current
from plugin_core.store.store import Store
from plugin_core.util.text import clip, one_line
from plugin_core.util.times import now
from plugin_core.vault.mutes import lines_to_add

_MAX_CHARACTERS = 2_000
_LONGEST_RULE = 300
_CLOCK_SLACK_SECONDS = 60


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
            if note := requested_note(message, patterns, reply):
                _save_note(store, replace(note, project=note.project or everywhere))
            learned += _save_rules(store, message, patterns, everywhere) if message.is_typed else []
    return learned


def requested_rule(prompt: str, patterns: Sequence[str]) -> str:
    """The rule that a prompt asks for, if that request is its whole first paragraph and leaves no doubt."""
    request = prompt.strip().partition("\n\n")[0].strip()
    if len(request) > _LONGEST_RULE or sentences_of(request) != [request] or re.search("[?？]", request):
        return ""
    rule = after_from_now_on(request)
    if (match := wording.first_request(request, patterns)) and not match.start():
        content = _content(request[match.end() :])
        rule = content if _says_how_to_work(request, content) else ""
    is_doubtful = THIS_TASK_ONLY.matches(rule) or NEEDS_ITS_CONTEXT.matches(rule)
    return "" if is_doubtful or (rule.isascii() and len(rule.split()) < 2) else rule


def is_for_the_agent_to_judge(prompt: str, patterns: Sequence[str]) -> bool:
    """Whether it may state a rule that no pattern should save, or one that may hold beyond this project."""
    if rule := requested_rule(prompt, patterns):
        return bool(EVERY_PROJECT_NAMED.matches(rule))
    typed = own_words(prompt)
    match = wording.first_request(typed, patterns)
    return bool(
        (match and _says_how_to_work(typed[match.start() :], _content(typed[match.end() :])))
        or MAY_BE_A_RULE.matches(typed)
    )


def requested_note(message: Message, patterns: Sequence[str], previous_reply: Message | None) -> Note | None:
    """A fact or a decision. What says how to work is a rule, or nothing."""
    typed = without_blocks(message.text)
    match = wording.first_request(masked(typed), patterns)
    if not match:
        return None
    text, sources, request = _content(typed[match.end() :]), [message.id], sentences_of(typed[match.start() :])[0]
    if not text:  # "Save this" points back: at the sentences before it, or else at the agent's last answer.
        text = typed[: match.start()].strip()
        if len(text.split()) < 4 and (text.isascii() or len(text) < 6):
            if not previous_reply:
                return None
            text, sources = previous_reply.text, [message.id, previous_reply.id]
    elif _says_how_to_work(request, text) or wording.FOR_THIS_TASK.matches(request):
        return None
    is_global = bool(wording.EVERY_PROJECT.matches(_paragraph_of(match)))
    is_local = not (is_global or message.folder == "." or wording.WHOLE_REPOSITORY.matches(text))
    return Note(
        id=derived_id("n", message.id),
        text=clip(text, _MAX_CHARACTERS),
        time=message.time,
        kind="decision" if wording.DECISION.matches(text) else "fact",
        project=GLOBAL if is_global else message.project,
        host=message.host,
        session=message.session,
        sources=tuple(sources),
        folder=message.folder if is_local else "",
    )


def _save_rules(store: Store, prompt: Message, patterns: Sequence[str], everywhere: str) -> list[Note]:
    """Where the agent has saved the rule already, its wording stands, with the person's beside it."""
    if text := requested_rule(prompt.text, patterns):
        store.glance()
    if (quoted := confirm_quoted(store, prompt, everywhere)) or not text:
        return quoted
    draft = draft_rule(text, prompt, one_line(prompt.text.strip().partition("\n\n")[0]))
    if draft.id in store.tombstones.ids():
        return []
    # A rule that is dated in the future was said before this one all the same: the clock has been set back since.
    said = (
        rulebook.last_said(store.catalog, rule) for rule in in_force(store.catalog, [own_project(prompt), everywhere])
    )
    ahead = [time + 1 for time in said if time > now() + _CLOCK_SLACK_SECONDS]
    rule = save_rule(store, replace(draft, time=max([draft.time, *ahead])))
    if rule.id in muted_ids(store.catalog, everywhere):  # Asking for it again says that it is wanted after all.
        store.tombstones.add(lines_to_add(store.tombstones.ids(), everywhere, [rule.id], is_muted=False))
        store.purge_forgotten()
    return [rule]


def _save_note(store: Store, note: Note) -> None:
    store.glance()
    alike = queries.notes_where(store.catalog, "text", note.text)
    same = [old for old in alike if old.project == note.project and old.folder in ("", note.folder)]
    if note.id not in store.tombstones.ids() and not current(store.catalog, same):
        store.add_note(note)


def _says_how_to_work(request: str, content: str) -> bool:
    return bool(wording.REMINDER.matches(request) or WISH.matches("".join(sentences_of(content)[:1])))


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
