"""Cards as an agent reads them.

An id in square brackets follows a whole message, and one in round brackets a part of one. When a transcript is read
back, only the first kind is taken as shown.
"""

from collections.abc import Sequence

from plugin_core.cards.card import Card, Quote, answer_to, names_a_subject, request_of
from plugin_core.cards.progress import Work
from plugin_core.envelope import Line, by_line
from plugin_core.language.checks import without_filters
from plugin_core.language.quotes import quote
from plugin_core.language.subjects import pull_request_linked_in
from plugin_core.records import HOST, Message
from plugin_core.util.text import clip, one_line
from plugin_core.util.times import day

_NEARLY_WHOLE = 0.85
_TITLE_CHARACTERS, _SHORTEST_QUOTE = 110, 70
_OTHER_REQUEST, _ANSWER, _LATER_PROMPTS = 85, 120, 3


def in_full(work: Work, with_branch: bool, is_at_work: bool = False) -> Line:
    """What a colleague would ask for before taking over, in the order that it happened."""
    card = work.card
    lines = [Line(f"### {when_and_where(card.last, with_branch)}"), cited("goal: ", goal := card.goal(200))]
    tasks = card.facts.tasks
    later = [prompt for task in tasks for prompt in task.asked if prompt not in goal.sources][-_LATER_PROMPTS:]
    done = next((task for task in reversed(tasks) if task.answer), None)
    if card.review:
        lines.append(cited("done: ", card.outcome(300)))
        later, done = later[-1:] if work.is_cut_off else [], None
    for task in tasks:
        asked = (prompt for prompt in task.asked if prompt in later and prompt is not tasks[0].asked[0])
        lines += [cited("then: ", Quote(quote(prompt.text, 200, is_typed=True), (prompt,))) for prompt in asked]
        lines += [cited("done: " if task.edits else "answer: ", answer_to(task, 240))] if task is done else []
    lines += [failure_line(work.failure), cited("open steps: ", _all_steps(work.open_steps))]
    lines.append(
        files_line("uncommitted: ", work.uncommitted) if work.uncommitted else files_line("edited: ", card.edits)
    )
    return joined([*lines, _cut_off(card.last, is_at_work) if work.is_cut_off else Line("")])


def in_a_line(work: Work, room: int, with_branch: bool = True) -> Line:
    """Its date and goal. As far as `room` allows, also what else was asked, the answers, and the files."""
    card, tasks = work.card, work.card.facts.tasks
    title = card.title(_TITLE_CHARACTERS)
    parts = {(0, 0): ("", title)}  # By the task's number. An answer means nothing without its own request before it.

    def left() -> int:
        return room - sum(len(lead) + len(said.text) + 3 for lead, said in parts.values())

    main = tasks.index(card.main_task)
    if card.review and left() >= _SHORTEST_QUOTE:
        parts[0, 1] = ("outcome: ", card.outcome(left()))
    for number in [] if card.review else _by_weight(card):
        if left() < (_OTHER_REQUEST if number else _SHORTEST_QUOTE):
            break
        if number:
            parts[number, 0] = ("then: ", request_of(tasks[number], _OTHER_REQUEST))
        if left() >= _SHORTEST_QUOTE and (number == main or not (number or card.written)):
            answer = answer_to(tasks[number], min(left(), _ANSWER if tasks[1:] else 2 * _ANSWER))
            if set(answer.sources).isdisjoint(title.sources):
                parts[number, 1] = ("outcome: " if number == main else "answer: ", answer)

    told = [part for _, part in sorted(parts.items()) if part[1].text]
    lines = [cited(lead, said, is_id_needed=said is title) for lead, said in told]
    lines += [files_line("edited: ", card.edits, left())] if left() >= _SHORTEST_QUOTE else []
    about = " · ".join(filter(None, (when_and_where(card.last, with_branch, with_host=False), *_marks(work))))
    line, opened = joined(lines, " · "), card.facts.pull_request
    return Line(f"- {about}: {line.text}", line.ids, (*line.quoted, *([opened.id] if opened else [])))


