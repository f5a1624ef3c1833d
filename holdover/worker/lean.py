"""What makes the worker's process quick to start and small. No other process of ours is changed in these ways."""

import ctypes
import gc
import os
import sys
from contextlib import suppress

_GLIBC_ARENA_MAX, _GLIBC_MMAP_THRESHOLD, _GLIBC_TRIM_THRESHOLD = -8, -3, -1
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""More than a prompt holds at once."""


def tune_libraries() -> None:
    """Before any of them is imported."""
    # They would each start a thread per core, and would keep them spinning between requests.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", LANCE_CPU_THREADS="2")
    os.environ.update(TOKENIZERS_PARALLELISM="false", ARROW_DEFAULT_MEMORY_POOL="system", NUMPY_MADVISE_HUGEPAGE="0")
    sys.setswitchinterval(0.001)  # A prompt takes the interpreter's lock many times, and should not queue long for it.
    _call_glibc("mallopt", _GLIBC_ARENA_MAX, 2)  # Or each of many threads keeps all that it has ever needed at once.
    _call_glibc("mallopt", _GLIBC_MMAP_THRESHOLD, 4 * 2**20)  # Larger blocks go back to the system when freed.
    _call_glibc("mallopt", _GLIBC_TRIM_THRESHOLD, 32 * 2**20)  # The model would ask for its pages anew for each text.
    gc.disable()  # Until `settle_in`. Imports make many objects and no garbage.


def settle_in() -> None:
    gc.freeze()  # Or each full collection would walk the libraries' objects, in the middle of some prompt.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()


def give_back_memory() -> None:
    """An import frees a hundred megabytes, which glibc would keep."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError):  # musl has neither.
            getattr(ctypes.CDLL(None), function)(*arguments)
