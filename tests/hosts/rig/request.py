"""One request that a host sent to the model, in any of the wire formats."""

import re
from dataclasses import dataclass

ASKS_FOR_SUMMARY = re.compile(r"detailed summary of|CHECKPOINT COMPACTION|## Objective")
SUMMARY_MARK = "SCRIPTED-SUMMARY"
_HERMES_REVIEWS = "You can only call memory and skill management tools"


@dataclass(frozen=True, repr=False)
class Request:
    body: dict

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input") or self.body.get("contents") or []

    @property
    def system(self):
        """The system prompt, in the formats that keep it apart from the messages."""
        return self.body.get("system") or self.body.get("instructions") or self.body.get("systemInstruction") or ""

    @property
    def tools(self):
        return self.body.get("tools") or []

    @property
    def text(self):
        """Everything that the model reads, tool definitions aside."""
        return _text_of([self.system, self.messages])

    @property
    def new_text(self):
        """What follows the model's last output: the prompt with anything injected, or a tool's result."""
        outputs = [index for index, message in enumerate(self.messages) if _is_model_output(message)]
        return _text_of(self.messages[outputs[-1] + 1 :] if outputs else self.messages)

    @property
    def tool_names(self):
        """The tools on offer. One inside a Codex namespace is `namespace/name`."""
        names = []
        for tool in self.tools:
            name = tool.get("function", tool).get("name", tool.get("type"))
            names += [f"{name}/{inner['name']}" for inner in tool["tools"]] if "tools" in tool else [name]
        return names

    @property
    def purpose(self):
        """`main` for the conversation itself; `title`, `summary` or `review` for a host's side requests."""
        if not self.tools:
            opening = _text_of(self.system) + _text_of(self.messages[0])[:300]
            is_title = "title" in opening.lower() and not ASKS_FOR_SUMMARY.search(self.new_text)
            return "title" if is_title else "summary"
        if _HERMES_REVIEWS in _last_user_text(self.messages):  # On a thread of its own, at any time after a turn.
            return "review"
        # Claude Code and OpenCode 2 ask at the end of an ordinary request, tools included.
        return "summary" if ASKS_FOR_SUMMARY.search(_last_user_text(self.messages)) else "main"

    def count(self, needle):
        return self.text.count(needle)

    def extends(self, earlier):
        """Whether this request only appends to an earlier one, which is what a prompt cache needs."""
        prefix = _cached_parts(earlier)
        return _cached_parts(self)[: len(prefix)] == prefix

    def __repr__(self):
        return f"<{self.purpose} request of {len(self.messages)} messages, ending {self.new_text[-300:]!r}>"


def _strings(node):
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from _strings(item)
    elif isinstance(node, dict):
        yield from _strings([value for key, value in node.items() if key not in ("role", "type", "cache_control")])


def _text_of(node):
    return "\n".join(_strings(node))


def _is_model_output(message):
    return message.get("role") in ("assistant", "model") or message.get("type", "").endswith("_call")


def _last_user_text(messages):
    """The end of the newest user message, unless it replays our own summary, which has the headings asked for."""
    newest = next((message for message in reversed(messages) if message.get("role") == "user"), {})
    content = newest.get("content") or newest.get("parts", "")
    text = _text_of(content[-1:] if isinstance(content, list) else content)
    return "" if SUMMARY_MARK in text else text


def _cached_parts(request):
    return [_without_cache_marks(part) for part in (request.tools, request.system, *map(_plain, request.messages))]


def _plain(message):
    """Evens out what hosts spell two ways: text as a string or as one block, and a tool result's optional name."""
    plain = {key: value for key, value in message.items() if (message.get("role"), key) != ("tool", "name")}
    if isinstance(plain.get("content"), str):
        plain["content"] = [{"type": "text", "text": plain["content"]}]
    return plain


def _without_cache_marks(node):
    """Claude Code moves its cache marks to the newest message on every request."""
    if isinstance(node, dict):
        return {key: _without_cache_marks(value) for key, value in node.items() if key != "cache_control"}
    return [_without_cache_marks(item) for item in node] if isinstance(node, list) else node
