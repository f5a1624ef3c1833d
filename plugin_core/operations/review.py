"""The review's side of the memory: what is unread, a request, and saving the answer. A server offers these too."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import TypedDict

from plugin_core.calls.arguments import AllProjects, ProjectName
from plugin_core.calls.call import Call
from plugin_core.calls.results import Described, described
from plugin_core.cards.usual_commands import usual_checks
from plugin_core.errors import HoldoverError
from plugin_core.projects import Project, project_given
from plugin_core.records import Message, Note, derived_id, is_global, owner_of
from plugin_core.review.queue import Queued, own, queue_of
from plugin_core.review.request import MOST_PROMPTS, MOST_TOKENS, Surroundings, Ticket, write_request
from plugin_core.settings import Settings
from plugin_core.store import queries, reviews
from plugin_core.store.muted import muted_ids
from plugin_core.store.queries import StoredSession
from plugin_core.store.sessions import latest

_LESSON_KINDS = ("decision", "fact", "procedure")
_NOTES_CONSIDERED, _SESSIONS_FOR_COMMANDS = 30, 25
_TICKET = re.compile(r'"(t[a-z2-7]{12})"')


class Queue(TypedDict):
    sessions: list[Queued]


class Request(TypedDict):
    id: str
    """The answer is saved under this. It is empty if those sessions had nothing to read."""
    text: str
    sessions: int
    prompts: int


class Reviewed(TypedDict):
    sessions: int
    prompts: int
    cards: list[str]
    lessons: list[Described]
    rules: list[Described]
    candidates: list[Described]
    retired: list[Described]
    checks_refused: list[str]
    bad_answer: str | None
    """Why nothing was saved. That has been counted against its sessions."""


def review_queue(
    call: Call, project: ProjectName = None, all_projects: AllProjects = False, again: bool = False
) -> Queue:
    """With `again`, all of it first counts as unread."""
    call.catch_up()
    here = call.project(project)
    projects = [name for name in call.projects() if not is_global(name)] if all_projects else here.names
    if again:
        for session in _own_sessions(call, [each["id"] for each in queue_of(call.store, projects, here.everywhere)]):
            reviews.save_progress(call.store.state, session, reviews.Progress())
    return {"sessions": queue_of(call.store, projects, here.everywhere)}


def review_request(
    call: Call,
    ids: Sequence[str],
    readable: Sequence[str],
    room: int = MOST_TOKENS,
    most_prompts: int = MOST_PROMPTS,
    statements: Sequence[Sequence[str]] = (),
) -> Request:
    """The first two lists hold ids from `review_queue`. `room` is in tokens, and covers the instructions too.

    `statements` are those of the project's instruction files, each an id and a text.
    """
    call.catch_up()
    if not (sessions := _own_sessions(call, ids)):
        return {"id": "", "text": "", "sessions": 0, "prompts": 0}
    project = _project_of(call, sessions[0].project)
    sessions = [session for session in sessions if session.project in project.names]
    permitted = {(each.host, each.session) for each in (*sessions, *_own_sessions(call, readable))}
    muted, nearest = muted_ids(call.catalog, project.everywhere), partial(_nearest, call, project)
    recent = latest(call.catalog, project.names, _SESSIONS_FOR_COMMANDS)
    recent = [each for each in recent if (each.session.host, each.session.session) in permitted]
    commands = [line.text[2:].rpartition(" (")[0] for line in usual_checks(call.catalog, recent, muted)]
    surroundings = Surroundings(commands, statements)
    text, ticket = write_request(call.store, project, sessions, permitted, nearest, room, most_prompts, surroundings)
    if not ticket.turns:
        return {"id": "", "text": "", "sessions": 0, "prompts": 0}
    id = derived_id("t", asdict(ticket))
    call.store.state.set_mark(asdict(ticket), "review", project.everywhere, id)
    return {"id": id, "text": text, "sessions": len(ticket.sessions), "prompts": len(ticket.turns)}


def save_review(call: Call, answer: str, id: str = "", unattended: bool = False) -> Reviewed:
    """`answer` is the model's reply as it came. The request's id may be in there instead.

    A bad answer is an error, unless `unattended`.
    """
    from plugin_core.review.answer import BadAnswer  # These import pydantic, which a worker seldom needs.
    from plugin_core.review.saving import save_answer

    call.catch_up()
    state, everywhere = call.store.state, call.project().everywhere
    id = id or "".join(_TICKET.findall(answer)[:1])
    if not (issued := state.mark("review", everywhere, id)):
        raise HoldoverError('No request waits for this answer. Get one with learn, and give its id as "id".')
    ticket = Ticket(**issued)
    read = call.catalog.with_ids(first for first, _ in ticket.sessions.values())
    project = _project_of(call, read[0].project) if read else call.project()
    if any(is_paused(call.settings, each.project, each.cwd) for each in read if isinstance(each, Message)):
        raise HoldoverError("Capture is paused, so nothing was saved. Run `holdover unpause` first.")
    try:
        saved = save_answer(call.store, project, ticket, answer, is_from_a_session=bool(call.host))
    except BadAnswer as error:
        if not unattended:
            raise
        return nothing_reviewed(str(error))
    state.set_mark(None, "review", everywhere, id)
    call.runtime.changed()
    if news := [*saved["rules"], *saved["retired"]]:
        state.set_mark([*(state.mark("news", project.personal_name) or ()), *news], "news", project.personal_name)

    def notes(ids: list[str]) -> list[Described]:
        return described(call.catalog, call.catalog.with_ids(ids))

    return {
        "sessions": saved["sessions"],
        "prompts": saved["prompts"],
        "cards": saved["cards"],
        "lessons": notes(saved["lessons"]),
        "rules": notes(saved["rules"]),
        "candidates": notes(saved["candidates"]),
        "retired": notes(saved["retired"]),
        "checks_refused": saved["checks_refused"],
        "bad_answer": None,
    }


def nothing_reviewed(bad_answer: str | None = None) -> Reviewed:
    return Reviewed(
        sessions=0,
        prompts=0,
        cards=[],
        lessons=[],
        rules=[],
        candidates=[],
        retired=[],
        checks_refused=[],
        bad_answer=bad_answer,
    )


def is_paused(settings: Settings, project: str, folder: str) -> bool:
    """A pause may name a session's project, or a folder around the one that it ran in."""
    if not (settings.capture and settings.projects):
        return not settings.capture
    name = project.partition("/")[2] if owner_of(project) else project
    names = [name, folder] if os.path.isabs(folder) else [name]
    return not all(settings.captures(project_given(each, "", [name], settings).config_tables) for each in names)


def _own_sessions(call: Call, ids: Sequence[str]) -> list[StoredSession]:
    found = own(reviews.sessions_holding(call.catalog, ids), call.project().everywhere)
    return [each for each in found if call.sees(each.project)]


def _project_of(call: Call, filed_under: str) -> Project:
    """By its name alone, even if that is a folder's: the folder may be gone, or hold another repository by now."""
    project = call.project(filed_under)
    return project if filed_under in project.names else Project(filed_under, everywhere=project.everywhere)


def _nearest(call: Call, project: Project, subject: str) -> list[Note]:
    """Without search, the latest."""
    notes = queries.newest_notes(call.catalog, project.names, _LESSON_KINDS, _NOTES_CONSIDERED)
    with suppress(HoldoverError):
        ids = [hit.id for hit in call.runtime.engine().similar_notes(subject, project.names)] if notes else []
        found = {item.id: item for item in call.catalog.with_ids(ids) if isinstance(item, Note)}
        notes = [found[id] for id in ids if id in found and found[id].kind in _LESSON_KINDS] or notes
    return notes
