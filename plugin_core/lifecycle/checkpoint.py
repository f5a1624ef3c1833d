"""The checkpoint: the task in hand, given back after compaction. Summaries tend to lose exactly this."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from plugin_core.cards.card import current_exchanges, is_work, result_of, sourced_title_of
from plugin_core.cards.text import joined, quotation, sourced
from plugin_core.envelope import Line, Section
from plugin_core.exchanges import Exchange
from plugin_core.language.checks import HOUSEKEEPING, checks_in, without_filters
from plugin_core.language.commands import work_of, writes_a_file
from plugin_core.language.commentary import says_nothing
from plugin_core.language.sentences import essence
from plugin_core.language.subjects import next_steps_in, prose_sentences, subject_terms, typed_part, wraps_up
from plugin_core.language.tasks import (
    CHANGES_SUBJECT,
    FINDING,
    PLAN,
    REFERS_BACK,
    instructions_in,
    options_chosen,
    whole_plan,
)
from plugin_core.records import SPOKEN_ROLES, Message
from plugin_core.store.catalog import Catalog
from plugin_core.util.text import clip, one_line

MAX_CHARACTERS = 6_000
# For each role, how many of a session's first and of its last messages are read. None stands for any role.
_READ = {"user": (100, 500), "assistant": (0, 400), "edit": (0, 300), "plan": (0, 1), None: (20, 400)}
_EXCHANGES_COMPARED, _MOST_IN_A_TASK = 30, 4
_ASKED_CHARACTERS, _PLAN_CHARACTERS, _TITLE_CHARACTERS = 1_600, 2_800, 120
_FINDING_CHARACTERS = (700, 500, 350, 250, 250, 250)
_MOST_INSTRUCTIONS, _MOST_EARLIER, _MOST_FILES, _MOST_COMMANDS = 10, 5, 15, 6


def working_messages(catalog: Catalog, host: str, session: str) -> list[Message]:
    """The part of a session that a checkpoint is made from, which does not grow with the session."""
    return catalog.with_keys(
        key for role, ends in _READ.items() for key in catalog.ends_of_session(host, session, role, *ends)
    )


def checkpoint_sections(catalog: Catalog, session: list[Message]) -> list[Section]:
    exchanges = current_exchanges(catalog, session)
    said = [message for exchange in exchanges for message in exchange.messages]
    task = current_task(exchanges)
    asked, plan = _asked(task, said), _plan(task, exchanges)
    told = {id for line in asked for id in line.ids}
    return [
        Section("The current task", [joined(asked)] if asked else [], weight=9),
        Section("Its plan", [sourced("  ", whole_plan(plan.text, _PLAN_CHARACTERS), plan)] if plan else [], weight=8),
        Section("Found and done so far, oldest first", _findings(task, plan), weight=4, reverse=True),
        Section("Open steps", _open_steps(said), weight=5),
        Section("What the user laid down earlier", _instructions(said, told), weight=4, reverse=True),
        Section("Files changed, latest first", _files(said), weight=1.5),
        Section("Commands that worked", _commands(said, task), weight=1.5),
        Section("Earlier requests", _earlier(exchanges, task), reverse=True),
    ]


def current_task(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The last piece of work and what followed it, after the exchanges that led up to it or that it takes up again."""
    exchanges = exchanges[-_EXCHANGES_COMPARED:]
    work = [number for number, exchange in enumerate(exchanges) if is_work(exchange)]
    if not work:
        return [exchange for exchange in exchanges[-1:] if exchange.request and not says_nothing(exchange.request.text)]
    last = work.pop()
    subjects = [subject_terms(" ".join(typed_part(each.text) for each in _requests(one))) for one in exchanges]
    # Much of one session is about the same things, so only what most of its requests lack tells tasks apart.
    telling = {term for term in subjects[last] if sum(term in subject for subject in subjects) <= max(len(work) / 3, 2)}
    chosen = [last]
    for number in reversed(work):
        is_next = not any(number < each < chosen[-1] for each in work)
        is_closed = any(wraps_up(each.text) for one in exchanges[number + 1 : chosen[-1]] for each in one.prompts)
        shared = len(telling & subjects[number])
        is_same = shared >= 2 and shared * 3 >= min(len(telling), len(subjects[number]))
        if is_same or (is_next and not is_closed and _follows_on(exchanges[chosen[-1]], exchanges[number])):
            chosen.append(number)
    return [*(exchanges[number] for number in reversed(chosen[1:_MOST_IN_A_TASK])), *exchanges[last:]]


