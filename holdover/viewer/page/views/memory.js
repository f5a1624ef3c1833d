// One note or message in full, with its links and what can be done to it.

import { actionsFor } from "../actions.js";
import { ask } from "../api.js";
import { el } from "../dom.js";
import { about, highlighted } from "../parts.js";
import { href } from "../route.js";
import { nameOf } from "../words.js";

const MOST_LINKS_NAMED = 20;
const FROM_THE_OTHER_END = new Map([
  ["mentions", "mentioned by"],
  ["source", "source of"],
  ["supersedes", "superseded by"],
  ["superseded_by", "supersedes"],
]);

export async function memory(params) {
  const item = await ask("read", { id: params.id ?? "", span: "message" });
  const links = await Promise.all(linksOf(item).map((link, index) => linkRow(link, index < MOST_LINKS_NAMED)));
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

/** As this memory sees them. A link that both ends record is listed once. */
function linksOf(item) {
  const links = item.links.map(({ source, relation, target }) => {
    const words = relation.replaceAll("_", " ");
    if (source === item.id) return { id: target, relation: words };
    return { id: source, relation: FROM_THE_OTHER_END.get(relation) ?? `← ${words}` };
  });
  return [...new Map(links.map((link) => [link.id + link.relation, link])).values()];
}

async function linkRow({ id, relation }, named) {
  const other = named ? await ask("read", { id, span: "message" }) : { summary: id };
  return el(
    "a",
    { class: "row", href: href("memory", { id }), "data-status": other.status },
    el("span", { class: "relation" }, relation),
    nameOf(other),
  );
}
