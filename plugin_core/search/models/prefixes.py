"""The words that some models expect before a query or a passage. Neither fastembed nor Ollama adds them."""

import re
from typing import NamedTuple


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""

    def added_to_name(self, model: str) -> str:
        """Vectors and scales are kept under this, so those made with other prefixes, or none, are never mixed in."""
        return f"{model} with {self.query!r} and {self.passage!r}" if any(self) else model


_TASK = "Given a question, retrieve passages that answer it"
# By a pattern for the model's name at the hub or in Ollama. The first that matches holds.
_FAMILIES = {
    r"\be5\b.*instruct": Prefixes(f"Instruct: {_TASK}\nQuery: "),
    r"\be5\b": Prefixes("query: ", "passage: "),
    r"nomic-embed-text": Prefixes("search_query: ", "search_document: "),
    r"arctic-embed(?:2|.*-v2)": Prefixes("query: "),
    r"arctic-embed|mxbai-embed-large|bge-(?:small|base|large)-en(?!-v1)": Prefixes(
        "Represent this sentence for searching relevant passages: "
    ),
    r"embeddinggemma": Prefixes("task: search result | query: ", "title: none | text: "),
    r"qwen3-embedding|papr-embed": Prefixes(f"Instruct: {_TASK}\nQuery:"),
    r"stella[-_]en": Prefixes(
        "Instruct: Given a web search query, retrieve relevant passages that answer the query.\nQuery: "
    ),
}


def prefixes_of(model: str) -> Prefixes:
    return next((each for pattern, each in _FAMILIES.items() if re.search(pattern, model.lower())), Prefixes())
