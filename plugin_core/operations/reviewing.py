"""Getting sessions reviewed: by the reader that each may go to, or by the agent in a session.

This runs on the person's own machine, even if their memory is on a server.
"""

import os
import threading
from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated, TypedDict

from plugin_core.calls.arguments import About, ProjectName
from plugin_core.calls.call import Call
from plugin_core.errors import HoldoverError
from plugin_core.network import llm
from plugin_core.operations import review
from plugin_core.review import TO_SWITCH_ON, instructions
from plugin_core.review.queue import Queued
from plugin_core.review.request import MOST_TOKENS
from plugin_core.review.schedule import MOST_TRIES, Batch, Plan, plan_for
from plugin_core.rules import instruction_files
from plugin_core.store.faults import describe
from plugin_core.util.times import now

_PAUSED = "Capture is paused there."
_FIRST_BACK_OFF_SECONDS, _LONGEST_BACK_OFF_SECONDS = 1_800, 8 * 3_600
_MOST_STATEMENTS = 300
_ROOM_IN_CODEX = 3_000
"""Codex cuts the middle out of a tool's result beyond 10,000 bytes."""
_one_at_a_time = threading.Lock()


class Step(TypedDict):
    is_taken: bool
    reviewed: review.Reviewed | None
    problem: str | None
    next_at: float | None
    """When to take the next step. None if that will have nothing to do."""
    is_held_back: bool
    """The next step waits for a reader's limit or the daily cap, and not for its sessions."""


class Status(llm.Spending):
    is_on: bool
    readers: list[str]
    unread: int
    waiting: dict[str, int]
    """How many of those cannot be read now, by the reason."""
    cap: int


class Material(TypedDict):
    id: str
    text: str
    prompts: int
    sessions_left: int
    sessions_withheld: int
    """Unread ones that ran under another host or account, or an unknown one."""
    is_on: bool


def distil(call: Call, asked_at: float | None = None) -> Step:
    """Review one batch, if any is due. Since `asked_at`, a person waits for all sessions to be tried once."""
    if not call.settings.reviews:
        raise HoldoverError(f"The review is off. Run the learn command in your agent instead. {TO_SWITCH_ON}")
    state = call.store.state
    with _one_at_a_time:
        batches = _plan(call, queue := _queue(call), asked_at).batches
        starts = [(max(batch.due, _rest_of(call, batch.model, asked_at)), batch) for batch in batches]
        if not (batch := next((batch for start, batch in starts if start <= now()), None)):
            next_at = min((start for start, _ in starts), default=None)
            is_held_back = all(start > batch.due for start, batch in starts)
            return {
                "is_taken": False,
                "reviewed": None,
                "problem": None,
                "next_at": next_at,
                "is_held_back": is_held_back,
            }
        try:
            reviewed, problem = _read(call, batch, _statements(queue, batch.ids)), None
            state.clear_faults("review")
        except HoldoverError as error:
            reviewed, problem = None, describe(error)
            if not isinstance(error, llm.OverCap):
                call.runtime.report("review", error)
    return {"is_taken": True, "reviewed": reviewed, "problem": problem, "next_at": now(), "is_held_back": False}


def review_status(call: Call) -> Status:
    queue = _queue(call)
    plan = _plan(call, queue, None) if call.settings.reviews else Plan()
    for batch in plan.batches:
        if (rest := call.store.state.mark("rest", batch.model.key)) and rest["until"] > now():
            plan.waiting[f"{batch.model.name} {rest['why']}, and is asked again later."] += len(batch.ids)
    return {
        "is_on": call.settings.reviews,
        "readers": sorted({batch.model.name for batch in plan.batches}),
        "unread": sum(each["prompts"] > 0 for each in queue),
        "waiting": dict(plan.waiting),
        "cap": int(call.settings.llm_daily_tokens),
        **llm.spent_today(call.store.state),
    }


