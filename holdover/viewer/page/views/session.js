// One session, opened at the message that the link names.

import { forgetButton, leaveFor } from "../actions.js";
import { ask } from "../api.js";
import { cardSheet } from "../card.js";
import { el } from "../dom.js";
import { exchangeOf } from "../exchange.js";
import { lessonEntry } from "../lesson.js";
import { matcherFor } from "../matches.js";
import { about, banner, branchName, hostBadge, meta, mutedChip, pager, projectName, withCode } from "../parts.js";
import { href, pageNumber } from "../route.js";
import { counted, period } from "../words.js";

export async function session(params) {
  const result = await ask("conversation", { id: params.id ?? "", page: params.page && pageNumber(params) });
  // The conversation is worth reading without it, as from a server of an earlier release.
  const card = await ask("session_card", { id: result.id }).catch((error) => error);
  const opensAtTheTop = result.page === 1 && result.id === result.exchanges[0]?.messages[0].id && !params.q;
  const reading = { matcher: matcherFor(params.q), targetId: opensAtTheTop ? null : result.id };
  const pages = () => pager(result.page, result.page < result.pages, result.pages);
  return [
    el(
      "header",
      { class: "bar" },
      sessionHeading(result),
      forgetButton("Forget session", { ids: [result.id], whole_session: true }, { afterwards: leaveFor("timeline") }),
    ),
    card instanceof Error ? banner(`Its card could not be shown. ${card.message}`) : [cardSheet(card), learned(card.learned)],
    el("h2", { class: "label" }, "Conversation"),
    result.page > 1 && pages(),
    el("div", { class: "card conversation" }, result.exchanges.map((exchange) => section(exchange, reading))),
    pages(),
  ];
}

function learned(notes) {
  const ruleRow = (rule) => el("a", { class: "row", href: href("memory", { id: rule.id }) }, el("p", {}, withCode(rule.text)), about(rule));
  const entries = notes.map((note) => (note.kind === "preference" ? ruleRow(note) : lessonEntry(note)));
  const summary = el("summary", {}, `Learned from it: ${counted(notes.length, "note")}`);
  return notes.length > 0 && el("details", { class: "more learned", "data-key": "learned" }, summary, el("div", { class: "card" }, entries));
}

export function sessionHeading({ title, host, project, branches, started, ended, message_count: count }) {
  const facts = [period(started, ended), counted(count, "message")].map((text) => el("span", {}, text));
  return el("div", {}, el("h2", {}, title), meta(hostBadge(host), projectName(project), branches.map(branchName), facts));
}

function section(exchange, reading) {
  const first = exchange.messages.find((message) => message.role === "user") ?? exchange.messages[0];
  const link = { class: "correct", href: href("memory", { id: first.id }) };
  const beside = (message) => message === first && [exchange.muted.length > 0 && mutedChip(), el("a", link, "Correct or forget")];
  return el("section", {}, exchangeOf(exchange, Object.assign(reading, { beside })));
}
