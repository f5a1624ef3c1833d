"""The few lines of a failed command's output that say what went wrong."""

from plugin_core.language.wording import phrase
from plugin_core.util.text import clip, one_line, printable

_MOST_LINES = 4
_LINE_CHARACTERS = 240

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


def error_lines(output: str) -> str:
    """The first that name an error, and the last. If none does, only a very short output is kept."""
    distinct = dict.fromkeys(one_line(line[: _LINE_CHARACTERS * 4]) for line in printable(output).splitlines())
    lines = [line for line in distinct if line and not SAYS_NOTHING_OF_THE_CAUSE.matches(line)]
    named = list(filter(NAMES_AN_ERROR.matches, lines)) or (lines if len(lines) <= 2 else [])
    kept = named if len(named) <= _MOST_LINES else [*named[: _MOST_LINES - 1], named[-1]]
    return "\n".join(clip(line, _LINE_CHARACTERS) for line in kept)
