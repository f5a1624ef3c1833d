// The small pieces that several views share.

import { el } from "./dom.js";
import { currentRoute, href, pageNumber } from "./route.js";
import { ago, capitalised, number, shortProject } from "./words.js";

const FILLER = /^(a|an|and|are|did|do|for|how|in|is|it|of|on|or|the|to|was|we|what|why|with)$/;
const ROLES = { user: "You", assistant: "Agent" };

export const hostBadge = (host) => el("span", { class: "host", "data-host": host }, host ?? "by hand");
export const projectName = (project) => el("span", { title: project }, shortProject(project));
export const when = (time) => el("time", { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
export const chip = (text, tone = "") => el("span", { class: `chip ${tone}` }, text);
export const meta = (...parts) => el("div", { class: "meta" }, parts);
export const speakerOf = (message) => message.speaker ?? ROLES[message.role] ?? capitalised(message.role);
export const empty = (title, advice) => el("div", { class: "empty" }, el("h2", {}, title), el("p", {}, advice));

export function about(item) {
  return meta(
    item.kind === "message" ? chip(speakerOf(item)) : chip(capitalised(item.kind), "accent"),
    item.pinned && chip("Pinned", "warm"),
    item.status !== "current" && chip(capitalised(item.status), "outline"),
    hostBadge(item.host),
    projectName(item.project),
    when(item.time),
    item.tags?.map((tag) => el("span", {}, `#${tag}`)),
    Object.entries(item.properties ?? {}).map(([name, value]) => el("span", {}, `${name}: ${value}`)),
  );
}

/** Search matches by stem, so a word is marked in its other forms too. */
export function matcherFor(query = "") {
  const words = (query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !FILLER.test(word));
  const stems = words.map((word) => word.replace(/(?<=.{4})(ing|ed|ies|es|s|e|y)$/, ""));
  const patterns = stems.map((stem) => (/^[a-z\d]/.test(stem) ? `(?<![a-z\\d])${stem}[a-z]*` : stem));
  return patterns.length ? new RegExp(`(${patterns.join("|")})`, "iu") : null;
}

export function highlighted(text, query) {
  const matcher = matcherFor(query);
  return matcher ? text.split(matcher).map((part, index) => (index % 2 ? el("mark", {}, part) : part)) : text;
}

export function pager(result, limit, page = pageNumber(currentRoute().params)) {
  const { view, params } = currentRoute();
  const link = (text, to) => el("a", { class: "button", href: href(view, { ...params, page: to }) }, text);
  if (page === 1 && !result.has_more) return null;
  return el(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    el("span", {}, `Page ${number(page)} of ${number(Math.ceil(result.total_count / limit))}`),
    page > 1 && link("Previous", page - 1),
    result.has_more && link("Next", page + 1),
  );
}

let noticeTimer;

export function notify(text) {
  const notice = document.querySelector("#notice");
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 5000);
}
