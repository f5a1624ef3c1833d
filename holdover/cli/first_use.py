"""What a plugin's set-up runs once the program is installed: `python -I -m holdover.cli.first_use HOST`.

It does what `install` does after wiring a host, and prints what the person is to be told.
"""

import os
import sys

from holdover.cli.preparation import prepare_memory
from holdover.review_status import what_the_review_does
from plugin_core.errors import HoldoverError
from plugin_core.home import Home
from plugin_core.settings import load_settings
from plugin_core.store.state import State
from plugin_core.util.text import one_line


def offer_the_review(home: Home) -> None:
    """Once, and not at each update. A plugin has no terminal to ask in."""
    settings, state = load_settings(home, os.environ), State(home.state)
    if not (settings.has_decided_on_learning or settings.llm or state.mark("offered the review")):
        state.set_mark(True, "offered the review")
        print(one_line(what_the_review_does(settings)), "To try it or switch it on, run holdover's learn command.")


if __name__ == "__main__":
    try:
        print(*prepare_memory(Home.locate(), sys.argv[1:], import_past=True))
        offer_the_review(Home.locate())
    except HoldoverError as error:
        print(error)
