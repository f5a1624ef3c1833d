"""Phrases that show what a message does: object, amend, explain, or ask about the past."""

from plugin_core.language.wording import phrase

OBJECTION = phrase(
    r"\A\W*(?:no(?! (?:problem|worries|rush|hurry))|nope|not(?! (?:bad|a problem))|neither|actually|wait|but|wrong"
    r"|(?:close|almost|careful)(?=\s*[,.!:—–-]| but\b)|correction)\b",
    examples=["No, the other queue.", "…wait, that drops rows", "Close, but it rounds up."],
    near_misses=["Now add the index.", "It is not urgent.", "No problem, that works.", "Close the ticket."],
)
AMENDMENT = phrase(
    r"\b(?:amend(?:ed|ment)|supersed\w*|revised|updates? to|no longer|any ?more|from now on|going forward|these days"
    r"|changed? (?:of|our|my)|switch(?:ed|ing)|instead of|scrap(?:ped)?|reversed|(?:is|are) (?:now|gone|deprecated)"
    r"|(?:moved|migrated|changed|renamed|upgraded|bumped|raised|lowered)\b[^.?!\n]{0,60}\bto|replaced|dropped|retired"
    r"|stopped using|took over|now (?:use|run|live|go|listen)s?|(?:use|on|through|via) \S+ now|as of (?:today|now))\b",
    examples=["We changed our minds.", "From now on, retry twice.", "We moved it to port 81.", "We're on pnpm now."],
    near_misses=["Update the scraper.", "Change the title.", "Move it to the top.", "Add a switch."],
)
ASKS_FOR_A_COMMAND = phrase(
    r"\bhow (?:(?:do|did|can|should) (?:i|we|you)|to)\b|\bhow (?:are|is)\b.{0,200} run\b"
    r"|\b(?:what|which) (?:\w+ ){0,3}command|\bcommands? (?:to|for|that)\b|\bcommand\W*\Z|\A\W*run(?:ning)?\b",
    examples=["How do I run the integration tests?", "which command seeds the database", "lint command"],
    near_misses=["How did the export break?", "The command parser drops quotes."],
)
COMMAND_WORD = phrase(r"\A(?:run|ran|command|execut|use)\Z", ["run", "command"], ["runner", "build"])
"""A term of such a question that the command itself need not hold."""
NEGATION = phrase(
    r"\b(?:not|never|no|don['’]t|cannot|without|stop|avoid)\b", ["Never squash.", "We don’t."], ["Notes go here."]
)
CAUSE = phrase(
    r"\b(?:because|caused by|due to|the (?:root |real |actual )?(?:cause|issue|problem|fix|reason)(?: here)?"
    r"(?: is| was|:)|(?:needs?|has|have) to be|must be|requires?)",
    examples=["It fails because the clock is local.", "The fix was to pin the zone."],
    near_misses=["Let me fix the issue."],
)
EXPLANATION = phrase(
    r"\b(?:because|since|caused?|the (?:issue|problem|fix|reason)|needs?|needed|requires?|must|ha(?:s|ve) to|missing"
    r"|stale|left ?over|instead|first|only|(?:is|was|are|were|does|had)(?: not|n['’]t))\b",
    examples=["An old server was holding the port, because it was never stopped.", "The tests need the migration."],
    near_misses=["Running it again.", "All tests pass."],
)
ASKS_ABOUT_THE_PAST = phrase(
    r"\b(?:(?:why|what|how|when|where|which|who)\b[^.?!\n]{0,60}\b(?:did(?:n['’]t)?|had) (?:we|i)"
    r"|do you (?:remember|recall)|remind me (?:why|what|how|when|where|which|who))\b"
    r"|\A\W*(?:did(?:n['’]t)? (?:we|i)|have(?:n['’]t)? (?:we|i) (?:ever|already))\b"
    r"|\b(?:last (?:time|session)|the other day)\b[^.!\n]{0,100}\?",
    examples=["why did we drop Redis?", "Have we ever tried gRPC?", "What was the fix last time?"],
    near_misses=["Why did you change that file?", "Do what we did for the cart.", "Remind me to push."],
)
