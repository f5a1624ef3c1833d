"""Sentences that can only be meant as a standing rule. A false rule reaches every session, so doubt means no."""

import re

from plugin_core.language.requests import as_instruction
from plugin_core.language.wording import Wording, phrase

_LONGEST_RULE = 300

# What an agent is told to do. Verbs of a program's own behaviour (return, retry, show) are left out: "never retry a
# 400" describes the feature at hand.
_WORK = (
    r"(?:add|amend|annotate|answer|apologi[sz]e|ask|assume|avoid|base|be|branch|build|bump|bypass|call|change|check"
    r"|clean|comment|commit|confirm|create|delete|deploy|describe|disable|do|document|edit|explain|fix|follow"
    r"|force[- ]push|format|give|guess|hard-?code|import|include|indent|install|introduce|keep|leave|link|lint|make"
    r"|mention|merge|mock|modify|name|open|pin|prefer|prefix|publish|pull|push|put|read|rebase|refactor|release|remove"
    r"|rename|reply|respond|reuse|review|rewrite|run|sign|skip|speak|squash|stage|start|stash|summari[sz]e|tag|tell"
    r"|test|touch|update|use|verify|wait|work|wrap|write"
    r"|cast|expose|log|suppress|swallow)\b"
)
_HABITS = (
    r"(?:adding|amending|apologi[sz]ing|asking|assuming|calling|committing|creating|doing|explaining|force[- ]pushing"
    r"|guessing|hard-?coding|including|leaving|making|mentioning|mocking|pushing|putting|reformatting|running|saying"
    r"|skipping|summari[sz]ing|telling|using|writing)\b"
)
_DONT = r"(?:don['’]?t|do not)"
_ALWAYS = rf"(?:always|never(?: ever)?|{_DONT} ever)"
_AGENT = r"(?:you|claude|codex|gemini|cursor|copilot|(?:the |an |any )?agents?)"
_FROM_NOW_ON = (
    r"(?:from now on|from here on(?: out)?|(?:going|moving) forward|in (?:the )?future|as a (?:general )?rule"
    r"|for future reference)"
)
_REPOSITORY = r"(?:repo(?:sitory)?|project|code ?base)"
_PART = r"(?:folder|directory|dir|package|module|service|app|crate|workspace)"
_IN_REPOSITORY = rf"(?:in|for|on) (?:this|our) (?:{_REPOSITORY}|{_PART})"
_PATH = r"`?(?:\./)?(?P<path>[\w@-]+/(?:[\w@-]+/?)*)`?"
# A tool's name or a command. With an article or as an identifier it is a piece of the code at hand.
_TOOL = (
    r"(?!(?:an?|the|my|your|our|another|both|one|option|some\w*|what\w*|int\d*|float\d*|string|bool|null|nil|none"
    r"|true|false|main|master|port|line|version)\b)(?:`[^`(]{2,40}`|(?-i:[A-Za-z][a-z\d+#-]*|[A-Z][A-Za-z]+)"
    r"(?: (?!here|instead|not|and|for|in|to|please|rather|over)[a-z-]+)?)(?![\w(/]|\.\w)"
)
_INSTALLER = r"(?:npm|pnpm|yarn|bun|pip|pipx|uv|poetry|conda)"
_NOT_THE_OTHER = r",? (?:(?:and |but )?(?:not|never)|instead of|rather than|over) \S+(?: \S+)?"
_WITHOUT_LEAVE = (
    r"(?:without (?:asking|checking with|telling|my |permission|approval|confirm)"
    r"|(?:unless|until) (?:I |I['’]ve |(?:explicitly |specifically )?(?:asked|told|requested)))"
)
_EACH_TIME = (
    r"(?:(?:before|after) (?:every|each|any) \w+|(?:every|each|any) ?time (?:you|we)|whenever (?:you|we)"
    r"|(?:before|after|when) (?:you )?(?:commit|push|open|creat|merg)\w*(?: (?:a|any) \w+| code| changes)?(?=[,.!]|$))"
)
_HOUSE_STYLE = (
    r"(?:commit (?:messages|subjects|titles)|(?:pr|pull request) (?:titles|descriptions)|branch names|emojis?"
    r"|em[- ]dashes|co-?authored?\S*|(?:obvious|redundant|unnecessary|useless) comments|conventional commits"
    r"|(?:push|commit) (?:directly |straight )?(?:to|on) (?:main|master))\b"
)

