"""The part of a long prompt that the embedding model gets to read."""

from plugin_core.search.candidates import Terms
from plugin_core.search.terms import terms_of
from plugin_core.text import clip

MAX_CHARACTERS = 500
_LINE_CHARACTERS = 250
_MOST_LINES = 400


def gist(text: str, terms: Terms) -> str:
    """Of a pasted log, the few lines that hold the rarest terms that the store knows, in their own order."""
    if len(text) <= MAX_CHARACTERS:
        return text
    lines = list(dict.fromkeys(filter(None, map(str.strip, text.replace(". ", ".\n").splitlines()))))
    if len(lines) > _MOST_LINES:
        lines = lines[: _MOST_LINES // 2] + lines[-_MOST_LINES // 2 :]
    held = {line: terms.rarity.keys() & terms_of(line[: _LINE_CHARACTERS * 2]) for line in lines}
    held = {line: found for line, found in held.items() if found}
    chosen, room = set(), MAX_CHARACTERS
    while held and room > 0:
        best = max(held, key=lambda line: sum(terms.rarity[term] for term in held[line]))
        chosen.add(best)
        room -= min(len(best), _LINE_CHARACTERS)
        covered = held[best]
        held = {line: left for line, found in held.items() if (left := found - covered)}
    return " ".join(clip(line, _LINE_CHARACTERS) for line in lines if line in chosen) or text[:MAX_CHARACTERS]