def _requests(exchange: Exchange) -> Sequence[Message]:
    return (*exchange.prompts[:1], *exchange.prompts[1:][-3:]) or exchange.messages[:1]


def _follows_on(exchange: Exchange, before: Exchange) -> bool:
    request = typed_part(exchange.messages[0].text)
    if CHANGES_SUBJECT.matches(request):
        return False
    only_says_how = instructions_in(request) == prose_sentences(request)
    is_bare = only_says_how or not subject_terms(request) or options_chosen(request, "") is not None
    return is_bare or bool(REFERS_BACK.matches(request)) or (not before.edited and _takes_up(request, before))


def _takes_up(request: str, discussion: Exchange) -> bool:
    """Whether most of what it names was in the answer before it."""
    named = subject_terms(request)
    return bool(discussion.answer) and 2 * len(named & subject_terms(discussion.replies[-1].text[:6_000])) > len(named)


def _asked(task: Sequence[Exchange], said: Sequence[Message]) -> list[Line]:
    """The person's words in order. If they do not all fit: the latest, the first of the last exchanges, and so back."""
    prompts = [message for exchange in task for message in exchange.messages if message.role == "user"]
    wanted = [*prompts[-1:], *(exchange.messages[0] for exchange in reversed(task)), *reversed(prompts[-12:])]
    lines: dict[str, Line] = {}
    room = _ASKED_CHARACTERS
    for prompt in (each for each in wanted if each.role == "user" and room > 150):
        if prompt.id not in lines and (line := _prompt(prompt, said, min(room - 30, 450 if lines else 800))):
            lines[prompt.id] = line
            room -= len(line.text)
    return [lines[prompt.id] for prompt in prompts if prompt.id in lines]


