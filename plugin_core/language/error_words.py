"""What an error says once its paths, line numbers, ids and timings are gone, and whether that is anything."""

import re
from dataclasses import dataclass

from plugin_core.language.specificity import EVERYDAY_WORD
from plugin_core.language.terms import terms_of
from plugin_core.language.wording import Wording, phrase

_ENOUGH_WITHOUT_FILE_NAMES = 3
_QUOTED_WORDS = 3

# The words of any failure. A line that has no others could have any cause.
_STOCK_TERMS = frozenset(
    terms_of(
        """
        abort access actual argument assert assertion assertionerror attribute attributeerror bash build caused code
        collecting collection command compilation compile connect connection context deadline denied directory dumped
        during eacces elifecycle enoent environment eperm equal err errno eval exceeded exception execute execution
        exist exit expected failed false fatal fault filenotfounderror finished found importerror importing index
        indexerror interrupted invalid job key keyerror killed lint load memory missing module modulenotfounderror
        named nameerror nil non-zero none nonetype npm null object occurred operation oserror output panic permission
        permitted pnpm previous process property range reading received recovered refused request result running
        runtime runtimeerror script segmentation setup sh signal stat status stderr stdout step suite syntax
        syntaxerror target task terminated throw timed timeout token total traceback true typeerror unable uncaught
        undefined unexpected unhandled unknown usage valueerror variable warning yarn zero zsh core
        details internal server succeed success went
        """
    )
)
STOCK_WORD = Wording(
    lambda word: _is_stock(word), examples=["failed", "typeerror", "the", "non-zero"], near_misses=["yaml", "5432"]
)
FILLER = phrase(
    r"\A(?:an?|the|in|of|to|for|is|are|was|on|at|and|or|with|from|by|it|that|this|be)\Z", ["the", "in"], ["no", "such"]
)
ONLY_A_VERDICT = phrase(
    r"^\W*(?:--- )?FAIL(?:ED)?:? \S+(?: \(.*\)| \[.*\]| [\d.]+m?s)?$|^\W*(?:ERROR|FAILED) \S+\.\w+(?:::\S+)?$"
    r"|^g?make(?:\[\d+\])?: \*\*\* \[|\bcould not compile\b|\bcomplete log of this run\b|\btask failed\b"
    r"|\bcommand failed\b|\bwhile importing test module\b|\b\d+ (?:failed|errors?)\b|^\W*usage:|^\W*(?:hint|note):"
    r"|\bfor more information\b|\bmerge conflict in\b|\bcould not apply\b|\bautomatic merge failed\b|: : # "
    r"|\bcd:(?:\d+:)? |\bexecution failed for task\b|\bfailed to push some refs\b|^\W*(?:npm )?err(?:or|!)? path\b"
    r"|^\W*(?:assert\b|throw\b|at \S+ \(|file \".*\", line \d)",
    examples=["--- FAIL: TestCart (0.01s)", "make: *** [Makefile:3: test] Error 1", "2 failed, 9 passed in 0.3s"],
    near_misses=["make: *** No rule to make target 'lint'.", "FAILED tests/a.py::test_a - KeyError: 'TZ'"],
)
ABOUT_THE_CODE = phrase(
    r"(?:^|\s)[\w./\\-]+\.[a-z]{1,5}(?::\d+(?::\d+)?:| ?\(\d+,\d+\):|:\d+:\d+ -) |--- FAIL\b|\bassert(?:ion)?\w*\b"
    r"|\b(?:syntax|indentation|name|reference)error\b|\berror\[E\d+\]|^\s*\d+:\d+ error ",
    examples=["cart.go:12:3: undefined: total", "AssertionError: 3 != 4", "error[E0308]: mismatched types"],
    near_misses=["connect ECONNREFUSED 127.0.0.1:5432", "sh: 1: pnpm: not found"],
)
TELLS_OF_TROUBLE = phrase(
    r"error|exception|\b(?:fail\w*|crash\w*|panic\w*|fatal|complain\w*|says?|means|sees?|gets?|throws?|not found"
    r"|no such|no module|cannot|can['’]t|could not|unable to|denied|refused|already in use|does not exist"
    r"|(?-i:E[A-Z]{5,}|ERR_\w+))\b",
    examples=["If the build fails with EMFILE, raise the limit.", "`no such table` means: migrate first."],
    near_misses=["The cart is kept in Redis."],
)
MISSING_NAME = phrase(
    r"\b(?:module named|find (?:module|package)|missing script|make target|command not found) (\S+)"
    r"|(?<!\S)(\S+) command not found$|^(\S+) not found$",
    examples=["no module named requests", "pnpm command not found"],
    near_misses=["the module failed"],
)
SAYS_WHAT_IS_MISSING = phrase(
    r"\b(?:(?:cannot|can't|could not|unable to) (?:find|resolve|open)|no such file|not found|does not exist)\b",
    examples=["Cannot find module './gen' or its corresponding type declarations."],
    near_misses=["/tmp/a.lock is held by another process"],
)
ERROR_CODE = Wording(
    lambda text: re.findall(
        r"\b(?:E(?:ADDR|CONN|HOST|NET|NO|MFILE|RESOLVE|INTEGRITY|BADENGINE)[A-Z]*|ERR_[A-Z_]{4,}"
        r"|[A-Z]{1,4}-?\d{4,5}|(?:[A-Z][a-z]+){2,}(?:Error|Exception))\b",
        text,
    ),
    examples=["listen EADDRINUSE", "error TS2307", "PendingMigrationError"],
    near_misses=["ERROR", "TypeError", "ENVIRONMENT"],
)

