"""The few forms that ask outright for a rule, and the looser ones that make it worth asking the agent.

What a person means is for a model to say. So whatever is in doubt here is left to one.
"""

import re

from plugin_core.language.wording import Wording, phrase

_FROM_NOW_ON = (
    r"(?:(?:from now on|from here on(?: out)?|ab jetzt|ab sofort|von nun an|a partir de a(?:hora|gora)"
    r"|de a(?:hora|gora) (?:en adelante|em diante)|désormais|dorénavant|à partir de maintenant)\b"
    r"|从现在(?:开始|起)|從現在(?:開始|起)|从今以后|今後は|これからは)"
)
_OPENING = re.compile(rf"(?:(?:ok(?:ay)?|and|also|so|please)[, ]+){{0,2}}{_FROM_NOW_ON}[,:，、 ]*(?:please )?", re.I)
# With a subject of its own it tells how things will be: "from now on the endpoint returns a 404".
_SUBJECT = re.compile(
    r"(?:the|an?|it|I|we|he|she|they|this|that|there|my|our|all|each|every\w*|der|die|das|es|wir|el|la|los|las|le|les"
    r"|nous|o|os|as)\b",
    re.IGNORECASE,
)

THIS_TASK_ONLY = phrase(
    r"\b(?:for now|right now|for the (?:moment|time being)|this (?:time|once)|today|tonight|yet|temporarily"
    r"|(?:this|that|the current) (?:pr|mr|pull request|commit|branch|task|ticket|issue|session|chat|conversation"
    r"|change|fix|bug|feature|refactor\w*|migration|release|run|step|one|case)"
    r"|until (?:we|it|the|this|that|you)|while (?:we|I|you (?:do|are|fix|work))"
    r"|when you(?:['’]re| are) (?:done|finished)|afterwards|at the end|too|as well"
    r"|für jetzt|vorerst|erst ?mal|diesmal|heute|por ahora|esta vez|hoy|pour l['’]instant|cette fois|aujourd['’]hui"
    r"|por (?:enquanto|agora)|desta vez|hoje|(?:diese[mn]|este|esta|cette|ce|n?est[ea]) (?:pr|commit))\b"
    r"|暂时|这次|今天|今回|とりあえず|今日",
    examples=["never push for now", "in this PR, always rebase", "push when you're done"],
    near_misses=["rebase", "in this repo, always rebase", "never commit on a release branch"],
)
NEEDS_ITS_CONTEXT = phrase(
    r"\b(?:this|these|those)\b(?! (?:repo\w*|project|code ?base|machine|team)\b)|\bthat(?: way| one| again|\W*$)"
    r"|^(?:\S+ ){1,3}(?:it|them|that|so)\b(?<!sure that)|\b(?:above|below|the (?:other|same|former|latter))\b|:\s*$",
    examples=["never do that again", "always use this helper", "stop doing it", "always use the other queue"],
    near_misses=["always use pnpm in this repo", "always run the linter before you push it"],
)
WISH = phrase(
    r"\A(?:(?:(?:we|you) (?:should |must )?)?(?:always|never)|don['’]?t|do not) "
    r"|\bI (?:always |never |really |don't |do not )?(?:prefer|like|want|hate)\b"
    r"|\A(?!(?:der|die|das|el|la|los|las|le|les|o|a|os|as)\b|l['’])(?:\S+ ){0,3}"
    r"(?:immer|nie|niemals|siempre|nunca|jamás|toujours|jamais|sempre|bevorzuge|prefiero|préfère|prefiro)\b"
    r"|\A(?:我们|我|以后|你)?(?:永远|总是|始终|一律|不要|禁止|喜欢)|必ず|ないで|ないこと|絶対に",
    examples=["never squash", "I prefer tabs", "wir nie auf main pushen", "永远不要推送到main", "必ずpnpmを使う"],
    near_misses=["the job never retries", "der Server immer langsam startet", "端口是8443"],
)
"""Of what someone asks to have remembered: it says how to work, and is no fact."""
EVERY_PROJECT_NAMED = phrase(
    r"\b(?:all|every|any|each)\b.{0,20}\b(?:projects?|repo\w*|codebases?)\b|\b(?:everywhere|globally)\b"
    r"|\b(?:allen?|jedem|tod[oa]s|cada|tous|chaque)\b.{0,12}\bpro[jy]e[ck]?t|所有项目|每个项目|(?:全|すべて)て?の?プロジェクト",
    examples=["sign commits in every project", "in allen Projekten", "en todos los proyectos"],
    near_misses=["run all tests", "in this project"],
)
MAY_BE_A_RULE = phrase(
    rf"{_FROM_NOW_ON}|\b(?:always|never(?! mind)|(?:going|moving) forward|in (?:the )?future|next time|as a rule"
    r"|(?:every|each) time|whenever|(?:before|after) (?:every|each)|I (?:\w+ )?prefer|I(?:['’]ve)? (?:\w+ )?told you"
    r"|stop \w+ing|unless I|without asking|remember to|forget to|convention|(?:no|nope|we),? use"
    r"|immer|niemals|siempre|nunca|toujours|jamais|sempre)\b|以后|永远|每次|总是|一律|必ず|常に|今後|毎回",
    examples=["Fix it, and never push to main", "no, use pnpm here", "Stop adding docstrings", "以后都用pnpm"],
    near_misses=["Never mind, carry on", "Fix the export", "Don't commit yet"],
)


def after_from_now_on(sentence: str) -> str:
    """What a sentence that opens so asks of the agent. Empty for any other."""
    opening = _OPENING.match(sentence)
    return sentence[opening.end() :] if opening and not _SUBJECT.match(sentence, opening.end()) else ""


FROM_NOW_ON = Wording(
    after_from_now_on,
    examples=[
        "From now on, sign commits.",
        "ok, and from now on please rebase",
        "Ab jetzt immer pnpm",
        "今後はpnpmを使う",
    ],
    near_misses=[
        "From now on the endpoint returns a 404.",
        "From now on we expect more traffic.",
        "Rebase from now on",
    ],
)


def in_its_folder(text: str, folder: str | None) -> str:
    """A rule as agents, reviews and instruction files have it. These must agree, since a file's line is known by it."""
    return f"Only in {folder}: {text}" if folder else text
