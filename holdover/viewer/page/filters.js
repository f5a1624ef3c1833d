// The filter bar. It outlives the views, so typing and focus are never interrupted by an answer.

import { el } from "./dom.js";
import { origins, shortProject } from "./origins.js";
import { currentRoute, go, href } from "./route.js";
import { KINDS, capitalised } from "./words.js";

const TYPING_PAUSE = 250;
const NARROWING = ["project", "host", "kind", "since", "until"];
const form = document.querySelector("#filters");
const toggle = form.querySelector("button");
let typingTimer;

export function selectionOf({ project, host, kind, since, until }) {
  const days = { since: midnight(since, 0), until: midnight(until, 1) };
  return { project, all_projects: !project, hosts: host && [host], kinds: kind && [kind], ...days };
}

/** A day is the reader's own, wherever the server is. What is no date is left for the server to refuse. */
function midnight(date, daysLater) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + daysLater);
  return isNaN(start) ? date : start.toISOString();
}

export const isFiltered = (params) => NARROWING.some((name) => params[name]);

export function showFilters(names, params, placeholder = "") {
  clearTimeout(typingTimer);
  form.hidden = !names.length;
  form.elements.q.placeholder = placeholder;
  const inUse = NARROWING.filter((name) => params[name]).length;
  toggle.textContent = inUse ? `Filters (${inUse})` : "Filters";
  form.classList.toggle("few", names.length <= 2);
  for (const field of form.querySelectorAll("[name]")) {
    const value = params[field.name] ?? "";
    field.disabled = field.parentElement.hidden = !names.includes(field.name);
    if (field.options && ![...field.options].some((option) => option.value === value)) field.append(option(value, value));
    if (field.value !== value) field.value = value;
  }
}

export function startFilters() {
  form.elements.kind.append(...[...KINDS, "card"].map((kind) => option(kind, capitalised(kind))));
  toggle.addEventListener("click", () => (toggle.ariaExpanded = String(toggle.ariaExpanded !== "true")));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    clearTimeout(typingTimer);
    if (event.target.options) return apply(false);
    // A query that is being typed takes one step in the history, not one for each letter.
    typingTimer = setTimeout(apply, TYPING_PAUSE, Boolean(currentRoute().params[event.target.name]));
  });
}

export function offerOrigins() {
  offer(form.elements.project, origins.projects, shortProject);
  offer(form.elements.host, origins.hosts, String);
}

/** The list is left alone unless it differs, since it may be open. */
function offer(select, values, labelOf) {
  const [all, ...present] = select.options;
  const chosen = select.value;
  const wanted = [...new Set([...values, chosen])].filter(Boolean).map((value) => option(value, labelOf(value)));
  if (String(wanted.map((each) => each.outerHTML)) === String(present.map((each) => each.outerHTML))) return;
  select.replaceChildren(all, ...wanted);
  select.value = chosen;
}

const option = (value, label) => el("option", { value }, label);

function apply(replace) {
  go(href(currentRoute().view, Object.fromEntries(new FormData(form))), { replace });
}
