"""The review: a model reads finished sessions, and gives their cards, their lessons and changes to the rules.

`queue` says what is unread, `request` writes what the model is sent, `answer` checks what it says against the
evidence, `saving` keeps that, and `schedule` decides who is asked and when.
"""

from functools import cache
from pathlib import Path

TO_SWITCH_ON = "To switch it on: holdover config set learn true"


@cache
def instructions() -> str:
    """What the model is told, whether it runs headless or is the agent in a session."""
    return Path(__file__).with_name("instructions.md").read_text("utf-8")
