"""How an earlier session got past an error: the command that worked instead, or what was done until it passed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from plugin_core.language.commands import (
    CONFIGURATION,
    DID_SOMETHING,
    NO_SUCH_COMMAND,
    ROUTINE,
    SAYS_IT_WORKS,
    SETS_UP,
    Step,
    hides_failure,
    steps_of,
    work_of,
)
from plugin_core.language.commentary import says_nothing
from plugin_core.language.error_words import ABOUT_THE_CODE, TELLS_OF_TROUBLE, ErrorLine, names_error, specific_lines
from plugin_core.language.mentions import key_of_error, keys_of_quotes, troubles_in
from plugin_core.language.phrases import CAUSE
from plugin_core.language.terms import terms_of
from plugin_core.language.typed import sentences_of
from plugin_core.records import Item, Message, Note
from plugin_core.store import mentions
from plugin_core.store.catalog import Catalog
from plugin_core.store.standing import current

_OCCURRENCES_LISTED, _OCCURRENCES_READ = 40, 8
_MESSAGES_TO_A_CURE = 60
_LONGEST_READ = 2_000
_PROMPTS_TO_A_CURE = 2
_COMMANDS_TO_ANOTHER_WAY = 8
_KINDS_WITH_A_BANNER = 3
_MOST_EDITED = 4
"""With more files than this changed on the way, nobody can say which of them was the cure."""

Words = tuple[str, ...]


@dataclass(frozen=True)
class Cure:
    error: Message
    line: ErrorLine
    """The line of it that has now come again."""
    failed: Message
    passed: Message
    ran: tuple[Message, ...]
    edited: tuple[Message, ...]
    said: tuple[Message, ...]
    """By the person and the agent, from the failure until just after the pass."""

    @property
    def is_another_command(self) -> bool:
        if hides_failure(self.passed.text) and work_of(self.passed.text) == work_of(self.failed.text):
            return False
        return _essentials(self.passed, self.failed) != _essentials(self.failed, self.failed)

    @property
    def messages(self) -> tuple[Message, ...]:
        return (self.error, self.failed, *self.ran, *self.edited, self.passed, *self.said)


def cures_for(
    catalog: Catalog, lines: list[ErrorLine], projects: Sequence[str], is_known: Callable[[Item], bool]
) -> Iterator[Cure]:
    """Newest first. `is_known` says which messages the agent has in its context already."""
    listed = mentions.mentioning(catalog, map(key_of_error, lines), projects, _OCCURRENCES_LISTED)
    banners = _banners([lines, *(specific_lines(item.text) for item in listed if isinstance(item, Message))])
    errors = [item for item in listed if isinstance(item, Message) and not is_known(item)]
    for error in errors[:_OCCURRENCES_READ]:
        if (line := _shared_line(lines, error, banners)) and (cure := _cure_of(catalog, error, line)):
            holding = current(catalog, cure.messages)
            if all(message.id in holding for message in cure.messages if message not in cure.said):
                yield replace(cure, said=tuple(message for message in cure.said if message.id in holding))


def notes_naming(catalog: Catalog, lines: list[ErrorLine], projects: Sequence[str]) -> list[Note]:
    """Newest first, whether or not they still hold."""
    keys = {key for line in lines for key in keys_of_quotes(line.text)}
    notes = (item for item in mentions.mentioning(catalog, keys, projects, _OCCURRENCES_READ) if isinstance(item, Note))
    return [note for note in notes if any(names_error(" ".join(troubles_in(note)), line) for line in lines)]


def _banners(failures: list[list[ErrorLine]]) -> set[Words]:
    """The lines that come with many different failures, such as a hook's last words or a warning that tests log."""
    kinds = {frozenset(line.words for line in failure) for failure in failures}
    return {words for words, count in Counter(chain.from_iterable(kinds)).items() if count >= _KINDS_WITH_A_BANNER}


def _shared_line(lines: list[ErrorLine], error: Message, banners: Set[Words] = frozenset()) -> ErrorLine | None:
    """One line in common is not enough where each failure has others: a tool ends all its errors alike."""
    theirs = [line for line in specific_lines(error.text) if line.words not in banners]
    ours = {line.words for line in lines} - banners
    shared = [line for line in theirs if line.words in ours]
    return shared[0] if len(shared) * 2 > min(len(theirs), len(ours)) else None


def _cure_of(catalog: Catalog, error: Message, line: ErrorLine) -> Cure | None:
    # A command that fails again in the same turn is stored once, so it may be some way back.
    commands = mentions.before(catalog, error, 10, "command")
    failed = next((command for command in commands if command.exit_code != 0), None)
    if not failed or not work_of(failed.text):
        return None
    later = _until_the_subject_changes(mentions.after(catalog, error, _MESSAGES_TO_A_CURE))
    if not (passed := _first_pass(failed, error, later)):
        return None
    end = later.index(passed)
    between = _while_it_lasted(later[:end], failed, line)
    last_word = [message for message in later[end + 1 : end + 2] if message.role == "assistant"]
    done = [message for message in _successes(between) if _may_be_a_remedy(message, failed)]
    cure = Cure(
        error,
        line,
        failed,
        passed,
        ran=tuple([message for message in done if _sets_up(message)] or done),
        edited=tuple({message.text: message for message in between if message.role == "edit"}.values()),
        said=(*(message for message in between if message.role in ("user", "assistant")), *last_word),
    )
    return _if_it_teaches(cure)