def learn(
    call: Call,
    project: ProjectName = None,
    again: Annotated[bool, About("First count this project's sessions as unread.")] = False,
    any_account: bool = False,
) -> Material:
    """The next request, for the agent in a session to answer. It gets others' sessions only with `any_account`."""
    if not call.settings.captures(call.project(project).config_tables):
        raise HoldoverError("Capture is paused, so nothing is read. Run `holdover unpause` first.")
    queue: list[Queued] = call.ask(review.review_queue, project=project, again=again)["sessions"]
    readable = queue = [each for each in queue if not review.is_paused(call.settings, each["project"], each["folder"])]
    if call.host and not any_account:
        asker, readers = call.session(), call.runtime.readers
        own = readers.account_of(asker.host, asker.session) if readers and asker else ""
        readable = [
            each for each in queue if readers and own and readers.account_of(each["host"], each["session"]) == own
        ]
    unread = [each["id"] for each in sorted(readable, key=lambda each: each["failures"]) if each["prompts"]]
    room = llm.estimated_tokens(instructions()) + _ROOM_IN_CODEX if call.host == "codex" else MOST_TOKENS
    ids = [each["id"] for each in readable]
    request = call.ask(
        review.review_request, ids=unread, room=room, readable=ids, statements=_statements(readable, unread)
    )
    return {
        "id": request["id"],
        "text": request["text"],
        "prompts": request["prompts"],
        "sessions_left": len(unread) - request["sessions"] if request["id"] else 0,
        "sessions_withheld": sum(each["prompts"] > 0 for each in queue) - len(unread),
        "is_on": call.settings.reviews,
    }


def _queue(call: Call) -> list[Queued]:
    return list(call.ask(review.review_queue, all_projects=True)["sessions"])


def _plan(call: Call, queue: list[Queued], asked_at: float | None) -> Plan:
    settings, readers = call.settings, call.runtime.readers

    is_paused = cache(partial(review.is_paused, settings))

    def reader_of(each: Queued) -> llm.Model | str:
        if is_paused(each["project"], each["folder"]) or not readers:
            return _PAUSED
        return readers.for_session(settings, each["host"], each["session"])

    if asked_at is None:
        return plan_for(queue, reader_of, settings.distil_after_seconds, now())
    untried = [each for each in queue if not each["failures"] or each["tried"] < asked_at]
    pardoned: list[Queued] = [
        {**each, "failures": min(each["failures"], MOST_TRIES - 1), "tried": 0, "time": 0} for each in untried
    ]
    return plan_for(pardoned, reader_of, 0, now())


def _statements(queue: list[Queued], ids: Sequence[str]) -> list[tuple[str, str]]:
    """Those of the instruction files where these sessions ran. Only this machine has the files."""
    folder = next((each["folder"] for each in queue if each["id"] in ids and os.path.isdir(each["folder"])), "")
    texts = dict.fromkeys(statement.text for statement in instruction_files.statements(folder).values())
    return [(instruction_files.statement_id(text), text) for text in list(texts)[:_MOST_STATEMENTS]]


def _read(call: Call, batch: Batch, statements: list[tuple[str, str]]) -> review.Reviewed | None:
    call.store.right_of_way.give()
    request = call.ask(
        review.review_request,
        ids=batch.ids,
        readable=batch.readable,
        room=batch.model.room,
        most_prompts=batch.most_prompts,
        statements=statements,
    )
    if not request["id"]:
        return None
    call.store.right_of_way.give()
    try:
        reply = llm.complete(batch.model, call.settings, call.store.state, instructions(), request["text"])
    except llm.CutShort:
        reply = ""  # Saving it counts the failure, and the next request is smaller.
    except HoldoverError as error:
        _give_a_rest(call, batch.model, error)
        raise
    call.store.right_of_way.give()
    # If the answer can be neither saved nor counted as bad, as with a full disk, asking again would only spend.
    _give_a_rest(call, batch.model, None)
    reviewed = call.ask(review.save_review, id=request["id"], answer=reply, unattended=True)
    call.store.state.set_mark(None, "rest", batch.model.key)
    if bad_answer := reviewed["bad_answer"]:
        raise HoldoverError(bad_answer)
    return reviewed


def _give_a_rest(call: Call, model: llm.Model, error: HoldoverError | None) -> None:
    """Each rest in a row is twice as long. The cap lasts until midnight UTC."""
    before = call.store.state.mark("rest", model.key)
    seconds = min(before["seconds"] * 2, _LONGEST_BACK_OFF_SECONDS) if before else _FIRST_BACK_OFF_SECONDS
    until, why = now() + seconds, "failed"
    if isinstance(error, llm.OverCap):
        until, why = (now() // 86_400 + 1) * 86_400, "has reached the daily cap"
    elif isinstance(error, llm.RateLimited):
        until, why = max(until, now() + (error.seconds or 0)), "is at its usage limit"
    call.store.state.set_mark({"since": now(), "until": until, "seconds": seconds, "why": why}, "rest", model.key)


def _rest_of(call: Call, model: llm.Model, asked_at: float | None) -> float:
    """When it ends. For a person who asks, only one that began since then counts."""
    rest = call.store.state.mark("rest", model.key)
    return float(rest["until"]) if rest and (asked_at or 0) <= rest["since"] <= now() else 0.0
