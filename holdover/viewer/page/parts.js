// The small pieces that several views share.

import { el } from "./dom.js";
import { highlighted } from "./matches.js";
import { shortProject } from "./origins.js";
import { currentRoute, href, pageNumber } from "./route.js";
import { capitalised, isRejected, kindOf, moment, number } from "./words.js";

const ROLES = { user: "You", assistant: "Agent", report: "Subagent's report", summary: "Summary at compaction" };

export const hostBadge = (host) => el("span", { class: "host", "data-host": host }, host ?? "by hand");
export const projectName = (project) => el("span", { class: "project", title: project }, shortProject(project));
export const branchName = (branch) => branch && el("span", { class: "branch", title: `Branch ${branch}` }, branch);
export const when = (time) => el("time", { datetime: time }, moment(time));
export const chip = (text, tone = "") => el("span", { class: `chip ${tone}` }, text);
export const meta = (...parts) => el("div", { class: "meta" }, parts);
export const speakerOf = (message) =>
  message.speaker ?? (message.role === "user" ? message.author : null) ?? ROLES[message.role] ?? capitalised(message.role);
export const statusChip = ({ status }) => status !== "current" && chip(capitalised(status), "outline");
export const mutedChip = () => chip("Not useful", "outline");
export const banner = (...parts) => el("div", { class: "banner" }, parts);
export const empty = (title, ...advice) => el("div", { class: "empty" }, el("h2", {}, title), el("p", {}, advice));

export const fileList = (files) => files.length > 0 && el("p", { class: "files" }, files.map((file) => el("code", {}, file)));

/** For a sentence or two, in which nothing but `code` is taken for markup. */
export const withCode = (text, matcher) =>
  text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? el("code", {}, highlighted(part, matcher)) : highlighted(part, matcher)));

export function about(item, ...more) {
  return meta(
    item.kind === "message" ? chip(speakerOf(item)) : chip(kindOf(item), "accent"),
    item.author && item.role !== "user" && chip(`By ${item.author}`),
    item.pinned && chip("Pinned", "warm"),
    !item.is_candidate && statusChip(item),
    item.is_muted && mutedChip(),
    hostBadge(item.host),
    projectName(item.project),
    branchName(item.branch),
    when(item.time),
    item.tags?.map((tag) => el("span", {}, `#${tag}`)),
    !isRejected(item) && Object.entries(item.properties ?? {}).map(([name, value]) => el("span", {}, `${name}: ${value}`)),
    more,
  );
}

/** For an operation's page of `limit` results. Some cannot say how many there are in all. */
export function pagerFor({ total_count: total, has_more: hasMore }, limit) {
  return pager(pageNumber(currentRoute().params), hasMore, total && Math.ceil(total / limit));
}

export function pager(page, hasMore, pages) {
  const { view, params } = currentRoute();
  const link = (text, to) => el("a", { class: "button", href: href(view, { ...params, page: to }) }, text);
  if (page === 1 && !hasMore) return null;
  return el(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    el("span", {}, `Page ${number(page)}${pages ? ` of ${number(pages)}` : ""}`),
    page > 1 && link("Previous", page - 1),
    hasMore && link("Next", page + 1),
  );
}

let noticeTimer;

export function notify(text) {
  const notice = document.querySelector("#notice");
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 6000);
}
