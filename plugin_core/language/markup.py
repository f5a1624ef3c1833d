"""Taking Markdown's bold out of a text, and leaving the asterisks that are part of what it says."""

import re

CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# Code comes first, and is kept whole. Bold opens before a word and closes after one, which a power or a glob does not.
_CODE_OR_BOLD = re.compile(
    r"(`[^`\n]{1,400}`)|(?<![\w*/)\]}])(?<!\w[(\[{])\*\*(?![\s*/])"
    r"((?:`[^`\n]{1,400}`|(?!\s\*\*\S)[^`\n]){1,400}?)(?<![\s/(])\*\*(?![\w*/])",
    re.ASCII,
)


def without_bold(text: str) -> str:
    return _CODE_OR_BOLD.sub(lambda found: found[1] or found[2], text) if "**" in text else text
