"""Saving a review's answer, whoever gave it. Nothing is deleted, and nothing replaces what was said later."""

from dataclasses import replace
from typing import TypedDict

from plugin_core.cards.written import card_text
from plugin_core.errors import HoldoverError
from plugin_core.language.evidence import shared_subject
from plugin_core.projects import Project
from plugin_core.records import CARD, LESSON, Message, Note, derived_id
from plugin_core.review.answer import BadAnswer, Lesson, Remarks, RuleChange, Summary, findings_in, is_borne_out
from plugin_core.review.request import Ticket, subject_of
from plugin_core.rules import rulebook, saving
from plugin_core.rules.checks.form import BadCheck, checked
from plugin_core.rules.rulebook import candidates, in_force
from plugin_core.store import queries, reviews
from plugin_core.store.muted import muted_ids
from plugin_core.store.standing import current
from plugin_core.store.store import Store
from plugin_core.util.times import now

_SESSIONS_FOR_A_RULE = 2


class Saved(TypedDict):
    """Each list holds ids."""

    sessions: int
    prompts: int
    cards: list[str]
    lessons: list[str]
    rules: list[str]
    """Those that have come into force."""
    candidates: list[str]
    retired: list[str]
    """The rules that are no longer in force: replaced, merged, or made candidates."""
    checks_refused: list[str]
    """These are reasons."""


def save_answer(store: Store, project: Project, ticket: Ticket, reply: str, is_from_a_session: bool = False) -> Saved:
    """A session that the answer fails or leaves out stays unread, and that is counted against it.

    An agent in a session may have read a web page besides. So its rules must keep as close as those that it remembers.
    """
    catalog = store.catalog
    with store.locked():
        named = {id for ids in (*ticket.sessions.values(), *ticket.turns.values(), ticket.notes.values()) for id in ids}
        items = {item.id: item for item in catalog.with_ids(named)}
        turns = {id for ids in ticket.turns.values() for id in ids}
        if named - items.keys() or not turns.isdisjoint(muted_ids(catalog, project.everywhere)):
            raise HoldoverError("Some of what was read has been forgotten or muted since, so it must be read again.")
        evidence = (id for item in items.values() if isinstance(item, Note) for id in item.sources)
        items |= {item.id: item for item in catalog.with_ids(list(evidence))}
        unanswered = {first for first, _ in ticket.sessions.values()}
        try:
            findings = findings_in(reply, ticket, items)
        except BadAnswer:
            _count_failures(store, unanswered)
            raise
        before, waiting = in_force(catalog, project.scope), candidates(catalog, project.scope)
        for rule in (rule for rule in findings.doubted if rulebook.is_unconfirmed(catalog, rule)):
            saving.set_aside(store, rule)
        for rule in (rule for rule in findings.confirmed if rule in before and rule not in findings.doubted):
            saving.put_in_force(store, rule.id, rulebook.BY_REVIEW)
        remarks = list(findings.remarks)
        for change in findings.rules:
            saved = _save_rule(store, project, change, saving.LEAST_SHARE if is_from_a_session else 0)
            remarks += [(saved, change.remarks)] if saved and not change.known else []
        by = rulebook.BY_AGENT if is_from_a_session else rulebook.BY_REVIEW
        refused = [_save_remarks(store, saving.stored(store, rule.id), remark, by) for rule, remark in remarks]
        lessons = [_save_lesson(store, lesson) for summary in findings.summaries for lesson in summary.lessons]
        cards = [_save_card(store, summary) for summary in findings.summaries]
        for summary in findings.summaries:
            [session] = reviews.sessions_holding(catalog, [summary.last.id])
            progress = reviews.Progress(summary.last.id, summary.last.time)
            if not reviews.unread_messages(catalog, session, progress):
                progress = reviews.Progress(summary.last.id, session.time, is_whole=True)
            reviews.save_progress(store.state, session, progress)
        _count_failures(store, unanswered - {summary.first.id for summary in findings.summaries})
        had, has = [rule.id for rule in before], [rule.id for rule in in_force(catalog, project.scope)]
        return {
            "sessions": len(findings.summaries),
            "prompts": len(ticket.turns),
            "cards": list(filter(None, cards)),
            "lessons": list(filter(None, lessons)),
            "rules": [id for id in has if id not in had],
            "candidates": list(
                {note.id for note in candidates(catalog, project.scope)} - {note.id for note in waiting}
            ),
            "retired": [id for id in had if id not in has],
            "checks_refused": list(filter(None, refused)),
        }


