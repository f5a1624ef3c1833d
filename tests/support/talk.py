"""Short ways to put conversations into memory, and to see what an agent then gets."""

import json
import re
import time
import uuid
from itertools import cycle

from tests.support.conversation import Conversation


def ids_in(text):
    return re.findall(r"\b[mn][a-z2-7]{12}\b", text)


def plain(text):
    """Without the ids that follow quotations."""
    return re.sub(r" [\[(]m[a-z2-7]{12}[\])]", "", text)


def section(text, heading):
    return plain(text).partition(f"\n## {heading}")[2].partition("\n\n")[0].partition("\n</holdover")[0]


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


def briefed(holdover, session=None):
    return Conversation(holdover, id=session).start()


def injected(holdover, prompt, session=None):
    return Conversation(holdover, id=session).ask(prompt)


def converse(holdover, session, *texts):
    """User and agent say these in turn, and they are searchable afterwards."""
    chat = Conversation(holdover, id=session)
    for say, text in zip(cycle((chat.user, chat.assistant)), texts):
        say(text)
    chat.stop()
    holdover.settle()


def was_weighed_as_a_first_prompt(holdover):
    [latest] = holdover.ask("why")["prompts"]
    assert latest["candidates"]
    return any(part["name"] == "recent" for candidate in latest["candidates"] for part in candidate["parts"])


def wait_for_capture(holdover, text):
    """Some hosts capture on a thread of their own, after the turn has ended."""
    deadline = time.monotonic() + 20
    while not any(text in message["text"] for message in holdover.messages()):
        assert time.monotonic() < deadline, f"{text!r} was never captured; faults: {holdover.faults()}"
        time.sleep(0.1)
    holdover.settle()
