"""What a shell command does, as far as its words tell: look, check, or set something up."""

import re
import shlex

from plugin_core.language.wording import phrase

Step = tuple[str, ...]

_SHOWS_LOGS = re.compile(r"\A(?:\S+ ){1,4}logs?(?: |\Z)|\A(?:sudo )?(?:journalctl|dmesg|zcat|zgrep)\b")
_LONGEST_READ = 4_000

ONLY_LOOKS = phrase(
    r"\A(?:sudo )?(?:/[\w/]{0,200}bin/)?(?:ls|cat|head|tail|less|grep|egrep|rg|find|fd|wc|echo|printf|pwd|which"
    r"|whereis|type|file|stat|tree|sort|uniq|cut|tr|awk|jq|diff|nl|tee|sleep|true|test|\[|ps|pgrep|lsof|ss"
    r"|netstat|du|df|date|env\Z|printenv|cd|xxd|basename|dirname|realpath|command -v|sed(?!.* -i)"
    r"|python3? -m json.tool|get-\w+|select-\w+"
    r"|git(?: -[Cc] \S+| --[\w=-]+)* (?:status|diff|log|show|show-ref|branch|blame|grep|ls-\w+|rev-\w+|remote -v|reflog"
    r"|cat-file|merge-base|check-ignore|describe|(?:stash|worktree) list)"
    r"|gh (?:\w+ (?:view|list|diff|checks|status)|api(?!.* (?:-X|--method|-f) ))"
    r"|docker (?:compose )?(?:ps|logs|images)|\S+ (?:list|ls|show|doc|freeze|info|tasks|help))(?: |\Z)"
    r"| --(?:help|version)\Z",
    examples=["git diff main", "git -C ../shop log", "gh pr view 12", "sed -n 1,9p a.py", "pip list", "node --version"],
    near_misses=["sed -i s/a/b/ a.py", "git push", "lsd-build", "env TZ=UTC make"],
)
ROUTINE = phrase(
    r"\b(?:tests?|pytest|jest|vitest|rspec|lint|eslint|ruff|mypy|tsc|vet|clippy|fmt|gofmt|format|prettier|check)\b"
    r"|\Agit (?:add|commit|push)\b|\A(?:curl|python3? -c|node -e)\b",
    examples=["go test ./...", "git commit -m x"],
    near_misses=["make migrate", "git pull --rebase"],
)
SETS_UP = phrase(
    r"\A(?:sudo |xargs (?:-\S+ )*)?(?:p?kill|killall|fuser|chmod|chown|ln|mkdir|source|export|unset|createdb|ulimit)\b"
    r"|\A(?:npm|pnpm|yarn|bun|uv|poetry|cargo|go|bundle|composer|nvm) (?:i|ci|add|get|use|sync|mod|update|rebuild)\b"
    r"|\A(?:\S+ ){1,4}(?:\w+[:_-])?(?:install|migrate|generate|codegen|seed|upgrade|clean|login|up|restart|setup"
    r"|bootstrap|prepare)(?:[:_-]\S+)?(?: |\Z)"
    r"|\Agit submodule\b|\A(?:systemctl|service|brew services|docker) .*start\b",
    examples=["pip install pyyaml", "npm run db:migrate", "docker compose up -d db", "kill 4242", "pnpm add zod"],
    near_misses=["pytest tests/test_install.py", "npm run dev"],
)
NO_SUCH_COMMAND = phrase(
    r"\b(?:missing script|no rule to make|no task|unknown (?:command|task)|(?:command|task|recipe) \S+ not found"
    r"|no such command|not a \w+ command|invalid choice|command not found)\b|sh: \d+: \S+: not found",
    examples=['npm error Missing script: "tests"', "make: *** No rule to make target 'check'."],
    near_misses=["Cannot find module 'test'"],
)
SAYS_IT_WORKS = phrase(
    r"\A(?!.{0,80}\b(?:still|not|fail\w*)\b).{0,80}\b(?:pass(?:es|ed|ing)?|works|worked|green|fixed|succe\w+|is up)\b",
    examples=["All 12 tests pass now.", "That worked."],
    near_misses=["It still does not pass.", "Let me look at the output."],
)
DID_SOMETHING = phrase(
    r"\bI(?:['’]ve| have| had| just)* (?:\w+ed|ran|set|reset|shut|put|forgot|had to)\b"
    r"|\b(?:was|were)(?: not|n['’]t)? \w+|\b(?:needs?|ha(?:s|ve) to|must)\b",
    examples=["I've started Docker, try again.", "The VPN was down.", "You need the tunnel for that."],
    near_misses=["Now add a test for the cart.", "Try again."],
)
CONFIGURATION = phrase(
    r"\.(?:json|ya?ml|toml|ini|cfg|conf|properties|lock|mod|gradle|xml)\Z|(?:\A|/)(?:\.[\w.-]+|\w+file)\Z"
    r"|(?:\A|/)requirements.{0,200}+\Z|\.config\.\w+\Z",
    examples=["tsconfig.json", "web/.env.local", "Dockerfile", "vite.config.ts"],
    near_misses=["src/cart.ts", "README.md"],
)


def steps_of(command: str) -> list[Step]:
    """The simple commands in it, each as its words, without what only steers their output or runs them aside."""
    return [step for _, step in _linked_steps(command)]


def _linked_steps(command: str) -> list[tuple[str, Step]]:
    """Each with the operator before it."""
    command = re.sub(r"(?<!\S)(?:\d|&)?>>?(?:&\d| ?[^\s;&|]+)", " ", command.replace("\\\n", " ").partition("<<")[0])
    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # An open quote, as in a command that was stored cut short.
        words = command.split()
    steps: list[list[str]] = [[]]
    links = [""]
    for word in words:
        if word and not word.strip(";&|"):
            links.append(word if steps[-1] else links[-1])  # A line may break after an operator.
            steps.append([])
        elif steps[-1][:1] == ["timeout"]:
            steps[-1] = []
        elif steps[-1] or word not in ("nohup", "time"):
            steps[-1].append(word)
    return [(link, tuple(step)) for link, step in zip(links, steps, strict=True) if step]


def work_of(command: str) -> list[Step]:
    return list(filter(_is_work, steps_of(command)))


def _is_work(step: Step) -> bool:
    return not ONLY_LOOKS.matches(" ".join(step))


def hides_failure(command: str) -> bool:
    """Such as `make | tail`, `make || true` or `make; git status`, whose exit code is that of the last command."""
    linked = _linked_steps(command[:_LONGEST_READ])
    working = [
        number for number, (_, step) in enumerate(linked) if _is_work(step) and not _SHOWS_LOGS.search(" ".join(step))
    ]
    if not working:
        return False
    is_piped = "pipefail" not in command and any(
        link in ("|", "|&") for number in working for link, _ in linked[number + 1 : number + 2]
    )
    return is_piped or any(link in (";", "||") for link, _ in linked[working[-1] + 1 :])


def writes_a_file(command: str) -> bool:
    """By redirection, and not just to throw the output away or to look at it later."""
    return bool(re.search(r"\s>>? ?(?!/dev/|/tmp/)[\w.~/-]+\s*(?:\Z|[;&])", command))
