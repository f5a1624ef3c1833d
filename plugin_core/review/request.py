"""What a review is sent: unread turns, and what is known already. Short labels stand for ids, which cost more."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from plugin_core.cards.written import holding_card
from plugin_core.language.markup import CODE_BLOCK, without_bold
from plugin_core.language.terms import terms_of
from plugin_core.network.llm import estimated_tokens
from plugin_core.projects import Project
from plugin_core.records import SHARED, Message, Note, derived_id, owner_of
from plugin_core.review import instructions
from plugin_core.rules import rulebook
from plugin_core.rules.phrases import in_its_folder
from plugin_core.rules.rulebook import candidates, in_force
from plugin_core.store import reviews
from plugin_core.store.exchanges import commentary_among
from plugin_core.store.makers import others_ids
from plugin_core.store.muted import as_given, muted_ids, withheld_ids
from plugin_core.store.queries import StoredSession
from plugin_core.store.standing import current, standings
from plugin_core.store.store import Store
from plugin_core.store.withholding import Withholding
from plugin_core.util.text import clip, clip_middle, counted, one_line
from plugin_core.util.times import day, iso

PROMPTS_TO_A_CALL = 25
MOST_PROMPTS, MOST_TOKENS = 35, 12_000
_PROMPT_BYTES, _PLAN_BYTES, _ANSWER_BYTES, _LAST_ANSWER_BYTES, _FILES_BYTES = 900, 500, 330, 600, 160
_KNOWN_BYTES, _LARGEST_TURN_TOKENS = 240, 700
_SURROUNDING_TOKENS = 2_500
_MOST_CANDIDATES, _MOST_REJECTED, _MOST_LESSONS = 40, 20, 6

Nearest = Callable[[str], list[Note]]
"""Gives the project's notes, nearest first in subject to a text."""


@dataclass
class Ticket:
    """What the labels of one request stand for. It holds only ids, and is kept until the answer comes."""

    sessions: dict[str, list[str]] = field(default_factory=dict)
    """By letter: its first message that was sent, and the last that counts as read."""
    turns: dict[str, list[str]] = field(default_factory=dict)
    """By number: its prompt, then its answer and its edits."""
    notes: dict[str, str] = field(default_factory=dict)
    to_check: list[str] = field(default_factory=list)
    """The labels of the unconfirmed rules that were shown with their prompts."""
    statements: dict[str, list[str]] = field(default_factory=dict)
    """By label: the id of a statement in an instruction file, then its `subject_of`."""


@dataclass(frozen=True)
class Surroundings:
    """What helps to write a check, and to tell which rules the project states by itself."""

    commands: Sequence[str] = ()
    statements: Sequence[Sequence[str]] = ()
    """Each an id and a text."""


@dataclass
class _Turn:
    opening: Message
    """A prompt, or the approved plan that a session began with."""
    last: Message
    answer: Message | None = None
    edits: list[Message] = field(default_factory=list)


