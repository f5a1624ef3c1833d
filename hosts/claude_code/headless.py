"""Claude Code as a plain language model: one question, with no tools, hooks, servers or saved session."""

import json
from collections.abc import Sequence

from hosts.claude_code.account import sign_in_settings
from hosts.shared.accounts import Account
from hosts.shared.programs import Program
from hosts.shared.reading import dict_at, object_in, text_at, time_at
from plugin_core.network.llm import Reply, tokens_in
from plugin_core.util.times import now

TITLE = "Claude Code"
SMALL_MODEL = "haiku"
# `--bare` would do much of this, but it also ignores the person's sign-in.
_ARGUMENTS = (
    "--print",
    "--output-format=stream-json",
    "--verbose",
    "--no-session-persistence",
    "--strict-mcp-config",
    "--setting-sources=",  # The variables in the person's settings would override those of the session's account.
    "--system-prompt-file=instructions.md",
    "--tools",
    "",
)
# As variables, these are harmless to a release that does not know them.
_VARIABLES = {
    "CLAUDE_CODE_SAFE_MODE": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or "@path" in the text would send that file along.
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_EFFORT_LEVEL": "low",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_PROMPT_CACHING": "1",  # Writing to the cache costs extra, and no text is sent twice.
    "MAX_THINKING_TOKENS": "0",
}
_NO_SUCH_MODEL = (400, 403, 404, 503)
"""Gateways differ in how they say it."""


def ask(program: Program, account: Account, models: Sequence[str], instructions: str, text: str) -> Reply:
    (program.folder / "instructions.md").write_text(instructions, "utf-8")
    # Not in a file, since a command that prints a key may hold one.
    settings = "--settings=" + json.dumps({**sign_in_settings(account), "disableAllHooks": True})
    problem = ""
    for model in models:
        # A text that began with "/" would be run as a command.
        done = program.run([*_ARGUMENTS, settings, f"--model={model or 'default'}"], f"Input:\n{text}", _VARIABLES)
        rows = {text_at(row, "type"): row for row in map(object_in, done.stdout.split("\n"))}
        if not (result := rows.get("result")):
            raise program.failure(done.stderr or done.stdout)
        answer, status = text_at(result, "result"), result.get("api_error_status")
        has_failed = bool(done.returncode or result.get("is_error"))
        is_cut = result.get("stop_reason") == "max_tokens" or (has_failed and "output token maximum" in answer)
        is_input_cut = has_failed and "prompt is too long" in answer.lower()
        if is_cut or is_input_cut or not has_failed:
            return Reply(answer, tokens_in(result.get("usage")), is_cut, is_input_cut)
        problem = answer or done.stderr
        if status == 429:
            limit = dict_at(rows, "rate_limit_event", "rate_limit_info")
            reset = time_at(limit, "resetsAt") if limit.get("status") == "rejected" else None
            raise program.limited(problem, reset and max(reset - now(), 0))
        if status not in _NO_SUCH_MODEL:
            break
    raise program.failure(problem)
