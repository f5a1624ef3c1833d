"""The few lines of a failed command's output that say what went wrong."""

import re

from plugin_core.language.wording import phrase
from plugin_core.util.text import clip, one_line, printable

_MOST_LINES = 4
_LINE_CHARACTERS = 240
_VERDICT = re.compile(r"\bFAIL|\b[1-9]\d* (?:fail|error)|\*\*\*")

NAMES_AN_ERROR = phrase(
    r"(?:error|exception)\w{0,80}+(?:\[\w+\]| [A-Z]+\d+)?:|^\W*(?:error|fatal|panic|fail(?:ed|ure)?|err!|e  |usage)\b"
    r"|^\S+\.\w{1,5}(?::\d+){1,2}: \S|\b(?:not found|no such \w+|denied|refused|timed out|cannot|can't"
    r"|could not|couldn't|unable to|failed|undefined|unknown \w+|invalid|unexpected|not permitted"
    r"|already (?:exists|in use)|conflict|segmentation fault|out of memory|rejected|does not exist"
    r"|is not (?:set|installed|running)|no module named|unapplied migration\S*|migrations are pending)\b",
    examples=[
        "ModuleNotFoundError: No module named 'yaml'",
        "error[E0308]: mismatched types",
        "--- FAIL: TestCart (0.01s)",
        "cart.go:12:3: declared and not used: total",
        "You have 3 unapplied migration(s).",
        "sh: 1: pnpm: not found",
    ],
    near_misses=["Compiling shop v0.1.0", "collected 12 items", "src/errors.py"],
)
SAYS_NOTHING_OF_THE_CAUSE = phrase(
    r"^\W*(?:(?:error: )?(?:process exited with|exit) (?:code|status):? -?\d+|fail(?:ed)?|traceback .*)\W*$"
    r"|^\W*(?:ok|pass(?:ed)?|run|skip(?:ped)?|warn(?:ing)?|raise|return|if|except|catch)\b|^✓|\b0 (?:failed|errors?)\b",
    examples=["Exit code 1", "FAIL", "--- PASS: TestInvalidCart", "raise ValueError('invalid')", "0 failed"],
    near_misses=["FAIL: test_total", "10 failed", "passwd: permission denied"],
)
REPORTS_FAILURE = phrase(
    r"^(?:(?:[\w.]{1,80}(?:error|exception)|error|fatal(?: error)?|panic)(?:\[\w+\]| [A-Z]+\d+)?: \S"
    r"|(?:--- )?(?-i:FAIL(?:ED|URE)?|ERROR)\b|npm (?:err!|error)|g?make(?:\[\d+\])?: \*\*\*|traceback \(most"
    r"|\S{1,200}[:)]:? (?:- )?(?:fatal )?error(?: [A-Z]+\d+)?:|exit(?:[ _](?:code|status))?[:= ] ?[1-9]\d*$)"
    r"|(?<![\w.])[1-9]\d* (?:failed|failing|failures?|errors?)(?=$|[,;.)]| in | \|| \()"
    r"|(?-i:BUILD FAIL(?:ED|URE))|: (?:command )?not found$|: no such file or directory$|: permission denied$"
    r"|\bcommand failed\b|\bcould not compile\b|\bno module named\b|^segmentation fault",
    examples=[
        "make: *** [Makefile:4: all] Error 2",
        "2 failed, 10 passed in 0.31s",
        "src/cart.ts(3,7): error TS2322: wrong type",
        "ModuleNotFoundError: No module named 'yaml'",
        "sh: 1: pnpm: not found",
    ],
    near_misses=["12 passed, 0 failed", "test_failed_login PASSED", "warning: cannot inline", "retries 3 failed jobs"],
)
REPORTS_SUCCESS = phrase(
    r"\A\W*(?:tests?:? +)?[1-9]\d* pass(?:ed|ing)\b|\A(?:ok\b|pass\Z|test result: ok|build succe|successfully )",
    examples=["==== 12 passed in 0.31s ====", "OK", "BUILD SUCCESSFUL in 3s"],
    near_misses=["0 passed", "2 failed, 10 passed"],
)
_LAST_CHARACTERS, _LAST_LINES = 8_000, 40


def shows_failure(output: str) -> bool:
    """By its last lines alone. Tests that pass may log errors on their way, and then have the last word."""
    tail = printable(output[-_LAST_CHARACTERS:]).splitlines()[-_LAST_LINES:]
    lines = [one_line(line[:_LINE_CHARACTERS]) for line in tail if line.strip()]
    failures = list(filter(REPORTS_FAILURE.matches, lines))
    has_verdict = any(_VERDICT.search(line) for line in failures)
    return has_verdict or bool(failures and not any(map(REPORTS_SUCCESS.matches, lines[-4:])))


def error_lines(output: str) -> str:
    """The first that name an error, and the last. If none does, only a very short output is kept."""
    distinct = dict.fromkeys(one_line(line[: _LINE_CHARACTERS * 4]) for line in printable(output).splitlines())
    lines = [line for line in distinct if line and not SAYS_NOTHING_OF_THE_CAUSE.matches(line)]
    named = list(filter(NAMES_AN_ERROR.matches, lines)) or (lines if len(lines) <= 2 else [])
    kept = named if len(named) <= _MOST_LINES else [*named[: _MOST_LINES - 1], named[-1]]
    return "\n".join(clip(line, _LINE_CHARACTERS) for line in kept)
