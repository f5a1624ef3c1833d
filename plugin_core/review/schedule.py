"""Which sessions are read next, by whom, and when."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from plugin_core.network.llm import Model
from plugin_core.review.queue import Queued
from plugin_core.review.request import MOST_PROMPTS, PROMPTS_TO_A_CALL

MOST_TRIES = 3
GIVEN_UP = f"The model's answer was unusable {MOST_TRIES} times. `holdover learn` tries again."
_FIRST_RETRY_SECONDS = 3_600
_WAIT_FOR_COMPANY = 32
"""A short session waits for others this many times as long as it took to count as finished: 8 hours by default."""
_LONGEST_WAIT_SECONDS = 23 * 3_600


@dataclass(frozen=True)
class Batch:
    """Unread sessions of one project that one reader may be sent."""

    model: Model
    ids: list[str]
    """Latest first. A request takes as many as fit."""
    readable: list[str]
    """All of the project's sessions that are this reader's."""
    due: float
    most_prompts: int = MOST_PROMPTS


@dataclass
class Plan:
    batches: list[Batch] = field(default_factory=list)
    """The latest work comes first."""
    waiting: Counter[str] = field(default_factory=Counter)
    """How many unread sessions are in no batch, by the reason."""


def plan_for(queue: Sequence[Queued], reader_of: Callable[[Queued], Model | str], quiet: float, now: float) -> Plan:
    """A session is finished once it has been `quiet` for that many seconds."""
    plan, models = Plan(), {}
    groups: defaultdict[tuple[str, str], list[Queued]] = defaultdict(list)
    unfinished = {each["project"] for each in queue if each["prompts"]}
    for each in (each for each in queue if each["project"] in unfinished):
        if isinstance(reader := reader_of(each), Model):
            groups[each["project"], reader.key].append(each)
            models[reader.key] = reader
        elif each["prompts"]:
            plan.waiting[reader] += 1
    for (_, key), sessions in groups.items():
        plan.batches += _batches(models[key], sessions, quiet, now)
        if given_up := sum(each["prompts"] > 0 and each["failures"] >= MOST_TRIES for each in sessions):
            plan.waiting[GIVEN_UP] += given_up
    return plan


def _batches(model: Model, sessions: list[Queued], quiet: float, now: float) -> list[Batch]:
    """A session whose answer was bad goes alone and in smaller parts, so that it spoils no other's."""
    readable, batches = [each["id"] for each in sessions], []
    fresh = [each for each in sessions if each["prompts"] and not each["failures"]]
    if finished := [each for each in fresh if each["time"] + quiet <= now]:
        is_enough = sum(each["prompts"] for each in finished) >= PROMPTS_TO_A_CALL
        is_the_first = not any(each["is_begun"] for each in sessions)  # Someone has just switched it on.
        wait = 0 if is_enough or is_the_first else min(quiet * _WAIT_FOR_COMPANY, _LONGEST_WAIT_SECONDS)
        batches.append(Batch(model, [each["id"] for each in finished], readable, finished[-1]["time"] + wait))
    if open_ones := [each for each in fresh if each["time"] + quiet > now]:
        batches.append(Batch(model, [open_ones[-1]["id"]], readable, open_ones[-1]["time"] + quiet))
    for each in (each for each in sessions if each["prompts"] and 0 < each["failures"] < MOST_TRIES):
        due = max(each["tried"] + _FIRST_RETRY_SECONDS * each["failures"] ** 2, each["time"] + quiet)
        batches.append(Batch(model, [each["id"]], readable, due, PROMPTS_TO_A_CALL >> each["failures"]))
    return batches