_SECOND_THOUGHTS = (
    r"(?:(?:I(?:['’]ve| have)? )?changed my mind|change of (?:mind|plans?)|on second thoughts?|scratch that)"
)

_LEAD = re.compile(
    r"(?:[-*•]\s+|\d[.)]\s+)?(?:(?:ok(?:ay)?|yes|yeah|yep|oh|ah|hmm+|ugh|hey|also|and|but|so|please|pls|btw|fyi|again"
    r"|actually|wait|great|good|thanks|just|note|important|rule|one more thing|by the way|for the record"
    rf"|{_SECOND_THOUGHTS}|(?P<no>no+|nope|wrong))\b[\s,:;!—–-]+)*",
    re.IGNORECASE,
)
_FORMS = (
    rf"{_FROM_NOW_ON}[,:]? (?:please )?(?P<rule>(?:{_WORK}|{_ALWAYS}|{_DONT}|only|no|stop|you|we|let['’]?s|when\w*"
    r"|before|after|I(?: want|['’]d like| prefer| expect)|[\w ]{3,40} (?:must|should|needs?|ha(?:ve|s) to)"
    r"|(?!(?:the|it|I|he|she|they|all|each|every\w*|an?|my|our|there|maybe)\b)"
    r"[a-z]+(?<!s)(?<!ed) (?:an?|the|all|every|each|my|me))\b.*)",
    rf"(?:{_WORK}|{_ALWAYS}|{_DONT}|only|no more|you|we|let['’]?s)(?!.*\b(?:so|because|since|might|may|will|could)\b)"
    rf".* (?:from now on|from here on(?: out)?|(?:going|moving) forward)\W*",
    rf"(?:{_ALWAYS}|{_DONT}) {_WORK}.* in (?:the )?future\W*",
    rf"(?:(?:make|be) sure (?:to|you|that you) |I(?: want|['’]d like| need) you to )?{_ALWAYS},? {_WORK}.+",
    rf"(?:we|you) (?:should|must|need to|have to) (?:always|never) {_WORK}.+",
    rf"we (?:always|never) (?!(?:do|be|read|call|check|start|give|make|open|create|update|remove)\b){_WORK}.+",
    rf"(?:.{{0,80}}\b(?:that|sure|so) )?(?P<rule>{_AGENT} (?:should|must) (?:always |first )?"
    r"(?:never|ask (?!(?:the|a|for|if|what|which)\b)).+)",
    rf"(?:stop|quit) {_HABITS}(?! (?:the|my|our|so|anything|everything|things|stuff|changes)\b).*",
    r"(?:stop|quit) (?:mocking|hard-?coding|reformatting|skipping) the .+",
    rf"(?:stop|quit) {_HABITS}.* (?:every|each|all the time|{_WITHOUT_LEAVE}).*",
    rf"{_DONT} {_WORK}(?!.* (?:anything|until) ).* {_WITHOUT_LEAVE}.*",
    rf"{_DONT} (?:commit|push|merge|deploy) anything {_WITHOUT_LEAVE}.*",
    rf"only {_WORK}.* (?:when|if) (?:I (?:\w+ )?(?:ask|say|tell)|(?:\w+ )?(?:asked|told)).*",
    r"(?:ask|check with) me (?:first )?before \w+ing\b.*",
    rf"(?:{_DONT} |avoid |no |keep |use |write )(?=.*{_HOUSE_STYLE})(?!.*\bthe\b).+",
    rf"(?:(?:make|be) sure (?:to|you) )?{_WORK}.* (?:(?:before|after) (?:every|each) (?:commit|push|change|edit|pr)"
    r"|(?:every|each) time you|whenever you)\b.*",
    rf"(?:whenever|(?:every|each|any) ?time) you [^,]+, (?:please )?(?:{_ALWAYS} |{_DONT} )?{_WORK}.+",
    rf"(?:when|before|after|if) (?:you |\w+ing\b)[^,]*,? (?:please )?{_ALWAYS} {_WORK}.+",
    rf"(?:we use|this {_REPOSITORY} uses) {_TOOL}(?: here| {_IN_REPOSITORY}|{_NOT_THE_OTHER})+(?:[,.!;].*)?",
    rf"(?:we )?use {_INSTALLER}(?: here)?,? (?:not|instead of|rather than) {_INSTALLER}(?: here)?\W*",
    rf"we {_DONT} (?:use|allow|do) {_TOOL} (?:here|{_IN_REPOSITORY}).*",
    rf"(?:{_DONT} )?use {_TOOL}(?:{_NOT_THE_OTHER})? (?:in|for) this {_REPOSITORY}\b.*",
    rf"{_IN_REPOSITORY},? (?:we |please )?(?:{_ALWAYS} {_WORK}|(?:{_DONT} )?use {_TOOL}).*",
    rf"(?:in|under|inside|for) {_PATH},? (?:we |please )?{_ALWAYS} {_WORK}.+",
    rf"I (?:always|generally|usually) (?:prefer|want) .+|I prefer {_TOOL}{_NOT_THE_OTHER}.*",
    rf"I(?:['’]ve| have)?(?: already)? (?:told|asked) you (?:\w+ times |before |already )?"
    rf"(?P<rule>(?:not to|to not|to never|to always|never to) {_WORK}.+)",
    r"(?:add|put|note|write|update|record)\b.{0,20}\b(?:claude|agents|gemini)\.md(?: that|:| to say) (?P<rule>.+)",
    r"(?:ab jetzt|ab sofort|von nun an|a partir de a(?:hora|gora)|de a(?:hora|gora) (?:en adelante|em diante)"
    r"|désormais|dorénavant|à partir de maintenant)[,:]? (?!(?:der|die|das|el|la|los|las|le|les|o|a|os|as)\b).+",
)
_AFTER_NO = (
    rf"(?:we )?use (?:{_TOOL}(?:{_NOT_THE_OTHER}| here| instead| {_IN_REPOSITORY})+|{_INSTALLER})"
    r"(?:,? (?:because|since) .*)?(?=\W*$|,| and | then )"
)
_UNASKED = (
    r"I (?:did ?n[o'’]?t|never) (?:ask(?:ed)?|t(?:ell|old)|sa(?:y|id))(?: you)?(?: to| you could)? "
    r"(?P<action>(?:commit|push|merge|deploy|amend|rebase|publish|release)(?: anything| to \w+)?"
    r"|(?:open|create) a (?:pr|pull request|branch))\b"
)
_NEXT_TASK = re.compile(
    r"(?:[,;]|\s[-–—])? (?:and |so )?(?:now|but first|anyway)\b(?! on).*|, (?:can|could) you .*", re.I
)
_ASKED_POLITELY = re.compile(rf"(?:can|could|would|will) you (?:please )?(?=always|never|stop|{_FROM_NOW_ON})", re.I)
_NEXT_CLAUSE = re.compile(rf", (?=and |but )|[;:] | [-–—] |(?:,| and) (?={_FROM_NOW_ON})", re.I)
_REPORTS_OR_SUPPOSES = re.compile(r"""["“”„«]|\b(?:says?|said|wrote|told|tells?|reads|if|unless|whether)\b""", re.I)
# After a task, "and never touch the schema" may be meant for that task alone. These words reach beyond it.
_OUTLASTS_THE_TASK = re.compile(
    rf"\b{_FROM_NOW_ON}|\b(?:always|never)\b.*\b(?:{_HOUSE_STYLE}|{_WITHOUT_LEAVE}|{_EACH_TIME}|{_IN_REPOSITORY})", re.I
)
_NAME = r"`?[A-Za-z][\w+#-]*`?"
_SWITCHES = (
    rf"(?:we(?:['’]ve| have)? (?:switched|moved|migrated)|we(?:['’]re| are) (?:switching|moving)|let['’]?s switch)"
    rf"(?: back| over)?(?: from (?P<old>{_NAME}))? to (?P<new>{_NAME})",
    rf"we(?: use|['’]re on| are on) (?P<new>{_NAME}) now(?:,? (?:not|instead of) (?P<old>{_NAME}))?",
    rf"(?:let['’]?s )?use (?P<new>{_NAME}) (?:after all|again)",
)
_SWITCH_AFTER_SECOND_THOUGHTS = rf"(?:let['’]?s )?use (?P<new>{_NAME})(?: instead(?: of (?P<old>{_NAME}))?)?"

