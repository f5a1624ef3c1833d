"""The words by which people's own notes mark templates, tasks and finished work. Names of fields are in snake case."""

from plugin_core.language.wording import phrase

HOUSEKEEPING = phrase(
    r"\A(?:css_?class(?:es)?|publish|banner\w*|icon|cover|sticker|u?uid|(?:date_|last_)?(?:modified|updated)(?:_at)?"
    r"|date_?created|created_at|obsidian\w+|(?:excalidraw|kanban|dg)_\w+)\Z",
    examples=["cssclasses", "date_modified", "kanban_plugin"],
    near_misses=["owner", "publisher", "modified_by"],
)
"""Fields that an editor or its plugins keep for themselves."""
FILING = phrase(
    r"\A(?:type|kind|categor(?:y|ies)|class|status|state|project|date|up|parent|related|topics?|links)\Z",
    examples=["categories", "status"],
    near_misses=["port", "due_date"],
)
"""Fields that say where a note belongs, and nothing about its subject."""
TEMPLATES = phrase(
    r"\A[\W\d_]*(?:z+[\W_]+)?(?:templates?|templater|vorlagen?|plantillas?|modèles|шаблоны|テンプレート|模板)[\W_]*\Z",
    examples=["Templates", "_templates", "99 - Templates", "z_Vorlagen"],
    near_misses=["Email templates", "Template engines"],
)
TASK = phrase(
    r"\A[\W\d_]*(?:tasks?|to[ _-]?dos?|action(?:[ _-]items?)?|reminders?|chores?|tickets?)\W*\Z",
    examples=["task", "[[Tasks]]", "To-do", "10 Tasks"],
    near_misses=["Task queues", "transaction"],
)
FINISHED = phrase(
    r"\A[\W\d_]*(?:done|completed?|finished|closed|resolved|fixed|shipped|cancell?ed|dropped|abandoned|archived"
    r"|won['’]?t[ _-]?(?:do|fix)|x|✅|✔|erledigt|terminée?|hecho|完了|已?完成)[\W\d_]*\Z",
    examples=["Done", "✅ done", "[[Completed]]", "4-cancelled", "x", "✅"],
    near_misses=["not done", "undone", "in-progress", "next"],
)
WITHDRAWN = phrase(
    r"\A[\W\d_]*(?:rejected|superseded|deprecated|obsolete|withdrawn|reverted|cancell?ed|abandoned)\b",
    examples=["Rejected", "superseded by [[ADR 12]]"],
    near_misses=["accepted", "not rejected"],
)
COMPLETION = phrase(
    r"\A(?:(?:is_?)?(?:done|completed?|finished|checked)|(?:completed|completion|done)_?(?:at|on|date))\Z",
    examples=["done", "completeddate", "completed_at"],
    near_misses=["done_by", "completeness"],
)
"""Fields that finish a task by being true, or by holding a date."""
YES = phrase(r"\A(?:true|yes|y|on|1)\Z", examples=["True", "yes"], near_misses=["false", "10"])