def _if_it_teaches(cure: Cure) -> Cure | None:
    """Mending the code that was being written teaches nothing unless someone said why, and nor does a second try."""
    configured = tuple(edit for edit in cure.edited if CONFIGURATION.matches(edit.text))
    set_up = tuple(filter(_sets_up, cure.ran))
    if ABOUT_THE_CODE.matches(cure.error.text) or len(cure.edited) > _MOST_EDITED:
        only_configured = configured and configured == cure.edited
        only_rerun = cure.is_another_command and not cure.edited and not any(map(_is_from_the_person, cure.said))
        if set_up or only_configured or (only_rerun and _adds_to(cure.passed, cure.failed)):
            return replace(cure, ran=set_up, edited=configured[:_MOST_EDITED])
        return replace(cure, ran=()) if 0 < len(cure.edited) <= _MOST_EDITED and _is_explained(cure) else None
    if cure.is_another_command and NO_SUCH_COMMAND.matches(cure.error.text):
        cure = replace(cure, ran=set_up, edited=configured)
    has_cause = cure.ran or cure.edited or cure.is_another_command or any(map(_tells, cure.said))
    return cure if has_cause else None


def _is_explained(cure: Cure) -> bool:
    """A line that a test merely logs is printed by every failure of it, whatever the cause."""
    if len(cure.line.specific) < 2 or not TELLS_OF_TROUBLE.matches(" ".join(cure.line.words)):
        return False
    subject = set(terms_of(" ".join(cure.line.specific)))
    sentences = (sentence for message in cure.said for sentence in sentences_of(message.text[:_LONGEST_READ]))
    return any(CAUSE.matches(sentence) and subject.intersection(terms_of(sentence)) for sentence in sentences)


def _until_the_subject_changes(later: list[Message]) -> list[Message]:
    prompts = [number for number, message in enumerate(later) if _is_from_the_person(message)]
    return later[: prompts[_PROMPTS_TO_A_CURE]] if len(prompts) > _PROMPTS_TO_A_CURE else later


def _while_it_lasted(between: list[Message], failed: Message, line: ErrorLine) -> list[Message]:
    """From the last time that the command gave this error, until it gave another."""
    start, command = 0, failed
    for number, message in enumerate(between):
        if message.role == "command" and message.exit_code != 0:
            command = message
        elif message.role == "error" and set(work_of(command.text)) & set(work_of(failed.text)):
            if not _shared_line([line], message):
                return between[start:number]
            start = number + 1
    return between[start:]


def _first_pass(failed: Message, error: Message, later: list[Message]) -> Message | None:
    """The same command if that ever passed, or else another for the same job."""
    wanted = work_of(failed.text)
    proven = [message for message in _successes(later) if _is_proven(message, later)]
    work = {message: work_of(message.text) for message in proven}
    same = (message for message in proven if set(wanted) <= set(work[message]))
    other = (
        message
        for message in proven[:_COMMANDS_TO_ANOTHER_WAY]
        if all(any(_does_the_job(step, old, error.text) for step in work[message]) for old in wanted)
    )
    return next(same, None) or next(other, None)


def _successes(messages: list[Message]) -> list[Message]:
    """Some hosts give no exit code. There a failure shows by the error that follows it."""
    return [
        message
        for message, following in pairwise([*messages, None])
        if message and message.role == "command" and not message.exit_code
        if message.exit_code == 0 or not following or following.role != "error"
    ]


def _is_proven(command: Message, messages: list[Message]) -> bool:
    following = messages[messages.index(command) + 1 :][:1]
    return not hides_failure(command.text) or any(
        message.role == "assistant" and SAYS_IT_WORKS.matches(message.text) for message in following
    )


def _does_the_job(step: Step, old: Step, error: str) -> bool:
    """It differs in its options, its program or what runs it, or in a name that the error says does not exist."""
    if step == old:
        return True
    if SETS_UP.matches(" ".join(step)) and not SETS_UP.matches(" ".join(old)):
        return False  # `pip install pytest` is not a way to run `pytest`.
    (program, *arguments), words = _operands(old), _operands(step)
    if arguments and words[1:][-len(arguments) :] == arguments:
        return True
    if not arguments and words[-1].rpartition("/")[2].rstrip("0123456789.") == program.rpartition("/")[2]:
        return True
    if step[: len(old)] == old:
        return step[len(old)].startswith("-")  # With another operand it would do less, or something else.
    kept = [word for word in (program, *arguments) if word not in error.replace(program, "")]
    return bool(NO_SUCH_COMMAND.matches(error)) and words[: len(kept)] == kept and len(words) > len(kept) > 0


def _operands(step: Step) -> list[str]:
    return [word for word in step if not word.startswith("-") and "=" not in word] or list(step)


def _adds_to(passed: Message, failed: Message) -> bool:
    """Such as a variable or a flag. A command that leaves something out may pass only because it checks less."""
    words = [{word for step in _essentials(command, failed) for word in step} for command in (passed, failed)]
    return words[0] > words[1]


def _essentials(command: Message, failed: Message) -> list[Step]:
    """Its work and the folder that it does it in, without the checks that were run along with the failed one."""
    work, wanted = work_of(command.text), work_of(failed.text)
    if set(wanted) <= set(work):
        work = [step for step in work if step in wanted or _may_cure(step)]
    return [step for step in steps_of(command.text) if step in work or step[0] == "cd"]


def _may_be_a_remedy(command: Message, failed: Message) -> bool:
    return any(map(_may_cure, set(work_of(command.text)) - set(work_of(failed.text))))


def _may_cure(step: Step) -> bool:
    return bool(SETS_UP.matches(" ".join(step)) or not ROUTINE.matches(" ".join(step)))


def _sets_up(command: Message) -> bool:
    return any(SETS_UP.matches(" ".join(step)) for step in work_of(command.text))


def _tells(message: Message) -> bool:
    """Such as "I have started the database": the person did something that the session does not show."""
    return message.role == "user" and bool(DID_SOMETHING.matches(message.text))


def _is_from_the_person(message: Message) -> bool:
    return message.role == "user" and not says_nothing(message.text)
