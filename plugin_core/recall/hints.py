"""A cure or a note in the few lines that may follow a tool's result."""

from plugin_core.envelope import Line, label
from plugin_core.language.commands import DID_SOMETHING
from plugin_core.language.commentary import ANNOUNCEMENT
from plugin_core.language.phrases import EXPLANATION
from plugin_core.language.specificity import weight_of
from plugin_core.language.terms import terms_of
from plugin_core.language.typed import sentences_of
from plugin_core.recall.cures import Cure
from plugin_core.records import Message, Note, derived_id
from plugin_core.util.text import clip, clip_middle, one_line

_CONTINUATION = "\\\n"
_MOST_COMMANDS = 3
_SHORTEST_QUOTE = 50
_LONGEST_READ = 2_000


def cure_line(cure: Cure, limit: int) -> Line:
    """The id is the error's, so that `read` shows the failure and what followed."""
    heading = f"{label(cure.error)} The same error came up before."
    given = (cure.error.id, derived_id("e", *cure.line.words))
    text = f"{heading}\n{cure_text(cure, limit - len(heading) - 1)}"
    return Line(text, given, tuple(message.id for message in cure.messages))


def cure_text(cure: Cure, limit: int) -> str:
    explanation = _explanation(cure)
    steps = _steps(cure, limit - min(len(explanation), limit // 3) - 1)
    room = limit - len(steps) - 1
    return (
        f"{steps}\n{clip(explanation, room)}"
        if explanation and room >= min(_SHORTEST_QUOTE, len(explanation))
        else steps
    )


def note_line(note: Note, about: str, limit: int) -> Line:
    """If it is too long, from where it names the error or the file: what matters comes after that."""
    sentences = sentences_of(f"{note.title}: {note.text}" if note.title else note.text)
    room, terms = limit - len(label(note)) - 1, set(terms_of(about))
    if len(" ".join(sentences)) > room:
        sentences = sentences[sentences.index(max(sentences, key=lambda each: len(terms & set(terms_of(each))))) :]
    return Line(f"{label(note)} {clip(one_line(' '.join(sentences)), room)}", (note.id, *note.sources))


def _steps(cure: Cure, limit: int) -> str:
    ran = cure.ran[-_MOST_COMMANDS:]
    edited = clip(f"editing {', '.join(one_line(edit.text) for edit in cure.edited)}", limit // 3)
    room = limit - (len(edited) if cure.edited else 0) - 30
    while len(ran) > 1 and room // (len(ran) + 1) < min(_SHORTEST_QUOTE, max(len(each.text) + 9 for each in ran)):
        ran = ran[1:]

    def quote(command: Message, most: int) -> str:
        return f"`{clip_middle(one_line(command.text.replace(_CONTINUATION, ' ')), most - 9)}`"

    passed = quote(cure.passed, room // (len(ran) + 1))
    done = [quote(command, (room - len(passed)) // len(ran)) for command in ran] + [edited] * bool(cure.edited)
    if done:
        return f"After {', then '.join(done)}, {passed} worked."
    return f"{passed} worked instead." if cure.is_another_command else f"{passed} then worked."


def _explanation(cure: Cure) -> str:
    """The sentence that says most about the error and its cure, with the next. The person's words count for more."""
    texts = (cure.line.text, *(message.text for message in (*cure.ran, *cure.edited, cure.passed)))
    topic = {term for text in texts for term in terms_of(text) if weight_of(term) == 1}
    best, best_worth = "", 0
    for message in cure.said:
        sentences = sentences_of(message.text[:_LONGEST_READ].partition("```")[0])
        telling = [sentence for sentence in sentences if message.role == "user" or not ANNOUNCEMENT.matches(sentence)]
        for number, sentence in enumerate(telling):
            shared = min(len(topic & set(terms_of(sentence))), 2)
            worth = shared + 2 * bool(EXPLANATION.matches(sentence))
            if message.role == "user":
                worth = (worth + 2) * bool((shared or DID_SOMETHING.matches(sentence)) and not sentence.endswith("?"))
            if worth > max(best_worth, 1):
                quoted = telling if len(" ".join(telling)) < 4 * _SHORTEST_QUOTE else telling[number : number + 2]
                best, best_worth = f"{message.role}: {one_line(' '.join(quoted))}", worth
    return best
