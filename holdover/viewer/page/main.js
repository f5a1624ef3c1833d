// Shows the view that the address names, and handles the keys that work everywhere.

import { takeToken } from "./api.js";
import { dismissDialog } from "./dialog.js";
import { el } from "./dom.js";
import { offerOrigins, showFilters, startFilters } from "./filters.js";
import { matchIn } from "./matches.js";
import { refreshOrigins } from "./origins.js";
import { empty } from "./parts.js";
import { currentPlace, restorePlace, savePlace } from "./place.js";
import { currentRoute, go, refresh } from "./route.js";
import { graph } from "./views/graph.js";
import { lessons } from "./views/lessons.js";
import { log } from "./views/log.js";
import { memory } from "./views/memory.js";
import { muted } from "./views/muted.js";
import { rules } from "./views/rules.js";
import { search } from "./views/search.js";
import { session } from "./views/session.js";
import { stats } from "./views/stats.js";
import { timeline } from "./views/timeline.js";

const WHERE_AND_WHEN = ["project", "host", "since", "until"];
const VIEWS = new Map([
  ["search", { title: "Search", render: search, filters: ["q", "kind", ...WHERE_AND_WHEN], hint: "Search notes and conversations" }],
  ["timeline", { title: "Timeline", render: timeline, filters: WHERE_AND_WHEN }],
  ["rules", { title: "Rules", render: rules, filters: ["project"] }],
  ["lessons", { title: "Lessons", render: lessons, filters: ["q", ...WHERE_AND_WHEN], hint: "Search lessons" }],
  ["graph", { title: "Note graph", render: graph, filters: ["q", "group", ...WHERE_AND_WHEN], hint: "Find in the graph" }],
  ["log", { title: "Injections", render: log, filters: ["project", "show"] }],
  ["muted", { title: "Marked as not useful", render: muted, under: "log" }],
  ["stats", { title: "Stats", render: stats }],
  ["session", { title: "Session", render: session, under: "timeline" }],
  ["memory", { title: "Memory", render: memory }],
]);
const UNKNOWN = { title: "Not found", render: () => empty("There is no such page", "Choose a view from the menu.") };

const content = document.querySelector("#content");
const heading = document.querySelector("h1");
let latestVisit = 0;
let shownPlace;

async function show() {
  const visit = ++latestVisit;
  content.ariaBusy = "true";
  if (shownPlace) savePlace(shownPlace, content);
  shownPlace = null;
  await takeToken();
  const { view, params } = currentRoute();
  const { title, render, filters = [], hint, under = view } = VIEWS.get(view) ?? UNKNOWN;
  if (content.dataset.view !== view) content.replaceChildren();
  content.dataset.view = view;
  heading.textContent = title;
  document.title = `${title} · holdover`;
  for (const link of document.querySelectorAll("#side a")) link.ariaCurrent = link.hash === `#/${under}` ? "page" : null;
  showFilters(filters, params, hint);

  const place = currentPlace();
  await refreshOrigins(); // A project's short name depends on which others there are.
  const rendered = await Promise.resolve(render(params, place)).catch(failure);
  if (visit !== latestVisit) return; // A slow answer must not replace a newer one.
  offerOrigins();
  content.replaceChildren(el("div", {}, rendered));
  if (!restorePlace(place, content)) startReading(params);
  shownPlace = place;
  content.ariaBusy = "false";
}

function failure(error) {
  const message = empty("This could not be shown", error.message);
  message.role = "alert";
  message.append(el("button", { onclick: refresh }, "Try again"));
  return message;
}

/** Focus stays on a filter that is in use. Otherwise it goes to what the link named, or to the start. */
function startReading(params) {
  if (document.activeElement.matches("#filters :enabled")) return;
  const target = content.querySelector(".target");
  (target ?? heading).focus({ preventScroll: true });
  scrollTo(0, 0);
  const match = target && params.q && matchIn(target, Number(params.at) || 0);
  if (match) match.classList.add("found");
  const isLong = (match || target)?.offsetHeight > innerHeight / 2;
  (match || target)?.scrollIntoView({ block: isLong ? "start" : "center", inline: "nearest" });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea, dialog")) return;
  if (event.key === "/") {
    event.preventDefault();
    if (currentRoute().view !== "search") go("#/search");
    setTimeout(() => document.querySelector("[name=q]").focus());
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...content.querySelectorAll("a.row, summary, .turn, .entry, .node")].filter((row) => row.checkVisibility());
    rows[rows.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1)]?.focus();
  }
}

startFilters();
// Back and Forward give an event that the browser made. A dialog that refreshes the page closes by itself.
addEventListener("hashchange", (event) => event.isTrusted && dismissDialog());
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
document.querySelector("#skip").addEventListener("click", () => content.focus());
show();