def _save_remarks(store: Store, rule: Note, remarks: Remarks, by: str) -> str:
    """Why its check was refused, if it was. A statement counts only if it has words in common with the rule."""
    own = set(subject_of(rule.text))
    for name, least in (("file_agrees", len(own) * saving.LEAST_SHARE), ("file_disagrees", 1)):
        id, *subject = getattr(remarks, name) or [""]
        if id and len(own.intersection(subject)) >= least and getattr(rule, name) != rulebook.finding(rule, id):
            store.edit_note(rule.id, {name: rulebook.finding(rule, id)})
    try:
        if remarks.check:
            saving.set_check(store, rule, checked(remarks.check), by)
    except BadCheck as error:
        return f"The check for {rule.id} was refused, since {error}."
    return ""


def _count_failures(store: Store, message_ids: set[str]) -> None:
    sessions = reviews.sessions_holding(store.catalog, list(message_ids))
    for session, progress in zip(sessions, reviews.progress_of(store.catalog, store.state, sessions), strict=True):
        reviews.save_progress(store.state, session, progress._replace(failures=progress.failures + 1, tried=now()))


def _save_rule(store: Store, project: Project, change: RuleChange, least_share: float) -> Note | None:
    """It is in force once the person has stated it as lasting, or asked for it in two sessions."""
    catalog, muted = store.catalog, muted_ids(store.catalog, project.everywhere)
    binding = {rule.id for rule in in_force(catalog, project.scope)} - muted
    standing = binding | {note.id for note in candidates(catalog, project.scope)} - muted
    if any(note.id not in standing for note in filter(None, (change.known, *change.merges))):
        return None  # The person has rejected it, or it has been replaced meanwhile.
    if not (rule := _with_evidence(store, project, change)):
        return None
    # Rules that the person wrote keep their words, and a model's say-so merges nothing that has another subject.
    merged = [
        old
        for old in (saving.stored(store, note.id) for note in change.merges)
        if old.id != rule.id
        and not _is_the_persons(old)
        and saving.covers(rule, old)
        and shared_subject(old.text, [rule.text])
    ]
    sources = saving.joined(*(old.sources for old in merged), rule.sources)
    said = [each for each in catalog.with_ids(sources) if isinstance(each, Message) and each.is_typed]
    is_repeated = len({(each.host, each.session) for each in said}) >= _SESSIONS_FOR_A_RULE
    is_due = change.is_lasting or is_repeated or any(old.id in binding for old in merged)
    holds = rule.id in binding or (is_due and is_borne_out(f"{rule.title} {rule.text}", said, least_share))

    named = [*catalog.with_ids(rule.supersedes if rule.id not in binding else ()), *change.replaces]
    rivals = [old for old in named if isinstance(old, Note) and old.id in standing and saving.covers(rule, old)]
    latest = rulebook.last_said(catalog, rule)
    # A rule that is dated in the future was said earlier all the same: the clock has been set back since.
    later = [old for old in rivals if old.id in binding and latest < rulebook.last_said(catalog, old) <= now()]
    if later and rule.id not in binding:
        store.edit_note(rule.id, {"superseded_by": later[0].id, "supersedes": None})
        return None
    merged = merged if holds else [old for old in merged if old.id not in binding]
    merged += [duplicate for old in merged for duplicate in rulebook.merged_into(catalog, old)]
    retired = [old.id for old in (*rivals, *merged) if old not in later]
    if retired or sources != rule.sources:
        supersedes = saving.joined(rule.supersedes if rule.id in binding else (), retired)
        store.edit_note(rule.id, {"sources": sources or None, "supersedes": supersedes or None})
    for old in merged:
        store.edit_note(old.id, {"superseded_by": rule.id})
    if not (rule.check or rule.check_author) and (old_wording := next((old for old in merged if old.check), None)):
        store.edit_note(rule.id, {"check": old_wording.check, "check_author": old_wording.check_author or None})
    if holds:
        saving.put_in_force(store, rule.id, rulebook.BY_REVIEW if is_due else "")
    return rule


