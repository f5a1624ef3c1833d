"""Claude Code as a plain language model: one question, with no tools, hooks, servers or saved session."""

import json

from hosts.shared.programs import Program
from plugin_core.network.llm import Reply, tokens_in

# `--bare` would do much of this, but it also ignores the person's sign-in.
_ARGUMENTS = ("--print", "--output-format=json", "--no-session-persistence", "--strict-mcp-config", "--tools", "")
# As variables, these are harmless to a release that does not know them.
_VARIABLES = {
    "CLAUDE_CODE_SAFE_MODE": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or "@path" in the text would send that file along.
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "DISABLE_AUTOUPDATER": "1",
}


def ask(program: Program, instructions: str, text: str, model: str) -> Reply:
    (program.folder / "instructions.md").write_text(instructions, "utf-8")
    (program.folder / "settings.json").write_text(json.dumps({"disableAllHooks": True}), "utf-8")
    arguments = [*_ARGUMENTS, "--system-prompt-file=instructions.md", "--settings=settings.json"]
    # A text that began with "/" would be run as a command.
    done = program.run([*arguments, *([f"--model={model}"] if model else [])], f"Input:\n{text}", _VARIABLES)
    try:
        printed = json.loads(done.stdout)
        result = printed[-1] if isinstance(printed, list) else printed  # The `verbose` setting lists every message.
        answer, is_cut = str(result.get("result") or ""), result.get("stop_reason") == "max_tokens"
    except (AttributeError, LookupError, ValueError) as error:
        raise program.failure(done.stderr or done.stdout) from error
    tokens = tokens_in(result.get("usage"))
    if (done.returncode or result.get("is_error")) and not is_cut:
        raise program.failure(answer or done.stderr)
    return Reply(answer, tokens, is_cut)
