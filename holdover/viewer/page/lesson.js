// One lesson, with its files, its evidence and the ways to correct it.

import { forgetButton, muteButton, supersedeButton } from "./actions.js";
import { actionButton } from "./dialog.js";
import { el } from "./dom.js";
import { edit } from "./edit.js";
import { evidenceFold } from "./evidence.js";
import { about, fileList, withCode } from "./parts.js";
import { href } from "./route.js";
import { counted } from "./words.js";

export function lessonEntry(lesson, matcher) {
  return el(
    "article",
    { class: "entry lesson", tabindex: -1, "data-status": lesson.status },
    el("p", {}, el("a", { href: href("memory", { id: lesson.id }) }, withCode(lesson.text, matcher))),
    fileList(lesson.files),
    about({ ...lesson, tags: lesson.tags.filter((tag) => tag !== "lesson") }),
    evidenceFold(`Evidence: ${counted(lesson.sources.length, "message")}`, lesson.sources, lesson),
    el(
      "div",
      { class: "actions" },
      actionButton("Edit", () => edit(lesson.id)),
      lesson.status !== "superseded" && supersedeButton(lesson),
      muteButton([lesson.id], lesson.is_muted),
      forgetButton("Forget", { ids: [lesson.id] }),
    ),
  );
}
