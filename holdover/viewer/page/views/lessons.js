// What reviews have learned from sessions.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { isFiltered, selectionOf } from "../filters.js";
import { lessonEntry } from "../lesson.js";
import { matcherFor } from "../matches.js";
import { empty, pagerFor } from "../parts.js";
import { href, pageOf } from "../route.js";
import { counted } from "../words.js";

const PER_PAGE = 20;

export async function lessons(params) {
  const query = params.q?.trim();
  const args = { ...selectionOf(params), tags: ["lesson"], ...pageOf(params, PER_PAGE) };
  const result = await (query ? ask("recall", { query, ...args }) : ask("browse", args));
  // A hit has only a part of its text, and no list says what is muted.
  const found = await Promise.all((result.hits ?? result.items).map(({ id }) => ask("read", { id, span: "message" })));
  const others = el("a", { href: href("search", { ...params, page: "", kind: "note" }) }, "All notes, with those that you and your agents saved");
  if (!found.length) {
    return query || isFiltered(params) || params.page
      ? empty("No lesson matches", "Try other words, or fewer filters. ", others)
      : empty("No lessons yet", "The review draws them from finished sessions. Run your agent's learn command. ", others);
  }
  return [
    el("p", { class: "count ends" }, el("span", {}, query ? "Best matches first" : `${counted(result.total_count, "lesson")}, newest first`), others),
    el("div", { class: "card" }, found.map((lesson) => lessonEntry(lesson, matcherFor(query)))),
    pagerFor(result, PER_PAGE),
  ];
}