THIS_TASK_ONLY = phrase(
    r"\b(?:for now|right now|for the (?:moment|time being)|this (?:time|once)|today|tonight|yet|temporarily|just now"
    r"|(?:this|that|the current) (?:pr|mr|pull request|commit|branch|task|ticket|issue|session|chat|conversation"
    r"|change|fix|bug|feature|refactor\w*|migration|release|run|step|one|case)"
    r"|until (?:we|it|the|this|that|you)|while (?:we|I|you (?:do|are|fix|work))"
    r"|für jetzt|vorerst|erst ?mal|diesmal|heute|por ahora|esta vez|hoy|pour l['’]instant|cette fois|aujourd['’]hui"
    r"|por (?:enquanto|agora)|desta vez|hoje|(?:diese[mn]|este|esta|cette|ce|n?est[ea]) (?:pr|commit))\b"
    r"|暂时|这次|今天|今回|とりあえず|今日",
    examples=["Never push for now", "In this PR, always rebase", "Don't commit yet"],
    near_misses=["From now on, rebase", "In this repo, always rebase", "Never commit on a release branch"],
)
LIMITS_THE_PROMPT = phrase(
    r"\A\W*(?:(?:but|just|only|that['’]s|this is|rules|constraints) )*(?:for now|this (?:time|once)|(?:for|in) this"
    r" (?:pr|task|session|ticket|change|refactor|migration))(?: only| though)?\W*\Z|\A(?:constraints|requirements):\Z",
    examples=["Just for now.", "For this task:", "Requirements:"],
    near_misses=["Revert this commit.", "That will do for now."],
)
NEEDS_ITS_CONTEXT = phrase(
    rf"\b(?:this|these|those)\b(?! (?:{_REPOSITORY}|{_PART}|machine|team)\b)|\bthat(?: way| one| again|\W*$)"
    r"|^(?:\S+ ){1,3}(?:it|them|that|so)\b(?<!sure that)|\b(?:above|below|the (?:other|same|former|latter|new|old))\b"
    r"|\b(?:option|step|line|number) \w?\d|\bthere\W*$|:\s*$",
    examples=["Never do that again", "Always use this helper", "Stop doing it", "Always use the other queue"],
    near_misses=["Always use pnpm in this repo", "Always run the linter before you push it"],
)
THIS_FOLDER = phrase(
    rf"\bhere\b(?! on)|\bthis {_PART}\b", ["Use pnpm here", "In this package, never mock"], ["From here on, use pnpm"]
)
WHOLE_REPOSITORY = phrase(
    rf"\b(?:this|the|our|whole|entire) (?:mono)?{_REPOSITORY}\b", ["The whole repo is on Node 22."], ["Port 3000."]
)
EACH_TIME = phrase(
    rf"\b(?:always|never)\b|\b{_EACH_TIME}",
    examples=["lint before every commit", "lint before committing", "never squash"],
    near_misses=["bump the version", "lint before you commit this"],
)
FOREIGN_RULE = phrase(
    r"\A(?!(?:der|die|das|el|la|los|las|le|les|o|a|os|as)\b|l['’])(?:\S+ ){0,3}"
    r"(?:immer|nie|niemals|siempre|nunca|jamás|toujours|jamais|sempre|bevorzuge|prefiero|préfère|prefiro)\b"
    r"|\A(?:我们|我|以后|你)?(?:永远|总是|始终|一律|不要|禁止|喜欢)|必ず|ないで|ないこと|絶対に",
    examples=["wir nie auf main pushen", "nunca hagas push a main", "永远不要推送到main", "必ずpnpmを使う"],
    near_misses=["der Server immer langsam startet", "el puerto es 8443", "端口是8443"],
)


