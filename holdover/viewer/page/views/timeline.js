// Sessions from every host, by day. One that ran over several days has a card under each.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { isFiltered, selectionOf } from "../filters.js";
import { branchName, chip, empty, hostBadge, meta, pagerFor, projectName } from "../parts.js";
import { href, pageOf } from "../route.js";
import { clock, counted, day } from "../words.js";

const PER_PAGE = 30;

export async function timeline(params) {
  const zone = { time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone, minutes_east: -new Date().getTimezoneOffset() };
  const result = await ask("timeline", { ...zone, ...selectionOf(params), ...pageOf(params, PER_PAGE) });
  if (!result.cards.length) {
    return empty("No sessions", isFiltered(params) ? "Try fewer filters." : "Run holdover sweep to read past ones.");
  }
  const days = Map.groupBy(result.cards, (card) => day(card.ended));
  return [
    [...days].map(([name, cards]) => [el("h2", { class: "label" }, name), el("div", { class: "card" }, cards.map(row))]),
    pagerFor(result, PER_PAGE),
  ];
}

function row(card) {
  const line = (name, text) => text && el("p", { class: "told" }, el("span", {}, name), text);
  const [from, to] = [clock(card.started), clock(card.ended)];
  return el(
    "a",
    { class: "row stop", href: href("session", { id: card.id }), "data-host": card.host },
    el("time", { datetime: card.started }, el("span", {}, from), from !== to && el("span", {}, `– ${to}`)),
    el(
      "div",
      {},
      el("h3", {}, card.title || "All of this session was undone"),
      meta(
        card.days > 1 && chip(`Day ${card.day} of ${card.days}`, "accent"),
        card.author && chip(`By ${card.author}`),
        hostBadge(card.host),
        projectName(card.project),
        branchName(card.branch),
        card.prompts > 0 && el("span", {}, counted(card.prompts, "prompt")),
      ),
      line("This day", card.subject),
      line("Outcome", card.outcome),
      line("Still open", card.open_steps.join("; ")),
    ),
  );
}
