"""The hook client: `python -I -m holdover.hook HOST [--home DIR]`.

It runs on every prompt, so it passes bytes on without parsing them and imports next to nothing.
It keeps its own deadline, and exits 0 whatever happens: to a host, exit 2 means "discard the user's prompt".
"""

import _thread
import os
import sys
import time

from holdover import wire
from holdover.wire import ANSWER_SECONDS, log_fault

DEADLINE_SECONDS = 6.0
_STDIN_SECONDS = 2.0
_MAX_PAYLOAD_BYTES = 4 * 2**20


def main(arguments: list[str]) -> None:
    started = time.monotonic()
    host = arguments[0] if arguments else ""
    given = arguments[2] if arguments[1:2] == ["--home"] and arguments[2:] else os.environ.get("HOLDOVER_HOME")
    home = os.path.abspath(os.path.expanduser(given or "~/.holdover"))
    payloads: list[bytes] = []
    _thread.start_new_thread(_keep_deadline, (home, host, payloads))
    try:
        payloads.append(_read_stdin())
        if len(payloads[0]) > _MAX_PAYLOAD_BYTES:
            log_fault(home, host, "The hook's input was over 4 MB, so it was passed over.")
            return
        output = _answer(home, host, payloads[0], started + ANSWER_SECONDS)
        while output:
            output = output[os.write(1, output) :]
    except BaseException as error:
        # The text of an unexpected error could quote the payload, and nothing here can redact it.
        log_fault(home, host, f"The hook failed: {type(error).__name__} {getattr(error, 'strerror', '') or ''}")


def _answer(home: str, host: str, payload: bytes, deadline: float) -> bytes:
    stuck = None
    try:
        return wire.exchange(home, "hook", host, payload, deadline - time.monotonic())
    except wire.Stuck as error:
        stuck = error.args[0]
        log_fault(home, host, "The worker was stuck: it did not answer in time.")
    except wire.Absent:
        pass
    from holdover.fallback import answer_without_worker

    return answer_without_worker(home, host, payload, deadline, stuck)


def _read_stdin() -> bytes:
    """What is over the limit is still read, or the host would get a broken pipe."""
    parts, size = [], 0
    while part := sys.stdin.buffer.read(2**20):
        if size <= _MAX_PAYLOAD_BYTES:
            parts.append(part)
            size += len(part)
    return b"".join(parts)


def _keep_deadline(home: str, host: str, payloads: list[bytes]) -> None:
    time.sleep(_STDIN_SECONDS)
    if payloads:
        time.sleep(DEADLINE_SECONDS - _STDIN_SECONDS)
    log_fault(home, host, "The hook reached its deadline." if payloads else "The host never ended the hook's input.")
    os._exit(0)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    finally:
        os._exit(0)
