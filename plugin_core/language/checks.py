"""Finding the commands that test, lint or format a project, in any ecosystem, and their plain reusable form."""

import re
import shlex
from functools import lru_cache
from typing import NamedTuple

from plugin_core.language.commands import ONLY_LOOKS, Step, steps_of
from plugin_core.language.wording import phrase

_LONGEST_READ = 600
_WORDS_BEFORE_A_CHECK = 5
_FILTERS = re.compile(r"""(?: 2>&1)?(?: ?\| ?(?:head|tail|grep)\b(?:[^|;&'"]|'[^']*'|"[^"]*")*+){0,8}\Z""")
_VARIABLE = re.compile(r"\w+=")

HOUSEKEEPING = phrase(
    r"\A(?:\S*/)?(?:git|gh|rm|rmdir|mv|cp|ln|mkdir|touch|chmod|kill|pkill|export|source|set|tee|xargs|curl|wget|sed|find"
    r"|for|while|if|do|done|then|else|fi|\[+)(?!\S)",
    examples=["git add tests", "rm -rf build"],
    near_misses=["gitleaks detect", "make clean"],
)
INSTALLING = phrase(
    r"\A(?:install|add|i|remove|uninstall|get|new|init|create|generate)\Z", ["install", "add"], ["run", "exec"]
)
# Each matches one word: a tool, or the name of a task or script in any runner.
_TASK = (
    r"(?:\S{0,200}[/:])?(?:(?:run|unit|integration|e2e)[_:-]?)?(?:%s)(?::[\w:-]+|-[\w-]+|\.(?:sh|py|ps1|js|mjs|bat))?"
)
CHECKS = [
    phrase(
        rf"\A(?:{_TASK % 'tests?|specs?'}|(?:\S*/)?(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|pest"
        r"|ctest|nextest|gotestsum|bats|test\w+UnitTest))\Z",
        examples=["test", "test:integration", "scripts/run_tests.sh", ".venv/bin/pytest", ":app:test"],
        near_misses=["test_cart.py", "latest", "testimonials"],
    ),
    phrase(
        rf"\A(?:{_TASK % 'lint|check|verify|vet|analy[sz]e|type-?check'}|(?:\S*/)?(?:[\w-]+lint|clippy|flake8|mypy"
        r"|pyright|tsc|rubocop|phpstan|phpcs|credo|shellcheck|pre-commit|clang-tidy|detekt))\Z",
        examples=["lint", "golangci-lint", "typecheck", "clippy", "lint:css"],
        near_misses=["checkout", "lint_rules.py"],
    ),
    phrase(
        rf"\A(?:{_TASK % 'fmt|format'}|(?:\S*/)?(?:prettier|black|isort|gofmt|gofumpt|rustfmt|spotlessApply))\Z",
        examples=["fmt", "prettier", "format:check"],
        near_misses=["--format", "formatter.py"],
    ),
]
# An option that picks some tests or changes only what is printed, or the name of one file.
NARROWING = phrase(
    r"(?<!\S)(?:(?:-k|-t|-run|-g|--grep|--filter|--tests|--test-?name-?pattern|-Dtest|--tb|-count|--count)[ =]"
    r"(?:'[^']*'|\S+)|-[vqxs]+|--(?:verbose|quiet|silent|nocapture|lf)"
    r"|(?<!-c )(?<!-p )(?<!config )(?<!project )(?!-)\S+(?:\w\.[a-z]{1,4}'?|\.[a-z]{1,4}:\S+))(?!\S)",
    examples=["-k cart", "-run 'Total|Tax'", "tests/test_cart.py::test_total", "src/cart.ts", "-vv"],
    near_misses=["./...", "-tags=integration", "--workspace", "-p tsconfig.json"],
)


class Check(NamedTuple):
    kind: int
    """Its place in `CHECKS`."""
    task: str
    """The words up to the one that makes it a check, such as `npm run lint`."""
    command: str
    """With the arguments that would serve another time."""
    folder: str
    """Where the command line had gone with `cd`."""


@lru_cache(maxsize=2_000)
def checks_in(command: str) -> list[Check]:
    if len(command) > _LONGEST_READ:
        return []
    checks, folder = [], ""
    for step in steps_of(re.sub(r"\\(?=\w)", "/", command)):  # A POSIX shell would drop a Windows path's backslashes.
        if step[0] == "cd":
            folder = step[-1]
        elif found := _check_word(step):
            kind, end = found
            task = shlex.join(step[:end])
            checks.append(Check(kind, task, f"{task} {_reusable(step, end)}".strip(), folder))
    return checks


def kinds_of_check(command: str) -> frozenset[int]:
    return frozenset(check.kind for check in checks_in(command))


def without_filters(command: str) -> str:
    """Without what an agent adds at the end to shorten the output, such as `2>&1 | tail -20`."""
    return _FILTERS.sub("", command[:_LONGEST_READ])


def _check_word(step: Step) -> tuple[int, int] | None:
    """Its kind, and how many words end with it."""
    start = next((number for number, word in enumerate(step) if not _VARIABLE.match(word)), len(step))
    if ONLY_LOOKS.matches(line := " ".join(step[start:])) or HOUSEKEEPING.matches(line):
        return None
    for end, word in enumerate(step[start : start + _WORDS_BEFORE_A_CHECK], start + 1):
        if INSTALLING.matches(word) or " " in word:
            break
        for kind, check in enumerate(CHECKS):
            if check.matches(word):
                return kind, end
    return None


def _reusable(step: Step, end: int) -> str:
    """The arguments after the task. A bare word straight after `test` picks tests by name, as in `cargo test cart`."""
    rest = step[end:]
    if step[end - 1] == "test" and rest and rest[0].isidentifier() and not any(c.matches(rest[0]) for c in CHECKS):
        rest = rest[1:]
    text = shlex.join(rest)
    while found := NARROWING.matches(text):
        text = text[: found.start()] + text[found.end() + 1 :]
    return text.strip().removesuffix("--").strip()
