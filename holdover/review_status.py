"""What people are told of the review: before they switch it on, and of how far it has got."""

from typing import TYPE_CHECKING

from plugin_core.review import TO_SWITCH_ON
from plugin_core.settings import Settings
from plugin_core.util.text import counted

if TYPE_CHECKING:
    from plugin_core.operations.reviewing import Status


def what_the_review_does(settings: Settings) -> str:
    return (
        "holdover can learn your rules and your projects' lessons by having finished sessions reviewed.\n"
        "  Sent:  your prompts, the agent's final answers and the names of edited files, with secrets redacted.\n"
        "  To:    the agent, provider and account that each session ran under, with a small model and no tools.\n"
        f"  Cost:  about 400 tokens for each prompt, and at most {settings.llm_daily_tokens:,.0f} a day. On a plan,\n"
        "         that counts against its limits and then any extra credits. With an API key, it is billed."
    )


def status_lines(status: "Status") -> list[str]:
    """For `stats`, `doctor` and `learn`."""
    unread = f"{counted(status['unread'], 'session')} unread"
    if not status["is_on"]:
        return [f"The review is off, with {unread}. {TO_SWITCH_ON}"]
    readers = f" Next to read: {'; '.join(status['readers'])}." if status["readers"] else ""
    spent = f"{status['tokens_today']:,} of {status['cap']:,} tokens in {counted(status['calls_today'], 'call')}"
    waiting = [f"{counted(count, 'session')} waiting: {reason}" for reason, count in status["waiting"].items()]
    return [f"The review is on, with {unread}. Today it has used {spent}.{readers}", *waiting]
