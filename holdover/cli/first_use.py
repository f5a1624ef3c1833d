"""What a plugin's set-up runs once the program is installed: `python -I -m holdover.cli.first_use HOST`.

It does what `install` does after wiring a host, and prints only what the person must be told.
"""

import sys

from holdover.cli.preparation import WITHOUT_MODEL, prepare_memory
from plugin_core.errors import HoldoverError
from plugin_core.home import Home

if __name__ == "__main__":
    try:
        lines = prepare_memory(Home.locate(), sys.argv[1:], import_past=True)
        print(*lines, sep="\n", file=sys.stderr)
        if WITHOUT_MODEL in lines:
            print(f"Its search model could not be downloaded. {WITHOUT_MODEL}")
    except HoldoverError as error:
        print(error)
