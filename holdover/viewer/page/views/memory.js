// One note or message in full, with its links and what can be done to it.

import { actionsFor } from "../actions.js";
import { ask } from "../api.js";
import { el } from "../dom.js";
import { about, highlighted } from "../parts.js";
import { href } from "../route.js";
import { nameOf } from "../words.js";

const MOST_LINKS_NAMED = 20;

export async function memory(params) {
  const item = await ask("read", { id: params.id ?? "", span: "message" });
  const links = await Promise.all(item.links.map((edge, index) => linkRow(item, edge, index < MOST_LINKS_NAMED)));
  return [
    el(
      "article",
      { class: "card sheet" },
      item.superseded_by &&
        el("p", { class: "banner" }, "This no longer holds. ", el("a", { href: href("memory", { id: item.superseded_by }) }, "See what replaced it")),
      item.title && el("h2", {}, item.title),
      about(item),
      el("p", { class: "text" }, highlighted(item.text, params.q)),
      item.kind === "message" && el("a", { href: href("session", { id: item.id }) }, "Read it in its session"),
      actionsFor(item),
    ),
    links.length > 0 && [el("h2", { class: "label" }, "Links"), el("div", { class: "card" }, links)],
    el("p", { class: "count source" }, `${item.id} · ${item.file}`),
  ];
}

async function linkRow(item, edge, named) {
  const isOutgoing = edge.source === item.id;
  const id = isOutgoing ? edge.target : edge.source;
  const other = named ? await ask("read", { id, span: "message" }) : { summary: id };
  const relation = edge.relation.replaceAll("_", " ");
  return el(
    "a",
    { class: "row", href: href("memory", { id }), "data-status": other.status },
    el("span", { class: "relation" }, isOutgoing ? `${relation} →` : `← ${relation}`),
    nameOf(other),
  );
}
