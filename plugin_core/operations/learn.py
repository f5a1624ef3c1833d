"""`learn`: the person's own words, a page at a time, for their agent to find rules in."""

from collections.abc import Sequence
from typing import TypedDict

from plugin_core.errors import HoldoverError
from plugin_core.extract.own_words import Saying, sayings_in
from plugin_core.extract.rules import is_spoken_by
from plugin_core.operations.call import Call
from plugin_core.projects import Project
from plugin_core.records import Message
from plugin_core.store import learning, rules
from plugin_core.store.standing import current
from plugin_core.util.text import clip, one_line

PAGE_BYTES = 9_000
"""Codex cuts the middle out of a tool's result beyond 10,000 bytes."""
_MOST_PAGES = 12
_MOST_UNREAD, _MOST_READ = 2_000, 2_000
_MOST_IDS = 3
_MOST_KNOWN, _KNOWN_CHARACTERS = 30, 100


class Material(TypedDict):
    page: int
    pages: int
    lines: list[str]
    """Each is the ids of some prompts, how often it was said if more than once, and the words."""
    known: list[str]
    """On the first page, the rules that there are already."""
    left: int
    """How many older prompts wait for another run."""


def learn(call: Call, page: int = 1, project: str | None = None, again: bool = False) -> Material:
    """What has not been read yet, or with `again` everything. Nothing counts as read until `finish_learning`."""
    call.catch_up()
    here, state = call.project(project), call.store.state
    if again and page == 1:
        learning.start_over(state, here.personal_name)
    read, ids = learning.read(state, here.personal_name), rules.prompt_ids(call.catalog, here.names)
    unread = [id for id in ids if id not in read]
    # What was read before still shows that a new prompt is a repeat.
    prompts = _usable(call, here, [*unread[:_MOST_UNREAD], *[id for id in ids if id in read][:_MOST_READ]])
    sayings = sayings_in(prompts)
    new = [saying for saying in sayings if saying.prompts[0].id not in read]
    known = _known(call, here)
    pages = _paged(sorted(new, key=lambda saying: -saying.sessions), sum(map(len, known)))
    if not 1 <= page <= len(pages[:_MOST_PAGES]):
        raise HoldoverError(f"There is no page {page}. The pages are 1 to {len(pages[:_MOST_PAGES])}.")
    given = [prompt.id for saying in pages[page - 1] for prompt in saying.prompts]
    if page == 1:  # Such as "yes", which no page shows.
        given += set(unread[:_MOST_UNREAD]) - {prompt.id for saying in sayings for prompt in saying.prompts}
    learning.offer(state, here.personal_name, given, is_first=page == 1)
    later = sum(prompt.id not in read for each in pages[_MOST_PAGES:] for saying in each for prompt in saying.prompts)
    return {
        "page": page,
        "pages": len(pages[:_MOST_PAGES]),
        "lines": [_line(saying) for saying in pages[page - 1]],
        "known": known if page == 1 else [],
        "left": later + len(unread[_MOST_UNREAD:]),
    }


def finish_learning(call: Call, project: str | None = None) -> dict[str, int]:
    """Count the pages that this run was given as read."""
    return {"read": learning.finish(call.store.state, call.project(project).personal_name)}


def _usable(call: Call, project: Project, ids: Sequence[str]) -> list[Message]:
    """In that order, less what was taken back, and less the evidence of a rule that was forgotten or rejected."""
    messages = (item for item in call.catalog.with_ids(ids) if isinstance(item, Message))
    found = {message.id: message for message in messages if is_spoken_by(message, project.everywhere)}
    holding, forgotten = current(call.catalog, list(found.values())), call.store.tombstones.ids()
    return [found[id] for id in ids if id in holding and rules.evidence_ban(id) not in forgotten]


def _known(call: Call, project: Project) -> list[str]:
    notes = rules.preferences(call.catalog, project.scope)
    holding = current(call.catalog, notes)
    listed = [note for note in rules.rules_among(call.catalog, notes) if note.id in holding][:_MOST_KNOWN]
    return [f"[{note.id}] {clip(one_line(note.text), _KNOWN_CHARACTERS)}" for note in listed]


def _paged(sayings: list[Saying], taken: int) -> list[list[Saying]]:
    """`taken` is the room that the first page has lost."""
    pages: list[list[Saying]] = [[]]
    for saying in sayings:
        size = len(_line(saying).encode(errors="replace")) + 1
        if (taken := taken + size) > PAGE_BYTES:
            pages.append([])
            taken = size
        pages[-1].append(saying)
    return pages


def _line(saying: Saying) -> str:
    ids = " ".join(prompt.id for prompt in saying.prompts[:_MOST_IDS])
    return f"{ids} {f'(in {saying.sessions} sessions) ' if saying.sessions > 1 else ''}{saying.text}"
