"""An exchange as numbers, worked out once at capture, so that thousands can be loaded without reading their texts."""

import zlib
from array import array
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from posixpath import basename
from typing import NamedTuple

from plugin_core.exchanges import Exchange
from plugin_core.language.phrases import OBJECTION
from plugin_core.language.specificity import WEIGHTS, is_chore, weight_of
from plugin_core.language.statements import is_statement
from plugin_core.language.terms import terms_of

_CHUNKS_A_MESSAGE, _MOST_VECTORS = 5, 8


class Digest(NamedTuple):
    id: str
    time: float
    branch: str
    is_chore: bool
    objects: bool
    """Its request opens with a word such as "no", so it may be correcting the exchange before it."""
    is_statement: bool
    """Its request only states something, such as "staging is on port 5433"."""
    request: int
    """The key of its request's first chunk, or 0."""
    request_length: int
    words: bytes
    """Packed codes: a term's, once for each message that holds it."""
    files: bytes
    """Those of the paths that were read or edited."""
    chunks: bytes
    """The packed keys of the chunks whose vectors stand for it."""


def digest_of(exchange: Exchange, chunks: Mapping[str, Sequence[tuple[int, str]]]) -> Digest:
    """`chunks` has the key and the terms of each chunk, by its message's id."""
    # The words of a chore say nothing of what the work was about, though the answer to it may.
    said = [*(prompt for prompt in exchange.prompts if not is_chore(prompt.text)), *reversed(exchange.replies)]
    words = list(set(terms_of(" ".join(map(basename, exchange.edited)))))
    keys: list[int] = []
    for message in said:
        first = chunks.get(message.id, ())[:_CHUNKS_A_MESSAGE]
        words += {term for _, terms in first for term in terms.split()}
        keys += (key for key, _ in first)
    files = {message.text for message in exchange.messages if message.role in ("read", "edit")} - {""}
    request = exchange.request if keys and said[0] is exchange.request else None
    return Digest(
        *(exchange.opens_at.id, exchange.time, exchange.messages[-1].branch, exchange.is_chore),
        objects=bool(request and OBJECTION.matches(request.text[:100])),
        is_statement=bool(request and request.is_typed and is_statement(request.text)),
        request=keys[0] if request else 0,
        request_length=len(request.text) if request else 0,
        words=packed(map(code_of, words)),
        files=packed(map(code_of, files)),
        chunks=packed(keys[:_MOST_VECTORS]),
    )


@lru_cache(maxsize=20_000)
def code_of(term: str) -> int:
    """A hash, whose last two bits are the place in `WEIGHTS` of how much such a word means."""
    return zlib.crc32(term.encode(errors="replace")) & ~3 | WEIGHTS.index(weight_of(term))


def packed(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()
