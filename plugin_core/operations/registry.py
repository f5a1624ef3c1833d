"""Every operation, declared once. Its arguments and its result are its function's; what it may do is said here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from plugin_core.calls.arguments import checked
from plugin_core.calls.call import Call, Data
from plugin_core.forgetting import forget, mute
from plugin_core.operations import (
    ask,
    attachments,
    blame,
    browse,
    cards,
    conversation,
    effects,
    links,
    notes,
    read,
    review,
    reviewing,
    search,
    status,
    tend,
    threads,
    timeline,
)
from plugin_core.rules import deciding


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Mapping[str, object]]
    effect: Literal["reads", "writes", "destroys"] = "reads"
    """Hosts are told to let an agent call a tool without asking, unless one of its operations destroys."""
    is_served: bool = True
    """A server offers it. So it shows nothing that `Call.sees` rules out, and does not spend the owner's API key."""
    runs_here: bool = False
    """With a server set, it still runs on the person's machine."""
    viewer_arguments: str | None = None
    """Those that the viewer's page may send, with spaces between them. None if the page may not call it."""

    def run(self, call: Call, /, **arguments: object) -> Data:
        """For arguments that come from outside."""
        return dict(self.function(call, **checked(self.function, arguments)))


_FILTERS, _PAGE = "project all_projects hosts kinds tags since until", "limit offset"
_NOTE = "text kind title summary tags pin"
_ALL = (
    Operation(search.recall, viewer_arguments=f"query {_FILTERS} {_PAGE}"),
    Operation(read.read, viewer_arguments=f"id span {_PAGE}"),
    Operation(browse.browse, viewer_arguments=f"{_FILTERS} {_PAGE}"),
    Operation(browse.sessions),
    Operation(browse.unfinished),
    Operation(browse.origins, viewer_arguments=""),
    Operation(timeline.timeline, viewer_arguments=f"time_zone minutes_east {_FILTERS} {_PAGE}"),
    Operation(conversation.conversation, viewer_arguments="id page one_exchange"),
    Operation(cards.session_card, viewer_arguments="id"),
    Operation(cards.correct_card, "destroys", viewer_arguments="id goal outcome open version"),
    Operation(effects.effects, viewer_arguments="action ids whole_session whole_exchange text kind pin"),
    Operation(blame.blame),
    Operation(links.explore),
    Operation(links.graph, viewer_arguments=_FILTERS),
    Operation(notes.remember, "writes", viewer_arguments=f"supersedes whole_exchange {_NOTE}"),
    Operation(notes.revise, "destroys", viewer_arguments=f"id version superseded_by check files in_folder {_NOTE}"),
    Operation(notes.attach, "writes"),
    Operation(attachments.read_attachment),
    Operation(attachments.detach, "destroys"),
    Operation(notes.keep_document, "destroys"),
    Operation(forget.forget, "destroys", viewer_arguments="ids whole_session whole_exchange"),
    Operation(mute.mute, "writes", viewer_arguments="ids undo"),
    Operation(mute.list_muted, viewer_arguments=_PAGE),
    Operation(deciding.rules, viewer_arguments="project all_projects"),
    Operation(deciding.accept_rules, "writes", viewer_arguments="ids versions"),
    Operation(deciding.reject_rules, "destroys", viewer_arguments="ids versions"),
    Operation(review.review_queue, "writes"),
    Operation(review.review_request),
    Operation(review.save_review, "writes"),
    Operation(reviewing.learn, runs_here=True),
    Operation(threads.name_thread, "writes"),
    Operation(threads.list_threads),
    Operation(threads.continue_thread, "writes"),
    Operation(threads.leave_thread, "writes"),
    Operation(tend.tend),
    Operation(ask.find, is_served=False),
    Operation(ask.ask, is_served=False),
    Operation(reviewing.distil, "writes", is_served=False, runs_here=True),
    Operation(reviewing.review_status, is_served=False, runs_here=True),
    Operation(status.why, viewer_arguments=f"number project all_projects only_injected {_PAGE}"),
    Operation(status.stats, viewer_arguments=""),
    Operation(status.where, is_served=False, runs_here=True),
    Operation(status.settle, is_served=False),
    Operation(status.probe, "writes", is_served=False),
)
OPERATIONS = {operation.function.__name__: operation for operation in _ALL}
SERVED = [name for name, operation in OPERATIONS.items() if operation.is_served]
VIEWER_ARGUMENTS = {
    name: set(allowed.split()) for name, each in OPERATIONS.items() if (allowed := each.viewer_arguments) is not None
}
