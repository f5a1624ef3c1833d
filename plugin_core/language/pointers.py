"""Ways in which a prompt points at earlier work."""

import re

from plugin_core.language.wording import Wording, phrase

LOOKS_BACK = phrase(
    r"\b(?:again|earlier|previous(?:ly)?|last (?:time|session)|the other day|remind me|as (?:discussed|agreed)"
    r"|we (?:just |already |recently )?(?:did|had|made|added|used|discussed|decided|talked|changed|fixed|agreed)"
    r"|did we|didn['’]t we|where we left)\b",
    examples=["How does the lock work again?", "We decided that last time.", "Why did we drop Redis?"],
    near_misses=["Lean against the wall.", "We need a queue."],
)
_REFERENCE = re.compile(
    r"(?i:\b(?:pr|mr|pull request|ticket) ?#?|/(?:pull|issues|merge_requests)/|(?<![\w&])#(?=\d\d)|\bissue (?=\d\d))"
    r"(\d{1,5})\b"
    r"|\b(?!UTF|SHA|ISO|RFC|AES|GPT|CVE)([A-Z]{2,8}-\d{2,6})\b"
)
REFERENCES = Wording(
    lambda text: {number or key for number, key in _REFERENCE.findall(text)},
    examples=["PR 412", "see #412", "https://example.com/acme/shop/pull/412", "SHOP-77"],
    near_misses=["port 412", "SHA-256", "option #2"],
)
"""Gives the pull requests and tickets that a text names."""
