"""The checkpoint: the task in hand, given back after compaction. Summaries tend to lose exactly this."""

from collections.abc import Sequence, Set

from plugin_core.card_facts import failure_in, is_work, task_of
from plugin_core.cards.card import Quote, answer_to, as_they_hold, subject_of
from plugin_core.cards.text import cited, failure_line, joined
from plugin_core.envelope import Line, Section
from plugin_core.exchanges import Exchange
from plugin_core.language.checks import HOUSEKEEPING, checks_in, without_filters
from plugin_core.language.commands import work_of, writes_a_file
from plugin_core.language.commentary import is_pleasantry
from plugin_core.language.quotes import quote, sentences_in, telling_part
from plugin_core.language.subjects import subject_terms
from plugin_core.language.tasks import PLAN, instructions_in, outline_of
from plugin_core.records import SPOKEN_ROLES, Message
from plugin_core.store import exchanges
from plugin_core.store.catalog import Catalog
from plugin_core.store.muted import as_given
from plugin_core.store.standing import current
from plugin_core.util.text import clip, one_line

MAX_CHARACTERS = 6_000
_FIRST_READ, _LAST_READ, _FIRST_PROMPTS, _LAST_PROMPTS = 4, 30, 100, 500
_ASKED_CHARACTERS, _OFFER_CHARACTERS, _PLAN_CHARACTERS, _TITLE_CHARACTERS = 1_600, 600, 2_800, 120
_FINDING_CHARACTERS = (700, 500, 350, 250, 250, 250)
_MOST_IN_A_TASK, _MOST_INSTRUCTIONS, _MOST_EARLIER, _MOST_FILES, _MOST_COMMANDS = 4, 10, 5, 15, 6


def checkpoint_sections(
    catalog: Catalog, sessions: Sequence[tuple[str, str]], muted: Set[str], projects: Sequence[str] = ()
) -> list[Section]:
    """Of one session or of a thread's, each as its host and name. If `projects` are given, only of work in those."""
    read: list[list[Exchange]] = []
    prompts: list[Message] = []
    for host, session in sessions:
        keys = exchanges.keys_in_session(catalog, host, session)
        ends = exchanges.read(catalog, keys[:_FIRST_READ] + keys[_FIRST_READ:][-_LAST_READ:])
        read.append([each for each in ends if not projects or each.messages[0].project in projects])
        prompts += catalog.with_keys(catalog.ends_of_session(host, session, "user", _FIRST_PROMPTS, _LAST_PROMPTS))
    in_order = [each for ends in sorted(filter(None, read), key=lambda ends: ends[-1].time) for each in ends]
    held, holding = as_they_hold(catalog, in_order, muted), current(catalog, prompts) - muted
    prompts = [each for each in prompts if each.id in holding and (not projects or each.project in projects)]

    said, task = _messages_of(held), _current_task(held)
    asked, steps = _asked(task, said), _open_steps(said)
    plan = _plan(said if steps else _messages_of(task))
    told = {id for line in asked for id in line.ids}
    laid_down = _instructions([given for each in prompts if each.id not in told and (given := as_given(each, muted))])
    return [
        Section("The current task", [joined(asked)] if asked else [], weight=9),
        Section("Its plan", [cited("  ", Quote(outline_of(each.text, _PLAN_CHARACTERS), (each,))) for each in plan], 8),
        Section("Found and done so far, oldest first", _findings(task, plan), weight=4, reverse=True),
        Section("Open steps", [*steps, *filter(lambda line: line.text, [failure_line(failure_in(said))])], weight=5),
        Section("What the user laid down earlier", laid_down, weight=4, reverse=True),
        Section("Files changed, latest first", _files(said), weight=1.5),
        Section("Commands that worked", _commands(said, _messages_of(task)), weight=1.5),
        Section("Earlier requests", _earlier(held, task), reverse=True),
    ]


def _messages_of(some: Sequence[Exchange]) -> list[Message]:
    return [message for exchange in some for message in exchange.messages]


def _current_task(held: Sequence[Exchange]) -> list[Exchange]:
    """The last piece of work and what followed it, after those that it cannot do without or that it takes up again."""
    work = [number for number, exchange in enumerate(held) if is_work(exchange)]
    if not work:
        return [exchange for exchange in held[-1:] if exchange.request and not is_pleasantry(exchange.request.text)]
    subject = {number: _named_by(held[number].messages[0].text) for number in work}
    chosen, stands_alone = [work[-1]], len(subject[work[-1]]) >= 2
    for number in reversed(work[:-1]):
        if not stands_alone or 2 * len(subject[number] & subject[work[-1]]) > max(len(subject[work[-1]]), 2):
            chosen.append(number)
            stands_alone = stands_alone or len(subject[number]) >= 2
    return [*(held[number] for number in reversed(chosen[1:_MOST_IN_A_TASK])), *held[work[-1] :]]


def _named_by(request: str) -> set[str]:
    """Saying how to work names no new task."""
    sentences = set(sentences_in(request, is_typed=True)).difference(instructions_in(request))
    return subject_terms(" ".join(sentences))