def _by_weight(card: Card) -> list[int]:
    """The numbers of the tasks that are worth telling: the main one, those that changed most files, and the first."""
    tasks = card.facts.tasks
    later = [number for number in range(len(tasks) - 1, 0, -1) if names_a_subject(tasks[number])]
    later.sort(key=lambda number: -len(tasks[number].edits))
    return list(dict.fromkeys([tasks.index(card.main_task), *later[:_LATER_PROMPTS], 0]))


def in_words(work: Work) -> str:
    """For a person: without ids or a date."""
    card, outcome = work.card, work.card.outcome(300).text
    about = ", ".join(filter(None, (f"on {card.last.branch}" if card.last.branch else "", *_marks(work))))
    parts = (f"{card.title().text} ({about})" if about else card.title().text, f"Outcome: {outcome}" if outcome else "")
    return " · ".join(filter(None, (*parts, *what_is_open(work))))


def what_is_open(work: Work) -> list[str]:
    """Each in a few words."""
    told = (
        "cut off" if work.is_cut_off else "",
        f"failing: {_command(work.failure[0])}" if work.failure else "",
        f"open steps: {_all_steps(work.open_steps).text}" if work.open_steps else "",
        files_line("uncommitted: ", work.uncommitted).text,
    )
    return list(filter(None, told))


def _marks(work: Work) -> list[str]:
    opened = work.card.facts.pull_request
    fate = "branch deleted" if work.fate == "deleted" else work.fate
    return [f"PR {pull_request_linked_in(opened.text)}" if opened else "", "unfinished" if work.is_unfinished else fate]


def _all_steps(steps: Sequence[Quote]) -> Quote:
    return Quote(clip(one_line("; ".join(step.text for step in steps)), 240), steps[0].sources) if steps else Quote()


def _cut_off(last: Message, is_at_work: bool) -> Line:
    if last.speaker == HOST:
        return Line(f"Its last turn was cut off: {clip(one_line(last.text), 100)}", quoted=(last.id,))
    if is_at_work:
        return Line("Its last turn has not ended: it is still at work, or was cut off in the last few minutes.")
    return Line("Its last turn was cut off before it answered.")


def failure_line(failure: Sequence[Message]) -> Line:
    if not failure:
        return Line("")
    error = "".join(f": {clip(one_line(each.text), 200)}" for each in failure[1:])
    text = f"failed when last run: {_command(failure[0])}{error} ({failure[-1].id})"
    return Line(text, quoted=tuple(each.id for each in failure))


def _command(run: Message) -> str:
    return f"`{clip(one_line(without_filters(run.text)), 100)}`"


def files_line(lead: str, edits: Sequence[Message], limit: int = 130) -> Line:
    shown = list(edits[:1])
    while edits[len(shown) :] and len(", ".join(edit.text for edit in edits[: len(shown) + 1])) <= limit:
        shown.append(edits[len(shown)])
    names = clip(one_line(", ".join(edit.text for edit in shown)), limit * 2)
    more = f" and {len(edits) - len(shown)} more" if edits[len(shown) :] else ""
    return Line(f"{lead}{names}{more}" if shown else "", quoted=tuple(edit.id for edit in shown))


def cited(lead: str, said: Quote, is_id_needed: bool = True) -> Line:
    """It counts as showing its source if little of that is left out."""
    if not said.text:
        return Line("")
    ids, source = tuple(each.id for each in said.sources), said.sources[-1]
    if len(source.text) <= 2 * len(said.text) and len(said.text) >= len(one_line(source.text)) * _NEARLY_WHOLE:
        return Line(f"{lead}{said.text} [{source.id}]", (source.id,), ids)
    return Line(f"{lead}{said.text} ({source.id})" if is_id_needed else lead + said.text, quoted=ids)


def joined(lines: Sequence[Line], separator: str = "\n") -> Line:
    return Line(
        separator.join(line.text for line in lines if line.text),
        tuple(id for line in lines for id in line.ids),
        tuple(id for line in lines for id in line.quoted),
    )


def when_and_where(message: Message, with_branch: bool = True, with_host: bool = True) -> str:
    branch, host = message.branch if with_branch else "", message.host if with_host else ""
    parts = (day(message.time), by_line(message), clip(one_line(branch), 40), clip(one_line(host), 24))
    return " · ".join(filter(None, parts))
