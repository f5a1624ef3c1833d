"""What makes the worker's process quick to start and small. No other process of ours is changed in these ways."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import abc, import_module, metadata
from importlib.machinery import ModuleSpec
from types import ModuleType

_UNUSED = (
    *("lance_namespace_urllib3_client", "lancedb.namespace", "lancedb.remote.db"),  # Clients for remote catalogues.
    *("lancedb.functions", "pyarrow.dataset"),  # Computed columns, and folders of files as input.
    "overrides",  # A check of its own classes.
)
"""They take four fifths of LanceDB's import."""
_LANCEDB_TRIED = "0.42."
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
    """Building an index frees hundreds of megabytes, which glibc would keep."""
    _call_glibc("malloc_trim", 0)


def import_lancedb() -> None:
    """With stand-ins for the parts that we never use, if it is a release that is known to work without them."""
    os.environ.setdefault("LANCEDB_LOG", "error")
    with suppress(Exception):  # Search imports it again, and reports what is wrong.
        if metadata.version("lancedb").startswith(_LANCEDB_TRIED):
            with _standing_in():
                import_module("lancedb")


@contextmanager
def _standing_in() -> Iterator[None]:
    sys.meta_path.insert(0, finder := _StandIns())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        sys.modules.pop("overrides", None)  # Another library may want the real one.


class _StandIns(abc.MetaPathFinder, abc.Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        is_unused = name in _UNUSED or name.partition(".")[0] in _UNUSED
        return ModuleSpec(name, self, is_package=True) if is_unused else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _stand_in_for


def _stand_in_for(name: str) -> object:
    """An empty class, or a decorator that changes nothing."""
    if name.startswith("_"):
        raise AttributeError(name)
    return type(name, (), {}) if name[0].isupper() else lambda function: function


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError):  # musl has neither.
            getattr(ctypes.CDLL(None), function)(*arguments)
