// Shows the view that the address names, and handles the keys that work everywhere.

import { takeToken } from "./api.js";
import { el } from "./dom.js";
import { offerProjectsAndHosts, showFilters, startFilters } from "./filters.js";
import { empty } from "./parts.js";
import { currentRoute, go, refresh } from "./route.js";
import { graph } from "./views/graph.js";
import { log } from "./views/log.js";
import { memory } from "./views/memory.js";
import { search } from "./views/search.js";
import { session } from "./views/session.js";
import { stats } from "./views/stats.js";
import { timeline } from "./views/timeline.js";

const WHERE_AND_WHEN = ["project", "host", "since", "until"];
const VIEWS = new Map([
  ["search", { title: "Search", render: search, filters: ["q", "kind", ...WHERE_AND_WHEN] }],
  ["timeline", { title: "Timeline", render: timeline, filters: WHERE_AND_WHEN }],
  ["graph", { title: "Note graph", render: graph, filters: ["group", ...WHERE_AND_WHEN] }],
  ["log", { title: "Injections", render: log }],
  ["stats", { title: "Stats", render: stats }],
  ["session", { title: "Session", render: session }],
  ["memory", { title: "Memory", render: memory }],
]);
const UNKNOWN = { title: "Not found", render: () => empty("There is no such page", "Choose a view from the menu.") };

const content = document.querySelector("#content");
const heading = document.querySelector("h1");
let latestVisit = 0;
let choicesOffered;

async function show() {
  const visit = ++latestVisit;
  content.ariaBusy = "true";
  document.querySelector("dialog")?.close();
  await takeToken();
  const { view, params } = currentRoute();
  const { title, render, filters = [] } = VIEWS.get(view) ?? UNKNOWN;
  if (content.dataset.view !== view) content.replaceChildren();
  content.dataset.view = view;
  heading.textContent = title;
  document.title = `${title} · holdover`;
  for (const link of document.querySelectorAll("#side a")) link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  showFilters(filters, params);

  const rendered = await Promise.resolve(render(params)).catch(failure);
  if (visit !== latestVisit) return; // A slow answer must not replace a newer one.
  const buttons = () => [...content.querySelectorAll("button")];
  const pressed = buttons().indexOf(document.activeElement);
  content.replaceChildren(el("div", {}, rendered));
  content.ariaBusy = "false";
  placeFocus(buttons()[pressed]);
  // The view has shown any failure already; the choices are asked for again on the next visit.
  choicesOffered ??= offerProjectsAndHosts().catch(() => (choicesOffered = null));
}

function failure(error) {
  const message = empty("This could not be shown", error.message);
  message.role = "alert";
  message.append(el("button", { onclick: refresh }, "Try again"));
  return message;
}

/** Focus stays on a filter or a button that is in use. Otherwise it goes to the start of what is new. */
function placeFocus(pressedButton) {
  if (document.activeElement.matches("#filters :enabled")) return;
  const target = pressedButton ?? content.querySelector(".target");
  (target ?? heading).focus({ preventScroll: true });
  if (target) target.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea, dialog")) return;
  if (event.key === "/") {
    event.preventDefault();
    if (currentRoute().view !== "search") go("#/search");
    setTimeout(() => document.querySelector("[name=q]").focus());
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...content.querySelectorAll("a.row, summary, .turn, .node")];
    rows[rows.indexOf(document.activeElement) + (event.key === "j" ? 1 : -1)]?.focus();
  }
}

startFilters();
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
document.querySelector("#skip").addEventListener("click", () => content.focus());
show();
