"""What came of a discussion, in few characters: the question, the user's corrections, and the last word on it."""

import math
import re
from itertools import groupby

from plugin_core.envelope import Line, label
from plugin_core.language.phrases import CONCLUSION, CONSTRAINT
from plugin_core.language.terms import terms_of
from plugin_core.recall.discussion import Discussion, Said
from plugin_core.util.text import clip, clip_middle, one_line

_SHORTEST_QUOTE = 90
_LONGEST_READ = 6_000
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?;。])\s+|\n+")


def excerpt(discussion: Discussion, limit: int, hidden: set[str]) -> Line:
    """`hidden` are the ids that must not be quoted."""
    said = [turn for turn in discussion.said if turn.message.id not in hidden]
    if not said or (len(said) < len(discussion.said) and len(set().union(*(turn.rarity for turn in said))) < 2):
        return Line("")  # What is left of it is no more than a "Done."
    anchor = next((turn for turn in said if turn.message.id == discussion.anchor.id), said[0])
    wanted = _by_importance(said, anchor)
    # `read` opens the id in the heading, which must not lead to an attempt that the user turned down.
    overruled = any(turn.objects for turn in said[said.index(anchor) + 1 :])
    heading = label((wanted[0][0] if overruled else anchor).message)

    quotes: dict[str, str] = {}
    room = limit - len(heading)
    for each, share in wanted:
        message = each.message
        who = clip(one_line(message.speaker or message.role), 30)
        allowed = min(max(int(limit * share), _SHORTEST_QUOTE), room - len(who) - 3)
        if message.id not in quotes and allowed >= min(_SHORTEST_QUOTE, len(message.text)):
            quotes[message.id] = f"{who}: {essence(message.text, discussion.topic, allowed)}"
            room -= len(quotes[message.id]) + 1
    lines = [quotes[turn.message.id] for turn in said if turn.message.id in quotes]
    return Line("\n".join([heading, *lines]), tuple(turn.message.id for turn in said))


def essence(text: str, topic: dict[str, float], limit: int) -> str:
    """The text on one line, or if that is too long, the sentences that say most about the topic."""
    text = clip_middle(text, _LONGEST_READ)
    if len(whole := one_line(text)) <= limit:
        return whole
    prose = _CODE_BLOCK.sub("\n", text)
    pieces = _SENTENCE_END.split(prose if len(prose) > _SHORTEST_QUOTE else text)
    sentences = list(dict.fromkeys(filter(None, map(one_line, pieces))))

    def worth(sentence: str) -> float:
        on_topic = sum(topic.get(term, 0.0) for term in set(terms_of(sentence)))
        decisive = bool(CONSTRAINT.matches(sentence)) + bool(CONCLUSION.matches(sentence))
        return on_topic * (1 + 0.4 * decisive) / math.sqrt(len(sentence) + 40)

    ranked = sorted(sentences, key=worth, reverse=True)
    if not ranked or len(ranked[0]) + 3 > limit:
        return clip(ranked[0] if ranked else whole, limit)
    kept, room = set(), limit
    for sentence in ranked:
        if len(sentence) + 3 <= room:
            kept.add(sentence)
            room -= len(sentence) + 3
    return " … ".join(" ".join(run) for is_kept, run in groupby(sentences, kept.__contains__) if is_kept)


def _by_importance(said: list[Said], anchor: Said) -> list[tuple[Said, float]]:
    """Each message that deserves quoting, with the most that it may take of the room."""
    position = {each.message.id: number for number, each in enumerate(said)}
    prompts = [turn for turn in said if turn.message.role == "user"]
    replies = [turn for turn in said if turn.message.role != "user"]
    corrections = [prompt for prompt in prompts[1:] if prompt.objects or CONSTRAINT.matches(prompt.message.text)]
    # What the agent said before the user's last correction may be the very thing that the user corrected.
    last_correction = position[corrections[-1].message.id] if corrections else -1
    last_objection = max((position[prompt.message.id] for prompt in prompts[1:] if prompt.objects), default=-1)
    standing = [reply for reply in replies if position[reply.message.id] > last_objection]
    settled = [each for each in standing if position[each.message.id] > last_correction]

    def completeness(reply: Said) -> float:
        concludes = 1.5 if CONCLUSION.matches(reply.message.text) else 1.0
        return math.sqrt(sum(reply.rarity.values())) * concludes * (1 + position[reply.message.id] / len(said))

    outcome = [max(settled or standing, key=completeness)] if standing else []
    matched = [anchor] if anchor in prompts or anchor in settled else []
    return [
        *((turn, 0.65) for turn in outcome),
        *((prompt, 0.15 if len(said) > 3 else 0.45) for prompt in prompts[:1]),
        *((each, 0.3) for each in (*corrections[-1:], *matched, *reversed(corrections), *reversed(prompts))),
        *((each, 0.2) for each in reversed(settled)),
    ]
