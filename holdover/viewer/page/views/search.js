// Search, or with no query, the latest memories.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { isFiltered, selectionOf } from "../filters.js";
import { excerpt, highlighted, matcherFor } from "../matches.js";
import { about, chip, empty, pagerFor } from "../parts.js";
import { href, pageOf } from "../route.js";
import { number, plain } from "../words.js";

const PER_PAGE = 20;
const EXCERPT = 300;
const VERBATIM = ["command", "error", "read", "edit"];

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
  const isByMeaningAlone = query && items.every((item) => item.has_words === false);
  if (isByMeaningAlone && !params.nearest && !params.page) {
    const anyway = el("a", { href: href("search", { ...params, nearest: 1 }) }, "see what is nearest in meaning");
    return empty("Nothing has these words", "Try other words, or ", anyway, ".");
  }
  const order = isByMeaningAlone ? "These have none of the words, and are only the nearest in meaning" : "Best matches first";
  return [
    el("p", { class: "count" }, query ? (result.notice ?? order) : `${number(result.total_count)} stored, newest first`),
    el("div", { class: "card" }, items.map((item) => row(item, query))),
    pagerFor(result, PER_PAGE),
  ];
}

function row(item, query) {
  const matcher = matcherFor(query);
  const link = href(item.kind === "message" ? "session" : "memory", { id: item.id, q: query, at: item.match_start });
  const [text, isVerbatim] = [item.match || item.text || item.summary, VERBATIM.includes(item.role)];
  return el(
    "a",
    { class: "row", href: link, "data-status": item.status },
    item.title && el("h2", {}, highlighted(item.title, matcher)),
    el("p", { class: isVerbatim && "verbatim" }, highlighted(excerpt(plain(text, item), matcher, EXCERPT), matcher)),
    about(item, item.has_words === false && el("span", {}, "near in meaning"), item.is_weak && chip("Weak match", "outline")),
  );
}
