"""Short ways to put conversations into memory, and to see what an agent then gets."""

import json
import re
import time
import uuid


def ids_in(text):
    return re.findall(r"\b[mn][a-z2-7]{12}\b", text)


def load(holdover, sessions, time=None, project=None):
    """`sessions` maps a name to its messages, which user and agent say in turn."""
    path = holdover.project.parent / f"{uuid.uuid4()}.jsonl"
    rows = (
        {"session": name, "role": ("user", "assistant")[number % 2], "text": text, "time": time}
        for name, texts in sessions.items()
        for number, text in enumerate(texts)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    holdover.run("import", path, *(["--project", project] if project else []))


def event(holdover, name, session=None, **fields):
    payload = {"hook_event_name": name, "session_id": session or str(uuid.uuid4()), "cwd": str(holdover.project)}
    output = holdover.hook("claude-code", payload | fields)
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


def injected(holdover, prompt, session=None):
    return event(holdover, "UserPromptSubmit", session, prompt=prompt)


def converse(holdover, session, *texts):
    """Turns of a Claude Code session, captured by its idle hook."""
    path = holdover.project.parent / ".claude" / "projects" / "project" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        for number, text in enumerate(texts):
            row = {"type": ("user", "assistant")[number % 2], "uuid": str(uuid.uuid4()), "cwd": str(holdover.project)}
            file.write(json.dumps(row | {"message": {"content": text}}) + "\n")
    event(holdover, "Stop", session, transcript_path=str(path))
    holdover.settle()


def wait_for_capture(holdover, text):
    """Some hosts capture on a thread of their own, after the turn has ended."""
    deadline = time.monotonic() + 20
    while not any(text in message["text"] for message in holdover.messages()):
        assert time.monotonic() < deadline, f"{text!r} was never captured; faults: {holdover.faults()}"
        time.sleep(0.1)
    holdover.settle()
