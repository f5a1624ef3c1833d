"""Whether capture keeps all that people typed in Claude Code, once, and nothing else as theirs.

python -m benchmarks.capture PATH/real-dev.jsonl.xz [--release CHECKOUT]

What was typed is worked out here from the rows, with none of the reader's code.
"""

import argparse
import json
import lzma
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hosts import claude_code
from plugin_core.envelope import as_stored
from plugin_core.events import Transcript
from plugin_core.lifecycle.capture import Source, to_message
from plugin_core.records import Message
from plugin_core.util.jsonl import Row

TYPED = ("prompt", "slash command", "refusal", "note on allowing", "answer")
NOTICES = (
    "[Request interrupted",
    "<local-command-",
    "<task-notification>",
    "<bash-",
    "Operation stopped by hook",
    "The user wants to clarify",
)
OUTCOMES = ("unchanged", "corrected", "redacted differently", "lost")
RELEASE_IDS = """
import json, pathlib, sys
from hosts import claude_code
from plugin_core.lifecycle.capture import Source, to_message
from plugin_core.lifecycle.events import Transcript
for path in pathlib.Path(sys.argv[1]).glob("*.jsonl"):
    for batch in claude_code.read(Transcript("claude-code", path.stem, path), {}):
        for entry in batch.entries:
            if message := to_message(entry, Source("project", "claude-code", path.stem)):
                print(json.dumps([message.id, message.message_id, message.session, message.role, message.text]))
"""


@dataclass(frozen=True)
class Input:
    kind: str
    text: str
    question: str = ""


def inputs_in(row: Row) -> Iterator[Input]:
    """All that a row holds in the user's name, typed or not, and the agent's plans."""
    content = row.get("message", {}).get("content", [])
    blocks: list[Row] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    has_result = any(block["type"] == "tool_result" for block in blocks)
    for block in blocks:
        if block.get("name") == "ExitPlanMode" and block["input"].get("plan"):
            yield Input("plan", block["input"]["plan"])
        elif block.get("is_error") and (said := str(block["content"]).partition("the user said:\n")[2]):
            yield Input("notice" if said.startswith(NOTICES) else "refusal", said)
        elif block["type"] == "text" and row["type"] == "user" and block["text"].strip():
            is_hosts = row.get("isMeta") or row.get("isCompactSummary") or block["text"].startswith(NOTICES)
            yield Input("notice", block["text"]) if is_hosts else classified(block["text"], has_result)
    if isinstance(result := row.get("toolUseResult"), dict):
        yield from (Input("answer", answer, question) for question, answer in result.get("answers", {}).items())


def classified(text: str, beside_result: bool) -> Input:
    if plan := re.match(r"Implement the following plan:(.*)If you need specific details", text, re.DOTALL):
        return Input("plan", plan[1])
    if text.startswith("<command-name>"):  # Such as /exit, which the host answers itself.
        return Input("notice", text)
    if text.startswith("<command-message>"):
        return Input("slash command", " ".join(re.findall(r"<command-(?:name|args)>(.*?)</", text, re.DOTALL)))
    return Input("note on allowing" if beside_result else "prompt", text)


def comparable(each: Input) -> str:
    question = "".join(f"> {line} " for line in each.question.splitlines())
    return " ".join(as_stored(question + each.text).split())


def captured(path: Path) -> list[Message]:
    """Equal ids are one message, as in a vault."""
    batches = claude_code.read(Transcript(claude_code.NAME, path.stem, path), {})
    source = Source("project", claude_code.NAME, path.stem)
    messages = (to_message(entry, source) for batch in batches for entry in batch.entries)
    return list({message.id: message for message in messages if message}.values())


def compare(session: str, inputs: list[Input], messages: list[Message]) -> Counter[tuple[str, str]]:
    """Counts by kind and outcome. Each stored message can stand for one input only."""
    theirs = Counter(" ".join(each.text.split()) for each in messages if each.role == "user")
    agents = {" ".join(each.text.split()) for each in messages if each.role == "assistant"}
    counts = Counter((each.kind, "found") for each in inputs)
    for each in inputs:
        text = comparable(each)
        if each.kind in TYPED and theirs[text]:
            theirs[text] -= 1
            counts[each.kind, "user"] += 1
        elif each.kind == "plan" and text in agents:
            counts[each.kind, "agent"] += 1
        elif each.kind != "notice":
            print(f"{session}: missing {each.kind}: {text[:100]}")
    for text in theirs.elements():
        counts["surplus", "user"] += 1
        print(f"{session}: not typed, or stored twice: {text[:100]}")
    return counts


def compare_with_release(checkout: Path, folder: Path, messages: list[Message]) -> None:
    command = [str(checkout / ".venv" / "bin" / "python"), "-B", "-c", RELEASE_IDS, str(folder)]
    done = subprocess.run(command, cwd=checkout, env={"HOME": str(folder)}, capture_output=True, check=True)
    former = {row[0]: row for row in map(json.loads, done.stdout.splitlines())}
    current = {message.id: message for message in messages}
    origins = {(message.session, message.role, message.message_id) for message in messages}
    outcomes: Counter[str] = Counter()
    for id, message_id, session, role, text in former.values():
        if id not in current and (session, role, message_id) in origins:
            outcomes["redacted differently"] += 1
        elif id not in current or current[id].message_id != message_id:
            outcomes["lost"] += 1
            print(f"{session}: lost its id: {role}: {text[:100]!r}")
        else:
            outcomes["unchanged" if (current[id].role, current[id].text) == (role, text) else "corrected"] += 1
    figures = ", ".join(f"{outcomes[outcome]} {outcome}" for outcome in OUTCOMES)
    print(f"The release's {len(former)} messages: {figures}. New: {len(current.keys() - former.keys())}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="JSON Lines, plain or .xz: a `session` and its `rows` on each line")
    parser.add_argument("--release", type=Path, help="a checkout of release 0.1 with its .venv, to compare ids with")
    arguments = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    messages: list[Message] = []
    opener = lzma.open if arguments.path.suffix == ".xz" else open
    with tempfile.TemporaryDirectory() as folder, opener(arguments.path, "rb") as lines:
        for session in map(json.loads, lines):
            path = Path(folder, f"{session['session']}.jsonl")
            path.write_text("".join(json.dumps(row) + "\n" for row in session["rows"]))
            messages += (stored := captured(path))
            counts += compare(path.stem, [each for row in session["rows"] for each in inputs_in(row)], stored)
        print("| Kind | In the rows | Stored once as the user's | Stored whole as the agent's |\n|---|---|---|---|")
        for kind in (*TYPED, "plan", "notice"):
            print(f"| {kind} | {counts[kind, 'found']} | {counts[kind, 'user']} | {counts[kind, 'agent']} |")
        print(f"Other messages stored as the user's: {counts['surplus', 'user']}")
        print("By role:", ", ".join(f"{n} {role}" for role, n in Counter(m.role for m in messages).most_common()))
        if arguments.release:
            compare_with_release(arguments.release, Path(folder), messages)


if __name__ == "__main__":
    main()
