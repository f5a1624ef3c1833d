"""Deep search: a cross-encoder's opinion of the best candidates, added to their scores."""

from typing import TYPE_CHECKING

from plugin_core.catalog import Catalog
from plugin_core.search.candidates import Candidate
from plugin_core.search.gist import MAX_CHARACTERS
from plugin_core.search.passages import passages
from plugin_core.text import clip_middle

if TYPE_CHECKING:
    from plugin_core.search.models import Reranker

DEPTH = 20
WEIGHT = 0.08
"""More than this and the cross-encoder, which reads one passage alone, outvotes what the neighbours show."""


def rerank(reranker: "Reranker", catalog: Catalog, query: str, ranked: list[Candidate]) -> list[Candidate]:
    texts = passages(catalog, [each.key for each in ranked[:DEPTH]])
    best = [each for each in ranked[:DEPTH] if each.key in texts]
    logits = reranker.scores(clip_middle(query, MAX_CHARACTERS), [texts[each.key] for each in best]) if best else []
    for each, logit in zip(best, logits, strict=True):
        each.score += WEIGHT * (logit - min(logits))
    return sorted(ranked, key=lambda each: each.score, reverse=True)