def write_request(
    store: Store,
    project: Project,
    sessions: Sequence[StoredSession],
    readable: Container[tuple[str, str]],
    nearest: Nearest,
    room: int,
    most_prompts: int,
    surroundings: Surroundings,
) -> tuple[str, Ticket]:
    """As many of the sessions as fit, from the first. With nothing to read in them, the ticket has no turns.

    `readable` holds the host and name of each session whose lessons, candidates and prompts may go to this reader.
    """
    ticket, room = Ticket(), min(room, MOST_TOKENS) - estimated_tokens(instructions())
    known = _fitting(_rule_lines(store, project, readable, ticket), min(room // 2, room - _LARGEST_TURN_TOKENS))
    spare = room - estimated_tokens("\n".join(known)) - 3 * _LARGEST_TURN_TOKENS
    known += _fitting(_surrounding_lines(surroundings, ticket), min(spare // 3, _SURROUNDING_TOKENS))
    room -= estimated_tokens("\n".join(known))
    for_lessons = min(max(room - 3 * _LARGEST_TURN_TOKENS, 0), _MOST_LESSONS * _KNOWN_BYTES // 3)
    chosen = _chosen(store, project, sessions, room - for_lessons, most_prompts)

    lines = []
    for letter, (session, turns) in zip(
        _letters(), sorted(chosen, key=lambda each: each[1][0].opening.time), strict=False
    ):
        ticket.sessions[letter] = [turns[0].opening.id, turns[-1].last.id]
        told = [_heading(store, project, session, letter, turns[0].opening)]
        for turn in turns:
            number = str(len(ticket.turns) + 1)
            ticket.turns[number] = [each.id for each in (turn.opening, turn.answer, *turn.edits) if each]
            told.append(f"{number}. {_told(turn, turn is turns[-1])}")
        lines.append(Withholding(store.state, session.host, session.session).hide_private("\n".join(told)))
    subject = "\n".join(turn.opening.text[:200] for _, turns in chosen for turn in turns[:4])
    known += _fitting(_lesson_lines(store, project, nearest(subject), readable, ticket), for_lessons) if chosen else []
    shown = {line.partition(" ")[0] for line in known}
    ticket.notes = {label: id for label, id in ticket.notes.items() if label in shown}
    ticket.to_check = [label for label in ticket.to_check if label in shown]
    ticket.statements = {label: held for label, held in ticket.statements.items() if label in shown}
    return "\n".join([*known, *lines]).strip(), ticket


def subject_of(text: str) -> list[str]:
    """Hashes of its words, since a ticket keeps no text."""
    return sorted({derived_id("", term)[:5] for term in terms_of(text)})


def _surrounding_lines(surroundings: Surroundings, ticket: Ticket) -> Iterator[str]:
    if surroundings.commands:
        yield f"# Usual commands: {'; '.join(surroundings.commands)}"
    yield from ["# Instruction files"] if surroundings.statements else []
    for number, (id, text) in enumerate(surroundings.statements, 1):
        ticket.statements[f"F{number}"] = [id, *subject_of(told := _short(text, _KNOWN_BYTES))]
        yield f"F{number} {told}"


def _chosen(
    store: Store, project: Project, sessions: Sequence[StoredSession], room: int, most_prompts: int
) -> list[tuple[StoredSession, list[_Turn]]]:
    """Only the first session is ever split. One that has nothing to read is marked as read."""
    chosen: list[tuple[StoredSession, list[_Turn]]] = []
    for session, progress in zip(sessions, reviews.progress_of(store.catalog, store.state, sessions), strict=True):
        messages = reviews.unread_messages(store.catalog, session, progress)
        turns, taken = _turns(store, project, messages), 0
        if not any(turn.opening.is_typed for turn in turns):
            if messages:
                reviews.save_progress(store.state, session, reviews.Progress(messages[-1].id, session.time, True))
            continue
        room -= estimated_tokens(_heading(store, project, session, "AA", turns[0].opening))
        for turn in turns[:most_prompts]:
            if (room := room - estimated_tokens(_told(turn, turn is turns[-1])) - 3) < 0 and (taken or chosen):
                break
            taken += 1
        if taken == len(turns) or not chosen:
            chosen.append((session, turns[:taken]))
        if taken < len(turns):
            break
        most_prompts -= taken
    return chosen


def _turns(store: Store, project: Project, messages: list[Message]) -> list[_Turn]:
    """Without what is muted, undone or superseded, and without a script's turns that changed nothing.

    A rule cites the very prompt that stated it, so an exchange of several prompts is told as several turns.
    """
    muted, commentary = muted_ids(store.catalog, project.everywhere), commentary_among(store.catalog, messages)
    turns: list[_Turn] = []
    for message in messages:
        if message.role == "user" or (not turns and message.role == "assistant"):
            turns.append(_Turn(message, message))
        elif turns:
            turns[-1].last = message
            if message.role == "edit":
                turns[-1].edits.append(message)
            elif message.role == "assistant" and (message.id not in commentary or not turns[-1].answer):
                turns[-1].answer = message
    standing = standings(store.catalog, [each for turn in turns for each in (turn.opening, turn.answer) if each])
    # Release 0.2's patterns retired true rules along with their prompts, so the model sees those and judges anew.
    preferences = rulebook.preferences(store.catalog, project.scope)
    ruled = {note.id for note in preferences if not note.quote and note.host}
    holding = {id for id, each in standing.items() if each.status == "current" or each.superseded_by in ruled} - muted
    # If an agent's wording was rejected, the person may still mean what they said.
    misworded = {
        id
        for note in preferences
        if rulebook.is_rejected(note) and rulebook.is_in_an_agents_words(note)
        for id in note.sources
    }
    kept = []
    for turn in turns:
        opening = turn.opening if turn.opening.id in misworded else as_given(turn.opening, muted)
        if opening and opening.id in holding and (turn.edits or not opening.sender):
            answer = as_given(turn.answer, muted) if turn.answer and turn.answer.id in holding else None
            kept.append(_Turn(opening, turn.last, answer, [edit for edit in turn.edits if edit.id not in muted]))
    if kept:
        kept[-1].last = messages[-1]
    return kept


def _heading(store: Store, project: Project, session: StoredSession, letter: str, first: Message) -> str:
    branch = f", on {clip(one_line(first.branch), 40)}" if first.branch else ""
    card = holding_card(store.catalog, session, muted_ids(store.catalog, project.everywhere))
    so_far = f"\nSo far, which your entry must cover too: {_short(card.text, _LAST_ANSWER_BYTES)}" if card else ""
    return f"\n# Session {letter}, {iso(first.time)[:16]}{branch}{so_far}"


def _told(turn: _Turn, is_last: bool) -> str:
    """Each part is on one line, so that no text can pass for another speaker's."""
    if turn.opening.is_typed:
        lines = [f"User: {_short(turn.opening.text, _PROMPT_BYTES)}"]
    else:
        lines = [f"{'A script' if turn.opening.sender else 'Agent'}: {_short(turn.opening.text, _PLAN_BYTES)}"]
    if turn.answer:
        plain = re.sub(r"(?m)^#+ |-{4,}", "", without_bold(turn.answer.text))
        lines.append(f"Agent: {_short(plain, _LAST_ANSWER_BYTES if is_last else _ANSWER_BYTES)}")
    if turn.edits:
        lines.append(
            f"Edited: {clip(one_line(' '.join(dict.fromkeys(edit.text for edit in turn.edits))), _FILES_BYTES)}"
        )
    return "\n".join(lines)


def _short(text: str, most_bytes: int) -> str:
    """Bytes follow tokens more closely than characters do, across scripts."""
    if len(text) > most_bytes:
        text = CODE_BLOCK.sub(" [code] ", text)
    text = one_line(text)
    return clip_middle(text, most_bytes * len(text) // max(len(text.encode(errors="replace")), 1))


def _rule_lines(store: Store, project: Project, readable: Container[tuple[str, str]], ticket: Ticket) -> Iterator[str]:
    """Most needed first."""
    catalog, muted = store.catalog, muted_ids(store.catalog, project.everywhere)

    def latest_first(notes: list[Note]) -> list[Note]:
        return sorted(notes, key=lambda note: (-rulebook.last_said(catalog, note), note.text))

    def line(note: Note, about: str) -> str:
        ticket.notes[label := f"R{len(ticket.notes) + 1}"] = note.id
        is_agents = rulebook.has_an_agents_check(note)
        check = (
            f" [agent's check: {note.check}]" if is_agents else " [checked]" if note.check or note.check_author else ""
        )
        return f"{label} {about}{in_its_folder(_short(note.text, _KNOWN_BYTES), note.folder)}{check}"

    binding, waiting = in_force(catalog, project.scope), candidates(catalog, project.scope)
    rejected = [note for note in rulebook.preferences(catalog, project.scope) if rulebook.is_rejected(note)]
    rejected += [rule for rule in binding if rule.id in muted]
    muted |= others_ids(catalog, project)  # Not listed as rejected, since they may yet be learned here.
    waiting = [note for note in waiting if note.id not in muted and (note.host, note.session) in readable]
    yield "# Rules, with when they were last said"
    for rule in latest_first([rule for rule in binding if rule.id not in muted]):
        told = line(rule, f"({day(rulebook.last_said(catalog, rule))}) ")
        if rulebook.is_unconfirmed(catalog, rule) and owner_of(rule.project) != SHARED:
            said = [each for each in catalog.with_ids(rule.sources) if isinstance(each, Message)]
            shown = (
                as_given(each, muted) for each in said if (each.host, each.session) in readable and each.id not in muted
            )
            times = f"said in {counted(len({each.session for each in said}), 'session')}"
            prompt = next((f", as in: {_short(each.text, _PLAN_BYTES)}" for each in shown if each), "")
            if prompt or not rule.quote:  # One of release 0.2's is the person's own sentence, and can be judged alone.
                ticket.to_check.append(told.partition(" ")[0])
                told += f" (unconfirmed: {times}{prompt})"
        yield told
    # These get no label, so no answer can change them, or tie them to this project's messages.
    if shared := rulebook.from_workspace(catalog, project, binding, withheld_ids(catalog, project)):
        yield "# Rules of related repositories, which hold here already. Do not repeat them"
        yield from (f"({project.source_of(rule)}) {_short(rule.text, _KNOWN_BYTES)}" for rule in latest_first(shared))
    if rejected:
        yield "# Rejected"
        yield from (line(note, "") for note in latest_first(rejected)[:_MOST_REJECTED])
    yield "# Candidates"
    yield from (line(note, "") for note in latest_first(waiting)[:_MOST_CANDIDATES])


def _lesson_lines(
    store: Store, project: Project, nearest: list[Note], readable: Container[tuple[str, str]], ticket: Ticket
) -> Iterator[str]:
    holding = current(store.catalog, nearest) - withheld_ids(store.catalog, project)
    lessons = [
        note
        for note in nearest
        if note.id in holding and note.is_injectable and (not note.host or (note.host, note.session) in readable)
    ]
    yield from ["# Known lessons"] if lessons else []
    for number, note in enumerate(lessons[:_MOST_LESSONS], 1):
        ticket.notes[f"L{number}"] = note.id
        yield f"L{number} {clip(one_line(note.text), _KNOWN_BYTES)}"


def _fitting(lines: Iterator[str], room: int) -> list[str]:
    fitting = []
    for line in lines:
        if (room := room - estimated_tokens(line) - 1) < 0:
            break
        fitting.append(line)
    return fitting


def _letters() -> Iterator[str]:
    return (first + second for first in ("", *ascii_uppercase) for second in ascii_uppercase)
