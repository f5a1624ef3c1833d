"""Finding the words that say what a piece of work is about, among greetings, politeness and pasted output."""

import re

from plugin_core.language.commentary import ANNOUNCEMENT
from plugin_core.language.sentences import FILLER
from plugin_core.language.specificity import CHORE, weight_of
from plugin_core.language.terms import terms_of
from plugin_core.language.wording import Wording, phrase
from plugin_core.util.text import clip_middle, one_line

_LONGEST_READ = 3_000
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)(?<!\d\.)\s+|(?<=[。！？])")
_MARKUP = re.compile(r"^\W*?(?:#{1,6}|[-*•>]|\d{1,2}[.)])\s+|\*\*(?=[^\s/*])|(?<=[^\s/*])\*\*")
_HEADING = re.compile(r"\A\s*# +(?:(?:implementation )?plan\s*[:—–-]\s*)?(.+)", re.IGNORECASE)
_LINK = re.compile(r"https?://\S+?/(?:pull|merge_requests|issues)/(\d+)\S*")
_LONG_PATH = re.compile(r"(?<![\w:/.-])[@~]?/?(?:[\w.-]+/){2,}(?=[\w.-])")

COURTESY = phrase(
    r"\A(?:(?:hi|hey|hello|ok(?:ay)?|so|now|and|also|but|then|hmm+|ah|oh|yes|yeah|sorry|thanks|please|actually|maybe"
    r"|(?:quick |one |another )?question(?=:)|(?:can|could|would|will) (?:you|we)|let['’]?s|we should|i think|help me"
    r"|(?:i|we)(?: need| want|['’]d like| would like) (?:you |us )?to|(?:tell|show) me again|(?:take|have) a look at"
    r"|right now|currently|(?:double )?check(?: again)?(?=[:,]))\b[\s,:!.-]*)+",
    examples=["Hi, can you please add a retry?", "ok, let's drop the cache", "I'd like to rename it"],
    near_misses=["Nowhere is it set.", "Android builds fail.", "Check the lock."],
)
PASTED_LINE = phrase(
    r"\A(?:\s{2,}|\t)(?![-*•]|\d+\.)|[{};]\s*\Z"
    r"|\A\s*(?:[❯$#%✓✗✘⏺⎿│|{}<]|={3}|-{3}|\[[^\]]{1,40}\]|\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d"
    r"|(?-i:FAIL|PASS|ERROR|WARN|INFO|DEBUG|E {2,})|npm err|traceback \(|panic:|fatal:|at \S+ ?\("
    r"|[\w.]*(?:error|exception)(?:\[\w+\])?:|[\w./\\-]+[:(]\d+[:,]\d*\)?:? )",
    examples=["--- FAIL: TestCart (0.01s)", "src/cart.ts:12:3: unused import", "KeyError: 'sku'", "  return total"],
    near_misses=["Failures are retried twice.", "cart.ts rounds twice", "  - keep the header"],
)
# What people call the thing in front of them, and ask to have done with it, without saying what it is.
VAGUE_WORD = Wording(
    frozenset(
        terms_of("""
        agent double especially exactly following generate got handle help local locally multiple quick quickly recent
        summarize summary thought understand valid
        """)
    ).__contains__,
    examples=["quick", "local"],
    near_misses=["cart", "deploy"],
)


def subject_terms(text: str) -> set[str]:
    """Its terms, less those that any request to a coding agent might hold."""
    terms = set(terms_of(text))
    return {term for term in terms if weight_of(term) >= 0.5 and not (CHORE.matches(term) or VAGUE_WORD.matches(term))}


def typed_part(prompt: str) -> str:
    """Without the code, logs and terminal output that were pasted into it."""
    lines = _CODE_BLOCK.sub("\n", clip_middle(prompt, _LONGEST_READ)).splitlines()
    return "\n".join(line for line in lines if line.strip() and not PASTED_LINE.matches(line))


def heading_of(text: str) -> str:
    """Of a plan or another document that opens with one."""
    found = _HEADING.match(text)
    return found[1].strip() if found and subject_terms(found[1]) else ""


def headlines(text: str, is_typed: bool) -> list[str]:
    """Its sentences in order, each as short as a title would have it."""
    lines = (_MARKUP.sub("", line) for line in typed_part(text).splitlines())
    sentences = (one_line(sentence) for line in lines for sentence in _SENTENCE_END.split(line))
    kept = (each for each in sentences if is_typed or not (ANNOUNCEMENT.matches(each) or FILLER.matches(each)))
    return list(filter(None, map(_shortened, kept)))


def _shortened(sentence: str) -> str:
    if courtesy := COURTESY.matches(sentence):
        sentence = sentence[courtesy.end() :].rstrip("?")
    sentence = _LONG_PATH.sub("", _LINK.sub(r"#\1", sentence)).rstrip(" .:,;!")
    first_word = sentence.partition(" ")[0]
    return sentence[0].upper() + sentence[1:] if first_word.isalpha() and first_word.islower() else sentence
