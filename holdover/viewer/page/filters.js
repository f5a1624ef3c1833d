// The filter bar. It outlives the views, so typing and focus are never interrupted by an answer.

import { ask } from "./api.js";
import { el } from "./dom.js";
import { currentRoute, go, href } from "./route.js";
import { KINDS, capitalised, shortProject } from "./words.js";

const TYPING_PAUSE = 250;
const form = document.querySelector("#filters");
let typingTimer;

export function selectionOf({ project, host, kind, since, until }) {
  return { project, all_projects: !project, hosts: host && [host], kinds: kind && [kind], since, until };
}

export const isFiltered = (params) => ["project", "host", "kind", "since", "until"].some((name) => params[name]);

export function showFilters(names, params) {
  clearTimeout(typingTimer);
  form.hidden = !names.length;
  for (const field of form.elements) {
    const value = params[field.name] ?? "";
    field.disabled = field.parentElement.hidden = !names.includes(field.name);
    if (field.options) offer(field, value, value);
    if (field.value !== value) field.value = value;
  }
}

export function startFilters() {
  KINDS.forEach((kind) => offer(form.elements.kind, kind, capitalised(kind)));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    clearTimeout(typingTimer);
    if (event.target.options) return apply(false);
    // A query that is being typed takes one step in the history, not one for each letter.
    typingTimer = setTimeout(apply, TYPING_PAUSE, Boolean(currentRoute().params[event.target.name]));
  });
}

export async function offerProjectsAndHosts() {
  const stats = await ask("stats");
  const projects = Object.keys(stats.projects).filter((name) => name !== "global");
  const hosts = Object.keys(stats.hosts).filter((name) => name !== "by hand");
  const isAmbiguous = (name) => projects.some((other) => other !== name && shortProject(other) === shortProject(name));
  for (const name of projects.sort()) offer(form.elements.project, name, isAmbiguous(name) ? name : shortProject(name));
  for (const name of hosts.sort()) offer(form.elements.host, name, name);
}

function offer(select, value, label) {
  if (![...select.options].some((option) => option.value === value)) select.append(el("option", { value }, label));
}

function apply(replace) {
  go(href(currentRoute().view, Object.fromEntries(new FormData(form))), { replace });
}
