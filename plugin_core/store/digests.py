"""An exchange as numbers, worked out once at capture, so that thousands can be loaded without reading their texts."""

import zlib
from array import array
from collections.abc import Iterable, Mapping, Sequence
from posixpath import basename
from typing import NamedTuple

from plugin_core.exchanges import Exchange
from plugin_core.language.pointers import REFERENCES
from plugin_core.language.specificity import is_chore
from plugin_core.language.statements import is_statement
from plugin_core.language.terms import terms_of

_CHUNKS_A_MESSAGE, _MOST_VECTORS = 5, 8
_CHARACTERS_WITH_REFERENCES = 2_000


class Digest(NamedTuple):
    time: float
    branch: str
    is_chore: bool
    statement: int
    """The key of the request's chunk if that only states something, such as "staging is on port 5433". Else 0."""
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
        words += map(reference_term, REFERENCES.matches(message.text[:_CHARACTERS_WITH_REFERENCES]))
        keys += (key for key, _ in first)
    files = {message.text for message in exchange.messages if message.role in ("read", "edit")}
    states = keys and said[0] is exchange.request and said[0].is_typed and is_statement(said[0].text)
    return Digest(
        *(exchange.time, exchange.messages[-1].branch, exchange.is_chore, keys[0] if states else 0),
        *(packed(map(code_of, words)), packed(map(code_of, files)), packed(keys[:_MOST_VECTORS])),
    )


def reference_term(reference: str) -> str:
    """For a pull request or a ticket. No word gives this term."""
    return f"#{reference}"


def code_of(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))


def packed(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()
