// Sessions from every host, by day.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { isFiltered, selectionOf } from "../filters.js";
import { empty, hostBadge, meta, pager, projectName } from "../parts.js";
import { href, pageOf } from "../route.js";
import { clock, counted, day } from "../words.js";

const PER_PAGE = 30;

export async function timeline(params) {
  const result = await ask("sessions", { ...selectionOf(params), ...pageOf(params, PER_PAGE) });
  if (!result.sessions.length) {
    return empty("No sessions", isFiltered(params) ? "Try fewer filters." : "Run holdover sweep to read past ones.");
  }
  const days = Map.groupBy(result.sessions, (session) => day(session.time));
  return [
    el("p", { class: "count" }, `${counted(result.total_count, "session")}, latest first`),
    [...days].map(([name, sessions]) => [el("h2", { class: "label" }, name), el("div", { class: "card" }, sessions.map(row))]),
    pager(result, PER_PAGE),
  ];
}

function row(session) {
  const size = el("span", {}, counted(session.messages, "message"));
  return el(
    "a",
    { class: "row stop", href: href("session", { id: session.id }), "data-host": session.host },
    el("time", { datetime: session.time }, clock(session.time)),
    el("div", {}, el("p", {}, session.summary), meta(hostBadge(session.host), projectName(session.project), size)),
  );
}