def _with_evidence(store: Store, project: Project, change: RuleChange) -> Note | None:
    """The known rule with the prompts that say it again, or a new candidate."""
    forgotten = store.tombstones.ids()
    said = {prompt: quote for prompt, quote in change.said.items() if rulebook.evidence_ban(prompt.id) not in forgotten}
    sources = tuple(prompt.id for prompt in sorted(said, key=lambda each: each.time))
    if change.known:
        known = saving.stored(store, change.known.id)
        changes: dict[str, object] = {"sources": saving.joined(known.sources, sources)} if sources else {}
        if said and not known.sources and known.host:
            changes["quote"] = next(iter(said.values()))
        if said and change.is_global and not known.folder and known.project == project.personal_name:
            changes["project"] = project.everywhere or "global"
        if changes:
            store.edit_note(known.id, changes)
        return saving.stored(store, known.id)
    if not said:
        return None
    prompt = max(said, key=lambda each: shared_subject(change.text, [said[each]]))
    draft = replace(saving.draft_rule(change.text, prompt, said[prompt]), sources=sources, folder=change.folder)
    draft = replace(draft, id=derived_id("n", rulebook.BY_REVIEW, prompt.id, change.text))
    if change.is_global:
        draft = replace(draft, project=project.everywhere, folder="")
    if saving.was_turned_down(store, draft, project.names) or store.catalog.get(draft.id):
        return None
    saved = saving.save_rule(store, saving.as_candidate(draft), project.names)
    return None if saved.id in muted_ids(store.catalog, project.everywhere) else saved


def _is_the_persons(note: Note) -> bool:
    return note.pinned or not note.host or note.confirmed_by == rulebook.BY_PERSON


def _save_lesson(store: Store, lesson: Lesson) -> str:
    catalog, forgotten, last = store.catalog, store.tombstones.ids(), max(lesson.sources, key=lambda each: each.time)
    id, sources = derived_id("n", LESSON, last.id, lesson.text), tuple(each.id for each in lesson.sources)
    if id in forgotten or all(rulebook.evidence_ban(source, LESSON) in forgotten for source in sources):
        return ""
    if any(old.project == last.project for old in queries.notes_where(catalog, "text", lesson.text)):
        return ""
    holding = current(catalog, lesson.replaces)
    replaceable = (
        old
        for old in lesson.replaces
        if old.id in holding and old.project == last.project and shared_subject(old.text, [lesson.text])
    )
    outdated = tuple(old.id for old in replaceable if old.time < last.time and not (old.pinned or old.imported_from))
    note = Note(id, lesson.text, last.time, lesson.kind, last.project, host=last.host, session=last.session)
    store.add_note(replace(note, tags=(LESSON,), sources=sources, files=tuple(lesson.files), supersedes=outdated))
    for old in outdated:
        store.edit_note(old, {"superseded_by": id})
    return id


def _save_card(store: Store, summary: Summary) -> str:
    """A session has one card, which the review of each later part writes anew."""
    last, text = summary.last, card_text(summary.goal, summary.outcome, summary.open)
    if not summary.goal:
        return ""
    if card := reviews.card_for(store.catalog, last):
        if card.confirmed_by == rulebook.BY_PERSON and card.time >= last.time:
            return ""  # The person has corrected it, knowing all that this review read.
        sources = saving.joined(card.sources[:1], [last.id])
        store.edit_note(card.id, {"sources": sources, "created": last.time, "confirmed_by": None}, text)
        return card.id
    id, sources = derived_id("n", CARD, last.id), saving.joined([summary.first.id, last.id])
    if id in store.tombstones.ids():
        return ""
    store.add_note(Note(id, text, last.time, CARD, last.project, host=last.host, session=last.session, sources=sources))
    return id
