"""Ways in which a prompt points at earlier work."""

import re

from plugin_core.language.wording import Wording, phrase

ASKS_ABOUT_THE_PAST = phrase(
    r"\b(?:(?:why|what|how|when|where|which|who)\b[^.?!\n]{0,60}\b(?:did(?:n['’]t)?|had) (?:we|i)"
    r"|do you (?:remember|recall)|remind me (?:why|what|how|when|where|which|who))\b"
    r"|\A\W*(?:did(?:n['’]t)? (?:we|i)|have(?:n['’]t)? (?:we|i) (?:ever|already))\b"
    r"|\b(?:last (?:time|session)|the other day)\b[^.!\n]{0,100}\?",
    examples=["why did we drop Redis?", "Have we ever tried gRPC?", "What was the fix last time?"],
    near_misses=["Why did you change that file?", "Do what we did for the cart.", "Remind me to push."],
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