def _asked(task: Sequence[Exchange], said: Sequence[Message]) -> list[Line]:
    """The person's words in order. If they do not all fit: the latest, the first of the last exchanges, and so back."""
    prompts = [each for each in _messages_of(task) if each.role == "user"]
    wanted = [*prompts[-1:], *(exchange.messages[0] for exchange in reversed(task)), *reversed(prompts[-12:])]
    lines: dict[str, Line] = {}
    room = _ASKED_CHARACTERS
    for prompt in (each for each in wanted if each.role == "user" and each.id not in lines and room > 150):
        line = cited("user: ", Quote(quote(prompt.text, min(room - 30, 450 if lines else 800), True), (prompt,)))
        lines[prompt.id] = joined([line, _offer_before(prompt, said)]) if not lines else line
        room -= len(line.text)
    return [lines[prompt.id] for prompt in prompts if prompt.id in lines]


def _offer_before(prompt: Message, said: Sequence[Message]) -> Line:
    """A "yes" or a "do 2" means nothing without what it answers."""
    offer = said[max(said.index(prompt) - 1, 0)]
    if offer.role != "assistant" or len(subject_terms(prompt.text)) >= 2 or PLAN.matches(offer.text[:3_000]):
        return Line("")
    return cited("  in answer to: ", Quote(outline_of(offer.text, _OFFER_CHARACTERS), (offer,)))


def _plan(said: Sequence[Message]) -> list[Message]:
    spoken = (each for each in reversed(said) if each.role in SPOKEN_ROLES and len(each.text) > 200)
    return [each for each in spoken if PLAN.matches(each.text[:3_000])][:1]


def _findings(task: Sequence[Exchange], plan: Sequence[Message]) -> list[Line]:
    """Latest first: its answers and reports, and as far as there is room what the agent remarked on the way."""
    said = [each for each in _messages_of(task) if each.role in ("assistant", "report") and each not in plan][-80:]
    remarks = {each.id for each in said if each.role == "assistant"} - {one.id for each in task for one in each.replies}
    telling = [
        each for each in said if len(subject_terms(telling_part(each.text, 250, False))) > 2 * (each.id in remarks)
    ]
    telling.reverse()
    best = sorted(telling, key=lambda each: each.id in remarks and each is not telling[0])
    lines = {
        each.id: cited("agent: ", Quote(_finding(each.text, limit), (each,)))
        for each, limit in zip(best, _FINDING_CHARACTERS, strict=False)
    }
    return [lines[each.id] for each in telling if each.id in lines]


def _finding(text: str, limit: int) -> str:
    """Here the agent needs all its points, more than a quotation that reads well."""
    return clip(" ".join(filter(None, sentences_in(text, is_typed=False))), limit)


def _open_steps(said: Sequence[Message]) -> list[Line]:
    lists = [each for each in said if each.role == "plan"][-1:]
    return [
        _bullet(step, each) for each in lists if each.text != Message.NO_OPEN_STEPS for step in each.text.splitlines()
    ]


def _instructions(prompts: Sequence[Message]) -> list[Line]:
    """Latest first. Those from the start of a session are the likeliest to be meant for all of it."""
    latest_first = sorted(prompts, key=lambda each: each.time)[::-1]
    found = {clip(" ".join(said), 250): each for each in latest_first if (said := instructions_in(each.text))}
    lines = [cited("- ", Quote(text, (prompt,))) for text, prompt in found.items()]
    return lines if len(lines) <= _MOST_INSTRUCTIONS else lines[: _MOST_INSTRUCTIONS - 3] + lines[-3:]


def _files(said: Sequence[Message]) -> list[Line]:
    return [_bullet(path, edit) for path, edit in _latest_of_each(said, "edit").items()][:_MOST_FILES]


def _commands(said: Sequence[Message], in_task: Sequence[Message]) -> list[Line]:
    """This task's, and the checks from before it, each only if its latest run passed."""
    latest: dict[str, Message] = {}
    of_task = {message.id for message in in_task}
    for command, run in list(_latest_of_each(said, "command").items())[:200]:
        for text in _worth_repeating(command, run.id in of_task):
            latest.setdefault(text, run)
    return [_bullet(text, run) for text, run in latest.items() if run.exit_code == 0][:_MOST_COMMANDS]


def _worth_repeating(command: str, is_in_task: bool) -> list[str]:
    checks, steps = checks_in(command), work_of(command)
    if not is_in_task or (len(checks) > 1 and len(checks) == len(steps)):
        return [check.command for check in checks if not check.folder]
    is_a_script = "\n" in command or "$(" in command  # It was written for one look at something.
    is_work = writes_a_file(command) or not all(HOUSEKEEPING.matches(step[0]) for step in steps)
    return [without_filters(command)] if is_work and not is_a_script else []


def _earlier(held: Sequence[Exchange], task: Sequence[Exchange]) -> list[Line]:
    """Latest first, and at the end the one that the session began with."""
    in_task = {exchange.messages[0].id for exchange in task}
    others = [task_of(each) for each in held if each.messages[0].id not in in_task and is_work(each)]
    lines: list[Line] = []
    for each in [*others[:0:-1][: _MOST_EARLIER - 1], *others[:1]]:
        if (title := subject_of(each, _TITLE_CHARACTERS)).text:
            answer = Quote() if lines else answer_to(each, 400)  # The current task may well build on the one before.
            lines.append(joined([cited("- ", title), cited("  answer: ", answer)]))
    return lines


def _latest_of_each(said: Sequence[Message], role: str) -> dict[str, Message]:
    """By text, latest first."""
    found: dict[str, Message] = {}
    for message in (each for each in reversed(said) if each.role == role):
        found.setdefault(message.text, message)
    return found


def _bullet(text: str, source: Message) -> Line:
    return Line(f"- {clip(one_line(text), 200)}", quoted=(source.id,))