def stated_rule(sentence: str) -> str:
    """The rule in the person's words, without "ok, and from now on". Empty if the sentence is anything else."""
    if len(sentence) > _LONGEST_RULE:
        return ""
    return _as_rule(sentence) or _rule_in_passing(sentence)


def _rule_in_passing(sentence: str) -> str:
    """One that follows something else in its sentence: "fix the export, and never push to main"."""
    if "?" in sentence or THIS_TASK_ONLY.matches(sentence):
        return ""
    for boundary in _NEXT_CLAUSE.finditer(sentence):
        if _REPORTS_OR_SUPPOSES.search(sentence[: boundary.start()]):
            break
        clause = sentence[boundary.end() :]
        if _OUTLASTS_THE_TASK.search(clause) and (rule := _as_rule(clause)):
            return rule
    return ""


def _as_rule(sentence: str) -> str:
    lead = _LEAD.match(sentence)
    said = sentence[lead.end() if lead else 0 :]
    if polite := _ASKED_POLITELY.match(said):
        said = said[polite.end() :].rstrip("?")
    if unasked := re.match(_UNASKED, said, re.IGNORECASE):
        return "" if THIS_TASK_ONLY.matches(said) else f"Do not {unasked['action']} unless asked."
    if "?" in said or THIS_TASK_ONLY.matches(said):
        return ""
    said = _NEXT_TASK.sub("", said)
    match = next(filter(None, (re.fullmatch(form, said, re.IGNORECASE) for form in _FORMS)), None)
    if not match and lead and lead["no"]:
        match = re.match(_AFTER_NO, said, re.IGNORECASE)
    rule = as_instruction(match.groupdict().get("rule") or match[0]).rstrip(",") if match else ""
    return "" if NEEDS_ITS_CONTEXT.matches(rule) or (rule.isascii() and len(rule.split()) < 2) else rule


