"""A program on a pseudo-terminal, for what a host offers only to a person at a keyboard."""

import contextlib
import os
import pty
import termios
import threading
import time

from tests.hosts.rig import processes

ROWS_AND_COLUMNS = (50, 200)
SECONDS_BETWEEN_KEYS = 0.7  # Keys that arrive together are taken for a paste, and a new dialog ignores them.
PASTE = "\x1b[200~{}\x1b[201~"  # Pasted, a line break is text and not the Enter key.


class Terminal:
    def __init__(self, process, descriptor):
        self.process = process
        self._descriptor = descriptor
        self._output = b""
        threading.Thread(target=self._keep_reading, daemon=True).start()

    def enter(self, text):
        os.write(self._descriptor, (PASTE.format(text) + "\r").encode())

    def submit(self, text):
        """For a program that takes an Enter key which arrives with a paste for part of it."""
        self.press(PASTE.format(text))
        time.sleep(SECONDS_BETWEEN_KEYS)
        self.clear()
        self.press("\r")

    def press(self, keys):
        os.write(self._descriptor, keys.encode())

    def clear(self):
        self._output = b""

    def wait_for(self, text):
        def has_appeared():
            assert self.process.poll() is None, f"the program exited with {self.process.returncode}"
            return text.encode() in self._output

        try:
            processes.wait_until(has_appeared, repr(text))
        except (AssertionError, TimeoutError) as error:
            error.add_note(f"The terminal's last output:\n{self._output[-3000:].decode(errors='replace')}")
            raise

    def wait_for_end(self):
        """All that was shown since the last `clear`."""
        assert self.process.wait(60) == 0, self._output.decode(errors="replace")
        time.sleep(SECONDS_BETWEEN_KEYS)
        return self._output.decode(errors="replace")

    def _keep_reading(self):
        with contextlib.suppress(OSError):  # Linux reports a hang-up as an error.
            while chunk := os.read(self._descriptor, 65536):
                self._output += chunk


@contextlib.contextmanager
def terminal(command, folder, env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, ROWS_AND_COLUMNS)
    try:
        with processes.running(command, folder, env, stdin=theirs, stdout=theirs, stderr=theirs) as process:
            yield Terminal(process, ours)
    finally:
        os.close(theirs)
        os.close(ours)