_LEAD = r"^(?:\W*\[[^\]]{0,40}\]|\W*(?:FAILED|ERROR) \S+\.\w+(?:::\S+)? - |E |(?:/\S*/)?(?:ba|z|da)?sh:(?: line)?)+"
_POSITION = r"(?<![\w./\\@~-])[\w./\\@~-]+\.[A-Za-z]{1,5}(?::\d+(?::\d+)?| ?\(\d+,\d+\))"
_PATH = r"(?<![\w@/:.-])(?:(?:[A-Za-z]:|~|\.{1,2})?[/\\][^\s'\"`:,()]+|[\w.-]++(?:[/\\][\w.-]+){1,40}\.[A-Za-z]{1,5}\b)"
_TIME = r"\d{4}[-/]\d\d[-/]\d\d(?:T\S*)?|\b\d\d?:\d\d:\d\d\S*"
# A port or a status tells one cause from another. Every other number changes from run to run.
_TELLING_NUMBER = (
    r"(?i)(?:\bport |\bstatus(?: code)?:? |\bhttp |localhost:|\.\d+:|::|\]:|', )([1-9]\d{2,3}|[12]\d{4})\b"
)
_VARIES = (
    r"\d[\d.,_/-]*(?:[mnuµ]?s|[kmgt]?i?b|[kmghd]|min|sec|st|nd|rd|th)?|"
    r"(?:0x)?(?=.*\d)[\da-f-]{6,}|(?>.*?\d[a-z]){2}.*|.{2,}[-_]\d+|(?=.{8})(?:\D*\d){3}.*"
    r"|tmp\w{6,}|v\d[\d.]*"
)


@dataclass(frozen=True)
class ErrorLine:
    text: str
    words: tuple[str, ...]
    """The same for every occurrence of the error."""

    @property
    def specific(self) -> set[str]:
        return _specific(self.words)


def specific_lines(error: str) -> list[ErrorLine]:
    """Of the lines that `error_lines` kept, those that tell this failure from others."""
    found: dict[tuple[str, ...], ErrorLine] = {}
    for text in error.splitlines():
        if ONLY_A_VERDICT.matches(text):
            continue
        said = re.sub(_POSITION, " ", re.sub(_LEAD, " ", re.sub(r"\b\w++://(?=/)", "", text)))
        line = ErrorLine(text, words_of(re.sub(_PATH, " ", said)))
        if len(line.specific) < _ENOUGH_WITHOUT_FILE_NAMES or SAYS_WHAT_IS_MISSING.matches(text):
            line = ErrorLine(text, words_of(said))
        if line.specific and len(line.words) > 1:
            found.setdefault(line.words, line)
    return list(found.values())


def words_of(text: str) -> tuple[str, ...]:
    """In lower case, with only the last part of each path, and nothing that varies."""
    text = re.sub(_PATH, lambda path: re.split(r"[/\\]", path[0].rstrip("/\\"))[-1], re.sub(_TIME, " ", text))
    kept = {*re.findall(_TELLING_NUMBER, text), *map(str.lower, ERROR_CODE.matches(text))}
    words = re.findall(r"\w+(?:[-./@'’]\w+)*", text.lower())
    return tuple(word for word in words if word in kept or not re.fullmatch(_VARIES, word))


def quotable(text: str) -> set[str]:
    """The pieces by which a note can name an error: its codes, and runs of words that are not all stock ones."""
    words = words_of(text)
    runs = (words[start : start + _QUOTED_WORDS] for start in range(len(words) - _QUOTED_WORDS + 1))
    telling = (run for run in runs if _specific(run) and sum(bool(FILLER.matches(word)) for word in run) < 2)
    return {*map(" ".join, telling), *codes_in(text)}


def codes_in(text: str) -> set[str]:
    return {code for code in map(str.lower, ERROR_CODE.matches(text)) if not STOCK_WORD.matches(code)}


def names_error(note: str, line: ErrorLine) -> bool:
    """It gives the error's code, quotes a part of it, or repeats most of what is specific in it."""
    if codes_in(note) & codes_in(line.text):
        return True
    said = f" {' '.join(words_of(line.text))} "
    quotes = re.findall(r"`([^`\n]+)`|\"([^\"\n]+)\"|“([^“”\n]+)”", note)
    if any(quotable(quote) and f" {' '.join(words_of(quote))} " in said for quote in map("".join, quotes)):
        return True
    return bool(quotable(note) & quotable(line.text)) and len(line.specific & set(words_of(note))) * 2 > len(
        line.specific
    )


def _specific(words: tuple[str, ...]) -> set[str]:
    """The name of what is missing counts even if it is an everyday word, as `requests` is."""
    named = MISSING_NAME.matches(" ".join(words))
    return {word for word in words if not STOCK_WORD.matches(word)} | {*filter(None, named.groups() if named else ())}


def _is_stock(word: str) -> bool:
    # The first term of an identifier is the whole of it, so `user_name` is specific though its parts are not.
    terms = terms_of(word)
    return len(word) < 2 or all(term in _STOCK_TERMS or EVERYDAY_WORD.matches(term) for term in terms)
