import pytest

from plugin_core.calls.call import Call
from plugin_core.operations.registry import OPERATIONS
from plugin_core.runtime import Runtime


@pytest.fixture
def ask(core):
    """An operation in this process, with search switched off. With `host`, an agent is asking."""

    def run(operation, host="", folder=core.project, **arguments):
        runtime = Runtime(core.store, core.settings)
        runtime.searchable.set()
        return OPERATIONS[operation].run(Call(runtime, core.settings, str(folder), host), **arguments)

    return run