def _prompt(prompt: Message, said: Sequence[Message], limit: int) -> Line | None:
    """A "yes" or a "2" means nothing without what it answers."""
    before = said[: said.index(prompt)]
    offers = [message for message in before[:-60:-1] if message.role == "assistant"][:3]
    for offer in offers:
        if chosen := options_chosen(prompt.text, offer.text):
            options = " ".join(clip(option, max(limit // len(chosen), 100)) for option in chosen[:4])
            return joined([quotation("user", prompt, 300), sourced("  in answer to: ", options, offer)])
    if not says_nothing(prompt.text) or instructions_in(prompt.text):
        return quotation("user", prompt, limit)
    if before and (last := before[-1]).role == "assistant" and (steps := next_steps_in(last.text)):
        return joined([quotation("user", prompt, 100), sourced("  in answer to: ", clip(steps[-1], 200), last)])
    is_order = len(prompt.text.split()) > 2 and not prompt.text.endswith("?")  # Such as "fix the tests".
    return quotation("user", prompt, limit) if is_order or subject_terms(prompt.text) else None


def _plan(task: Sequence[Exchange], exchanges: Sequence[Exchange]) -> Message | None:
    """The latest that was drawn up for this task. One from before it counts until its steps have all been done."""
    said = [message for exchange in exchanges for message in exchange.messages]
    in_task = {message.id for exchange in task for message in exchange.messages}
    is_open = bool(_open_steps(said))
    for message in reversed(said):
        is_open = is_open and message.text != Message.NO_OPEN_STEPS
        is_long = message.role in SPOKEN_ROLES and len(message.text) > 200
        if is_long and (is_open or message.id in in_task) and PLAN.matches(message.text[:3_000]):
            return message
    return None


def _findings(task: Sequence[Exchange], plan: Message | None) -> list[Line]:
    """The latest answer, then what names a cause, be it said in passing, then the other answers. Shown in order."""
    said = [each for one in task for each in one.messages if each.role in ("assistant", "report") and each is not plan]
    answers = {reply.id for exchange in task for reply in exchange.replies}
    found = [each for each in said[-80:] if each.id in answers or each.role == "report" or FINDING.matches(each.text)]
    found = [message for message in found if subject_terms(message.text[:1_000])]
    best = found[-1:] + sorted(found[-2::-1], key=lambda each: not FINDING.matches(each.text[:6_000]))
    about = " ".join(prompt.text[:600] for exchange in task for prompt in _requests(exchange))
    lines = {each.id: _finding(each, limit, about) for each, limit in zip(best, _FINDING_CHARACTERS, strict=False)}
    return [lines[message.id] for message in reversed(found) if message.id in lines]


def _finding(message: Message, limit: int, about: str) -> Line:
    """Wherever in a long answer the cause is named, it comes first."""
    sentences = prose_sentences(message.text[:6_000])
    start = next((number for number, each in enumerate(sentences) if FINDING.matches(each)), None)
    if start is None or len(message.text) <= limit:
        return quotation("agent", message, limit, about)
    cause = clip(essence("\n".join(sentences[start : start + 3]), {}, limit * 10), limit * 2 // 3)
    rest = essence("\n".join(sentences[start + 3 :]), dict.fromkeys(subject_terms(about), 1.0), limit - len(cause))
    return sourced("agent: ", f"{cause} … {rest}" if len(rest) > 40 else cause, message)


def _open_steps(said: Sequence[Message]) -> list[Line]:
    plans = [plan for plan in _latest(said, "plan")[:1] if plan.text != Message.NO_OPEN_STEPS]
    return [_bullet(step, [plan]) for plan in plans for step in plan.text.splitlines()]


def _instructions(said: Sequence[Message], told: set[str]) -> list[Line]:
    """Latest first. Those from the start of a session are the likeliest to be meant for all of it."""
    found = {
        clip(" ".join(sentences), 250): prompt
        for prompt in _latest(said, "user")
        if prompt.id not in told and (sentences := instructions_in(prompt.text))
    }
    lines = [sourced("- ", text, prompt) for text, prompt in found.items()]
    return lines if len(lines) <= _MOST_INSTRUCTIONS else lines[: _MOST_INSTRUCTIONS - 3] + lines[-3:]


def _files(said: Sequence[Message]) -> list[Line]:
    return [_bullet(path, edits) for path, edits in _by_text(_latest(said, "edit")).items()][:_MOST_FILES]


def _commands(said: Sequence[Message], task: Sequence[Exchange]) -> list[Line]:
    """This task's, and the checks from before it.

    A turn stores each outcome of a command once, so a failure that comes last may have been put right since.
    """
    in_task = {message.id for exchange in task for message in exchange.messages}
    lines: dict[str, Line] = {}
    for command, runs in _by_text(_latest(said, "command")).items():
        if any(run.exit_code == 0 for run in runs) and len(lines) < _MOST_COMMANDS:
            for text in _worth_repeating(command, runs[0].id in in_task):
                lines.setdefault(text, _bullet(f"{text} (it has also failed)" if runs[0].exit_code else text, runs))
    return list(lines.values())


def _worth_repeating(command: str, is_in_task: bool) -> Iterator[str]:
    checks, steps = checks_in(command), work_of(command)
    if not is_in_task or (len(checks) > 1 and len(checks) == len(steps)):
        yield from (check.command for check in checks if not check.folder)
    elif any(mark in command for mark in ("\n", "$(")):  # A script that was written for one look at something.
        return
    elif writes_a_file(command) or not all(HOUSEKEEPING.matches(step[0]) for step in steps):
        yield without_filters(command)


def _earlier(exchanges: Sequence[Exchange], task: Sequence[Exchange]) -> list[Line]:
    """Latest first, and at the end the one that the session began with."""
    in_task = {exchange.messages[0].id for exchange in task}
    others = [each for each in exchanges if each.messages[0].id not in in_task]
    first = next((number for number, each in enumerate(others) if is_work(each)), len(others))
    latest = islice(filter(is_work, others[:first:-1]), _MOST_EARLIER - 1)
    lines: list[Line] = []
    for exchange in [*latest, *others[first : first + 1]]:
        text, sources = sourced_title_of([exchange])
        title = Line(f"- {clip(text, _TITLE_CHARACTERS)} ({sources[-1].id})", quoted=tuple(each.id for each in sources))
        result = None if lines else result_of(exchange)  # The current task may well build on the one before it.
        lines.append(joined([title, *([quotation("  answer", result, 400, text)] if result else [])]))
    return lines


def _latest(said: Sequence[Message], role: str) -> list[Message]:
    return [message for message in reversed(said) if message.role == role]


def _by_text(messages: Iterable[Message]) -> dict[str, list[Message]]:
    grouped: dict[str, list[Message]] = {}
    for message in messages:
        grouped.setdefault(message.text, []).append(message)
    return grouped


def _bullet(text: str, sources: list[Message]) -> Line:
    return Line(f"- {clip(one_line(text), 200)}", quoted=tuple(message.id for message in sources))
