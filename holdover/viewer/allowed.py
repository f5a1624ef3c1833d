"""All that the page may ask for. It cannot read files, call a language model, or forget by filter."""

_PAGE = {"limit", "offset"}
_FILTERS = {"project", "all_projects", "hosts", "kinds", "tags", "since", "until"}
_NOTE = {"text", "kind", "title", "tags", "pin"}

ARGUMENTS: dict[str, set[str]] = {
    "recall": {"query", *_FILTERS, *_PAGE},
    "browse": _FILTERS | _PAGE,
    "sessions": _FILTERS | _PAGE,
    "graph": _FILTERS,
    "read": {"id", "span", *_PAGE},
    "why": {"number", "all_projects", *_PAGE},
    "stats": set(),
    "remember": {"supersedes", *_NOTE},
    "revise": {"id", *_NOTE},
    "forget": {"ids", "dry_run", "whole_session"},
}
