"""Redacting a text of which only the ends will be kept, at a cost that does not grow with the rest."""

from plugin_core.redaction import redact
from plugin_core.redaction.private_tags import find_blocks, find_private
from plugin_core.redaction.spans import Span, replace_spans
from plugin_core.util.text import clip_middle

_LONGEST_SECRET = 20_000


def redact_and_clip(text: str, limit: int, for_id: bool = False) -> str:
    """At most `limit` characters. Redaction comes before the cut, which could split a secret."""
    reach = limit // 2 + _LONGEST_SECRET
    if len(text) > 2 * reach:  # A private block can be of any length, and is cheap to find.
        blocks = find_blocks(text) if for_id else find_private(text)
        text = replace_spans(text, [Span(block.start, block.end, 0, "private") for block in blocks])
    if len(text) <= 2 * reach:
        return clip_middle(redact(text, for_id=for_id), limit)
    gap = f" [… {len(text):,} characters in all …] "
    half = (limit - len(gap)) // 2
    # No rule knows half a secret, so what lies near our own cuts is thrown away.
    start = redact(text[:reach], for_id=for_id)[:-_LONGEST_SECRET]
    end = redact(text[-reach:], for_id=for_id)[_LONGEST_SECRET:]
    return start[:half] + gap + end[-half:]