def stated_switch(sentence: str, prompt: str = "") -> str:
    """Turns "we switched to npm" into "use npm". That is only enough to replace a rule that says otherwise."""
    if len(sentence) > _LONGEST_RULE:
        return ""
    lead = _LEAD.match(sentence)
    said = sentence[lead.end() if lead else 0 :].rstrip(".! ")
    has_second_thoughts = re.search(_SECOND_THOUGHTS, prompt or sentence, re.IGNORECASE)
    for form in (*_SWITCHES, _SWITCH_AFTER_SECOND_THOUGHTS) if has_second_thoughts else _SWITCHES:
        if match := re.fullmatch(form, said, re.IGNORECASE):
            return f"use {match['new']}" + (f" instead of {old}" if (old := match.groupdict().get("old")) else "")
    return ""


def folder_named(rule: str) -> str:
    """As in "in apps/web, always use pnpm"."""
    match = re.match(rf"(?:in|under|inside|for) {_PATH},? ", rule, re.IGNORECASE)
    return match["path"].rstrip("/") if match else ""


STATEMENT = Wording(
    stated_rule,
    examples=[
        "From now on, write commit subjects in the imperative.",
        "ok, and going forward we squash before merging",
        "Use ruff for formatting from now on.",
        "no, use pnpm here",
        "No, use uv instead of pip, then try again",
        "From now on, record every migration in the changelog",
        "use pnpm, not npm",
        "nope, use uv",
        "Stop adding docstrings to private functions",
        "can you please stop using emojis?",
        "Please never edit generated files by hand.",
        "You should always run the type checker before a commit",
        "Don't open pull requests unless I ask.",
        "Only deploy when I say so",
        "I didn't ask you to push",
        "I told you not to use default exports",
        "We use Vitest, not Jest.",
        "Run the linter before every commit.",
        "Whenever you add a setting, document it in the README",
        "When writing SQL, always name the columns",
        "In apps/web, never import from the server package",
        "Keep commit messages under 60 characters",
        "Add to AGENTS.md that migrations are written by hand",
        "I prefer tabs over spaces",
        "Ab jetzt immer pnpm benutzen",
        "Fix the export, and never push directly to main.",
        "Merge it and from now on squash before merging",
        "That broke the build - always run the linter before you commit",
        "Actually, I changed my mind: from now on use npm instead of pnpm.",
        "On second thought, always rebase on main",
    ],
    near_misses=[
        "Never mind, carry on.",
        "Always fails on Windows.",
        "Never seen that error before",
        "Never retry a request that got a 400.",
        "The job should always run after the import.",
        "From now on the endpoint returns a 404.",
        "Rename the flag so we don't trip over the name going forward",
        "Should we always use pnpm?",
        "Always use the staging database for now.",
        "In this PR, never touch the schema",
        "Don't commit yet",
        "Never touch the schema while you do it",
        "Don't change anything unless I say so",
        "no, use a map here",
        "no, use userId here",
        "no, use the other one",
        "Use Redis instead of Memcached",
        "Stop doing that",
        "stop running the server",
        "Never do this again",
        "I prefer option 2 over 1",
        "I didn't say it was broken",
        "We never call the handler",
        "Don't add tests",
        "Refactor the parser, and never change the public API.",
        "Fix the export, but don't push to main",
        "Fix this bug, and never push to main",
        "She said it was slow, and from now on use pnpm",
        'Print "Rejected; never push to main" in the hook',
        "If the build is red, from now on skip the deploy",
    ],
)
SWITCH = Wording(
    stated_switch,
    examples=["We switched to npm.", "btw we've moved from Jest to Vitest", "Scratch that, use yarn", "We use uv now"],
    near_misses=["Use npm.", "Should we switch to npm?", "We switched to npm for the docs site", "Switch to main"],
)
