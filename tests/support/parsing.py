"""An adapter's events for one payload, summed up as the server's wire format does."""

from types import SimpleNamespace

from holdover.remote.protocol import MOMENTS, to_wire
from plugin_core.events import Fork, Prompt, Said
from plugin_core.lifecycle.observing import Hook, first
from plugin_core.projects import Project
from plugin_core.settings import Settings

Moment = SimpleNamespace(**MOMENTS)


def parsed(adapter, payload, settings=None):
    """None if there are no events. `unflushed` gives the entries that the payload adds to a cursor's, if it may."""
    if not (events := adapter.parse(payload, settings or Settings())):
        return None
    sent, adding = to_wire(Hook(events, Project("shop"), True, True)), first(Said, events) or first(Fork, events)
    return SimpleNamespace(
        moment=MOMENTS[sent.moment],
        replay=sent.replay,
        session=sent.session,
        cwd=events[0].session.cwd,
        transcript=events[0].session.transcript,
        prompt=getattr(first(Prompt, events), "text", ""),
        entries=[event for event in events if isinstance(event, Said)],
        unflushed=adding and (lambda cursor: adapter.entries_for(adding, cursor)),
    )
