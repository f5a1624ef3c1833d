"""Asking a language model as the worker would."""

from hosts.readers import HostReaders
from plugin_core.home import Home
from plugin_core.network.llm import complete
from plugin_core.network.llm_services import service_model
from plugin_core.settings import Settings
from plugin_core.store.state import State


def ask_service(folder, text="Why?", **chosen):
    settings = Settings(**chosen)
    return complete(service_model(settings), settings, State(folder / "state.db"), "Answer.", text)


class Reading:
    """A new worker's readers, in this process. It holds no key until it is shown one."""

    def __init__(self, product, **chosen):
        self.state = State(Home(product.root).state)
        self.readers = HostReaders(self.state)
        self.settings = Settings(**chosen)

    def model(self, host, session):
        return self.readers.for_session(self.settings, host, session)

    def ask(self, model, text="Why?"):
        assert not isinstance(model, str), model
        return complete(model, self.settings, self.state, "Answer.", text)

    def read(self, host, session, text="Why?"):
        return self.ask(self.model(host, session), text)
