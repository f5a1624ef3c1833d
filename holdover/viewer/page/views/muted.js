// What was marked as not useful, to be let back in.

import { muteButton } from "../actions.js";
import { ask } from "../api.js";
import { el } from "../dom.js";
import { about, empty, pagerFor } from "../parts.js";
import { href, pageOf } from "../route.js";
import { nameOf } from "../words.js";

const PER_PAGE = 20;

export async function muted(params) {
  const result = await ask("list_muted", pageOf(params, PER_PAGE));
  if (!result.items.length) return empty("Nothing is marked", "Press “Not useful” on an injection that did not help.");
  return [
    el("p", { class: "count" }, "These are never injected. A search still finds them."),
    el("div", { class: "card reasons" }, result.items.map(row)),
    pagerFor(result, PER_PAGE),
  ];
}

function row(item) {
  const link = el("a", { href: href("memory", { id: item.id }) }, nameOf(item));
  return el("div", { class: "candidate" }, el("div", {}, link, about(item)), el("div", { class: "actions" }, muteButton([item.id], true)));
}
