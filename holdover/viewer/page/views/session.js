// One session, opened at the message that the link names.

import { actionButton, forget } from "../actions.js";
import { ask } from "../api.js";
import { el } from "../dom.js";
import { chip, highlighted, hostBadge, meta, pager, projectName, speakerOf } from "../parts.js";
import { href, pageNumber } from "../route.js";
import { capitalised, clock, counted, day } from "../words.js";

const PER_PAGE = 50;

export async function session(params) {
  const read = (page) => ask("read", { id: params.id ?? "", span: "session", limit: PER_PAGE, offset: (page - 1) * PER_PAGE });
  let page = pageNumber(params);
  let result = await read(page);
  if (!params.page && result.position >= PER_PAGE) {
    page = Math.floor(result.position / PER_PAGE) + 1;
    result = await read(page);
  }
  const facts = [day(result.time), counted(result.total_count, "message")].map((text) => el("span", {}, text));
  const targetId = result.position || params.q ? result.id : null;
  return [
    el(
      "div",
      { class: "bar" },
      meta(hostBadge(result.host), projectName(result.project), facts),
      result.kind === "message" && actionButton("Forget session", () => forget(result.id, true), "danger"),
    ),
    el("div", { class: "card" }, result.messages.map((message) => turn(message, message.id === targetId, params.q))),
    pager(result, PER_PAGE, page),
  ];
}

function turn(message, isTarget, query) {
  const link = { href: href("memory", { id: message.id }), title: "Open, to supersede or forget" };
  return el(
    "article",
    { class: isTarget ? "turn target" : "turn", tabindex: -1, "data-role": message.role, "data-status": message.status },
    el("strong", {}, speakerOf(message)),
    el("p", { class: "text" }, highlighted(message.text, query)),
    meta(
      message.status !== "current" && chip(capitalised(message.status), "outline"),
      message.exit_code !== null && chip(`exit ${message.exit_code}`, message.exit_code ? "warm" : ""),
      el("a", link, clock(message.time)),
    ),
  );
}
