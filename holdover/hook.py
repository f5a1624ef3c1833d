"""The hook client: `python -I -m holdover.hook HOST [--home DIR]`. Hosts call `main` through `-c`, which is quicker.

It runs on every prompt, so it passes bytes on without parsing them and imports next to nothing.
It keeps its own deadline, and exits 0 whatever happens: to a host, exit 2 means "discard the user's prompt".
"""

import _thread
import os
import sys
import time

from holdover import wire
from holdover.wire import ANSWER_SECONDS, log_fault

TYPE_CHECKING = False  # Importing it from `typing` would double the time that a hook takes.
if TYPE_CHECKING:
    from collections.abc import Callable

DEADLINE_SECONDS = 6.0
_STDIN_SECONDS = 2.0
_MAX_PAYLOAD_BYTES = 4 * 2**20
_MAX_KEPT_BYTES = 64 * 2**20
_LARGE_TOOL_BYTES = 2**20
"""Below this, passing a tool's output on takes less time than importing json."""
_TOOL_MARKS = (b'"tool_name":', b'"toolName":')
_END_CHARACTERS = 40_000


def main(arguments: list[str], is_wanted: "Callable[[str, bytes], bool] | None" = None) -> None:
    """Ends the process. `is_wanted` gets the home and the payload, and may find that there is nothing to ask."""
    try:
        _run(arguments, is_wanted)
    finally:
        os._exit(0)


def _run(arguments: list[str], is_wanted: "Callable[[str, bytes], bool] | None") -> None:
    started = time.monotonic()
    host = arguments[0] if arguments else ""
    given = arguments[2] if arguments[1:2] == ["--home"] and arguments[2:] else os.environ.get("HOLDOVER_HOME")
    home = os.path.abspath(os.path.expanduser(given or "~/.holdover"))
    payloads: list[bytes] = []
    _thread.start_new_thread(_keep_deadline, (home, host, payloads))
    try:
        payloads.append(_read_stdin())
        if is_wanted and not is_wanted(home, payloads[0]):
            return
        payload = _without_bulk(payloads[0])
        if len(payload) > _MAX_PAYLOAD_BYTES:
            log_fault(home, host, "The hook's input was over 4 MB, so it was passed over.")
            return
        output = _answer(home, host, payload, started + ANSWER_SECONDS)
        while output:
            output = output[os.write(1, output) :]
    except BaseException as error:
        # The text of an unexpected error could quote the payload, and nothing here can redact it.
        log_fault(home, host, f"The hook failed: {type(error).__name__} {getattr(error, 'strerror', '') or ''}")


def _answer(home: str, host: str, payload: bytes, deadline: float) -> bytes:
    stuck = starting = None
    try:
        return wire.exchange(home, "hook", host, payload, deadline - time.monotonic())
    except wire.Stuck as error:
        stuck = error.args[0]
        log_fault(home, host, "The worker was stuck: it did not answer in time.")
    except wire.Absent:
        from holdover.worker.launch import launch_early

        starting = launch_early(home)
    from holdover.fallback import answer_without_worker

    return answer_without_worker(home, host, payload, deadline, stuck, starting)


def _without_bulk(payload: bytes) -> bytes:
    """After a tool, a host sends all that it read or printed, pictures included. Only a text's ends are ever used."""
    if not (_LARGE_TOOL_BYTES < len(payload) <= _MAX_KEPT_BYTES and any(mark in payload for mark in _TOOL_MARKS)):
        return payload
    import json

    def ends_of(value: object) -> object:
        if isinstance(value, str) and len(value) > 2 * _END_CHARACTERS:
            return f"{value[:_END_CHARACTERS]}\n{value[-_END_CHARACTERS:]}"
        return value

    def clipped(fields: dict[str, object]) -> dict[str, object]:
        return {name: ends_of(value) for name, value in fields.items()}

    return json.dumps(json.loads(payload, strict=False, object_hook=clipped)).encode()


def _read_stdin() -> bytes:
    """What is over the limit is still read, or the host would get a broken pipe."""
    parts, size = [], 0
    while part := sys.stdin.buffer.read(2**20):
        if size <= _MAX_KEPT_BYTES:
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
    main(sys.argv[1:])
