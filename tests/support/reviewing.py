"""Answers as a model would give them to a review's request, and the rules that a session is then given."""

import json
import re

from plugin_core.envelope import RULES_HEADING
from tests.support.conversation import Conversation


def rules_in(text):
    section = text.partition(f"## {RULES_HEADING}\n")[2].partition("\n\n")[0].removesuffix("\n</holdover-memory>")
    return [line.partition("] ")[2] for line in section.splitlines()]


def given(product, cwd=None):
    return rules_in(Conversation(product, cwd).start())


def say(product, *prompts, cwd=None):
    """Each in a session of its own."""
    return [Conversation(product, cwd).exchange(prompt) for prompt in prompts]


class Request:
    def __init__(self, text):
        self.text = text

    def numbers(self, words):
        """Those of the turns whose first line has these words."""
        return [int(number) for number in re.findall(rf"^(\d+)\. .*{re.escape(words)}", self.text, re.MULTILINE)]

    def said(self, *quotes):
        return [{"prompt": number, "quote": quote} for quote in quotes for number in self.numbers(quote)]

    def label(self, words):
        return re.search(rf"^([RL]\d+) .*{re.escape(words)}", self.text, re.MULTILINE)[1]

    def answer(self, *rules, card=None, lessons=(), **more):
        """Each session gets `card`, and the lessons that cite it first."""
        sessions = []
        for letter, told in re.findall(r"(?ms)^# Session (\w+),(.*?)(?=^# Session|\Z)", self.text):
            own = [each for each in lessons if each.get("from", [1])[0] in Request(told).numbers("")]
            sessions.append({"session": letter, **(card or {}), "lessons": own})
        return json.dumps({"sessions": sessions, "rules": list(rules), **more})


def review(ask, answer=Request.answer):
    """One review. `answer` makes the reply from the request."""
    request = ask("learn")
    assert request["id"], "nothing was unread"
    return ask("save_review", id=request["id"], answer=answer(Request(request["text"])))


def stating(text, quote=None, **more):
    """An answer that finds one lasting rule."""
    return lambda request: request.answer({"text": text, "said": request.said(quote or text), "lasting": True} | more)
