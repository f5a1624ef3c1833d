"""OpenCode 1.x as a plain language model: one question, with no tools, plugins, servers or saved session."""

import json
import re
from collections.abc import Sequence

from hosts.shared.accounts import Account
from hosts.shared.programs import Program
from hosts.shared.reading import dict_at, object_in, text_at
from plugin_core.network.llm import Reply

TITLE = "OpenCode"
SMALL_MODEL = "the provider's small model"
_SMALL = {"claude": "haiku", "gpt": "-(?:luna|mini)$", "gemini": "-flash$"}
"""By a word in the name of the session's own model."""
_VARIABLES = {
    "OPENCODE_DB": ":memory:",
    "OPENCODE_DISABLE_AUTOCOMPACT": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_DISABLE_SHARE": "1",
}
_AGENT = "holdover-reader"


def ask(program: Program, account: Account, models: Sequence[str], instructions: str, text: str) -> Reply:
    provider, own = account.facts["provider"], models[-1]
    # OpenCode 2 has no --pure, so it stops here, before it is given any text.
    printed = program.run(["debug", "config", "--pure"], variables=_VARIABLES)
    if printed.returncode or not (configuration := object_in(printed.stdout)):
        raise program.failure(printed.stderr)
    (program.folder / "instructions.md").write_text(instructions, "utf-8")
    overrides = {
        "agent": {_AGENT: {"mode": "primary", "prompt": "{file:instructions.md}", "permission": {"*": "deny"}}},
        "enabled_providers": [provider],
        "mcp": {name: {"enabled": False} for name in dict_at(configuration, "mcp")},
        "share": "disabled",
        "snapshot": False,
    }
    variables = _VARIABLES | {"OPENCODE_CONFIG_CONTENT": json.dumps(overrides)}
    chosen = text_at(configuration, "small_model")
    small = chosen if chosen.startswith(f"{provider}/") else _small_model(program, provider, own)

    problem = ""
    for model in dict.fromkeys(filter(None, (small, f"{provider}/{own}"))):
        # With no title, it would send the text once more to get one, and perhaps to another provider.
        arguments = ["run", "--pure", "--format=json", f"--agent={_AGENT}", "--title=holdover", f"--model={model}"]
        done = program.run(arguments, text, variables)
        rows = {text_at(row, "type"): row for row in map(object_in, done.stdout.split("\n"))}
        error = dict_at(rows, "error", "error")
        if text_at(error, "name") == "ContextOverflowError":
            return Reply("", is_input_cut=True)
        if not error and (finish := dict_at(rows, "step_finish", "part")):
            tokens = dict_at(finish, "tokens").get("total")
            answer, is_cut = text_at(rows, "text", "part", "text"), finish.get("reason") == "length"
            return Reply(answer, tokens if isinstance(tokens, int) else 0, is_cut)
        problem = text_at(error, "data", "message") or done.stderr
        if dict_at(error, "data").get("statusCode") == 429:
            wait = text_at(error, "data", "responseHeaders", "retry-after")
            raise program.limited(problem, float(wait) if wait.isdecimal() else None)
    raise program.failure(problem)


def _small_model(program: Program, provider: str, own: str) -> str:
    """The last by name, which is as a rule the newest. Empty if the provider has none of that family."""
    if not (pattern := next((pattern for family, pattern in _SMALL.items() if family in own), "")):
        return ""
    listed = program.run(["models", provider, "--pure"], variables=_VARIABLES).stdout.split()
    return max((name for name in listed if name.startswith(f"{provider}/") and re.search(pattern, name)), default="")
