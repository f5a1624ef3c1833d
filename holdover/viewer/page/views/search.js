// Search, or with no query, the latest memories.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { isFiltered, selectionOf } from "../filters.js";
import { about, empty, highlighted, matcherFor, pager } from "../parts.js";
import { href, pageOf } from "../route.js";
import { number } from "../words.js";

const PER_PAGE = 20;
const EXCERPT = 300;

export async function search(params) {
  const query = params.q?.trim();
  const args = { ...selectionOf(params), ...pageOf(params, PER_PAGE) };
  const result = await (query ? ask("recall", { query, ...args }) : ask("browse", args));
  const items = result.hits ?? result.items;
  if (!items.length) {
    return query || isFiltered(params) || params.page
      ? empty("Nothing matches", "Try other words, or fewer filters.")
      : empty("Nothing is stored yet", "Run holdover install, and your agents' sessions will appear here.");
  }
  return [
    el("p", { class: "count" }, query ? "Best matches first" : `${number(result.total_count)} stored, newest first`),
    el("div", { class: "card" }, items.map((item) => row(item, query))),
    pager(result, PER_PAGE),
  ];
}

function row(item, query) {
  const link = href(item.kind === "message" ? "session" : "memory", { id: item.id, q: query });
  return el(
    "a",
    { class: "row", href: link, "data-status": item.status },
    item.title && el("h2", {}, highlighted(item.title, query)),
    el("p", {}, highlighted(excerpt(item.match ?? item.text, query), query)),
    about(item),
  );
}

function excerpt(text, query) {
  const matcher = matcherFor(query);
  const firstMatch = matcher ? text.search(matcher) : 0;
  const start = Math.max(Math.min(firstMatch - EXCERPT / 4, text.length - EXCERPT), 0);
  return `${start ? "…" : ""}${text.slice(start, start + EXCERPT)}${start + EXCERPT < text.length ? "…" : ""}`;
}
