"""Before Python 3.11.5, `(?:...)*+` keeps the part of a repeat that failed (CPython's issue 106052).

Debian 12 has such a Python, and there redaction would miss secrets. `(?>(?:...)*)` means the same and works, so each is
compiled as that. This reaches into `re`, whose insides can no longer change in those releases.
"""

from importlib import import_module
from typing import Any


def mend_possessive_groups() -> None:
    compiler: Any = import_module("re._compiler")
    compile_steps = compiler._compile

    def mended(operation: Any, operand: Any) -> tuple[Any, Any]:
        if operation is compiler.POSSESSIVE_REPEAT and not compiler._simple(operand[2]):
            return compiler.ATOMIC_GROUP, [(compiler.MAX_REPEAT, operand)]
        return operation, operand

    compiler._compile = lambda code, steps, flags: compile_steps(code, [mended(*step) for step in steps], flags)
