"""`python -I -m holdover.worker HOME`. Of all that start, the one that gets the lock stays."""

import os
import signal
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from holdover.worker import lean
from holdover.worker.ownership import LONGEST_PROBE_SECONDS, drop_foreign_files
from plugin_core.home import Home
from plugin_core.util.files import make_private_folder, replace_file


def main(home: Home) -> None:
    os.umask(0o077)
    lean.tune_libraries()

    make_private_folder(home.run)
    drop_foreign_files(home)
    election = FileLock(home.run / "worker.lock", mode=0o600)
    try:
        election.acquire(timeout=LONGEST_PROBE_SECONDS, poll_interval=0.01)
    except Timeout:
        return
    replace_file(home.run / "pid", str(os.getpid()).encode())

    from holdover.worker.server import Server

    server = Server(home)
    signal.signal(signal.SIGTERM, lambda *_: server.close())
    server.run()


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])))
