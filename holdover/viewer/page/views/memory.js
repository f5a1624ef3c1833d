// One note, or the whole exchange around one message, with its links and what can be done to it.

import { forgetButton, leaveFor, muteButton, pinButton, supersedeButton, undoSupersedingButton } from "../actions.js";
import { ask } from "../api.js";
import { cardSheet } from "../card.js";
import { actionButton } from "../dialog.js";
import { el } from "../dom.js";
import { edit } from "../edit.js";
import { quotations } from "../evidence.js";
import { exchangeOf } from "../exchange.js";
import { markdown } from "../markdown.js";
import { matcherFor } from "../matches.js";
import { about, banner, fileList } from "../parts.js";
import { href } from "../route.js";
import { acceptButton, checkButton, rejectButton, ruleFacts } from "../rule.js";
import { counted, isRejected, plain } from "../words.js";
import { sessionHeading } from "./session.js";

const FROM_THE_OTHER_END = new Map([
  ["mentions", "mentioned by"],
  ["source", "source of"],
  ["supersedes", "superseded by"],
  ["superseded_by", "supersedes"],
]);

export async function memory(params) {
  const item = await ask("read", { id: params.id ?? "", span: "message" });
  const sources = item.kind === "card" ? [] : (item.sources ?? []);
  const links = linksOf(item).filter((link) => link.relation !== "source" || !item.sources?.includes(link.id));
  const sheet = { message: exchangeSheet, card: writtenCardSheet }[item.kind] ?? noteSheet;
  return [
    await sheet(item, links, params),
    sources.length > 0 && [el("h2", { class: "label" }, "Evidence"), el("div", { class: "card entry" }, await quotations(sources, item))],
    links.length > 0 && [el("h2", { class: "label" }, "Links"), el("div", { class: "card" }, links.map(linkRow))],
    item.more_links > 0 && el("p", { class: "count" }, `And ${counted(item.more_links, "more link")}, which holdover explore lists.`),
    el("p", { class: "count source" }, [item.id, item.file].filter(Boolean).join(" · ")),
  ];
}

/** As the list of rules has it, if it is there. */
async function asRule(note) {
  if (note.kind !== "preference") return null;
  const { rules, proposals, muted } = await ask("rules", { project: note.project, all_projects: !note.project });
  const rule = [...rules, ...proposals, ...muted].find(({ id }) => id === note.id);
  return rule && { ...rule, is_candidate: rule.is_candidate || proposals.includes(rule) };
}

async function noteSheet(note, links, params) {
  const rule = await asRule(note);
  const replaced = links.filter((link) => link.relation === "supersedes").sort((one, other) => isMessage(one) - isMessage(other));
  return el(
    "article",
    { class: params.q ? "card sheet target" : "card sheet", tabindex: -1 },
    supersededBanner(note),
    note.status === "current" && replaced.length > 0 && replacesBanner(replaced[0], note),
    isRejected(note)
      ? banner("You rejected this rule, so no agent is given it.", acceptButton({ ...note, version: null }, true))
      : note.dormancy && banner(`Only a search finds this note. It is never injected, because ${note.dormancy}.`),
    note.title && el("h2", {}, note.title),
    note.own_summary && el("p", { class: "lead" }, note.own_summary),
    about(note),
    markdown(note.tree, matcherFor(params.q), !note.location && note.linked),
    fileList(note.files),
    rule && ruleFacts(rule),
    el(
      "div",
      { class: "actions" },
      rule && acceptButton(rule, rule.is_candidate),
      actionButton("Edit", () => edit(note.id)),
      rule && checkButton(rule),
      pinButton(note),
      note.status !== "superseded" && supersedeButton(note),
      muteButton([note.id], note.is_muted),
      rule && rejectButton(rule),
      forgetButton("Forget", { ids: [note.id] }, { afterwards: leaveFor("search") }),
    ),
  );
}

/** A card whose session is not on this machine is shown as the note that it is. */
async function writtenCardSheet(note, links, params) {
  const card = await ask("session_card", { id: note.id }).catch(() => null);
  if (!card) return noteSheet(note, links, params);
  const read = el("a", { class: "button", href: href("session", { id: card.id }) }, "Read the session");
  return [el("header", { class: "bar" }, about(note), read), cardSheet(card, { afterwards: leaveFor("session", { id: card.id }) })];
}

async function exchangeSheet(item) {
  const result = await ask("conversation", { id: item.id, one_exchange: true });
  const [exchange = { messages: [item], muted: [] }] = result.exchanges;
  const said = exchange.messages.filter(({ role }) => role === "user" || role === "assistant");
  const [opener = item] = said;
  const superseded = said.find((message) => message.superseded_by);
  const isMuted = exchange.muted.length > 0;
  function beside(message) {
    const other = exchange.messages.find(({ id }) => id !== message.id);
    const afterwards = other && leaveFor("memory", { id: message.id === item.id ? other.id : item.id });
    return other && forgetButton("Forget only this", { ids: [message.id] }, { afterwards, tone: "quiet correct" });
  }
  return [
    el("p", { class: "count" }, "One exchange from this session:"),
    el("header", { class: "bar" }, sessionHeading(result), el("a", { class: "button", href: href("session", { id: item.id }) }, "Read the session")),
    superseded && supersededBanner(superseded),
    isMuted && banner("This is marked as not useful, so it is not injected."),
    el(
      "div",
      { class: "actions toolbar" },
      !superseded && supersedeButton(opener),
      muteButton(isMuted ? exchange.muted : [opener.id, item.id], isMuted),
      forgetButton("Forget exchange", { ids: [item.id], whole_exchange: true }, { afterwards: leaveFor("timeline") }),
    ),
    el("div", { class: "card conversation" }, exchangeOf(exchange, { beside, targetId: item.id === opener.id ? null : item.id })),
  ];
}

function supersededBanner({ id, superseded_by: successor }) {
  const link = el("a", { href: href("memory", { id: successor }) }, "See what replaced it");
  return successor && banner(el("span", {}, "This no longer holds. ", link), undoSupersedingButton(id, successor));
}

function replacesBanner(old, note) {
  const link = el("a", { href: href("memory", { id: old.id }) }, nameOfLink(old));
  return el("div", { class: "banner calm" }, el("span", {}, "This supersedes ", link), undoSupersedingButton(old.id, note.id));
}

const isMessage = (link) => link.kind === "message";

/** As this memory sees them. A link that both ends record is listed once. */
function linksOf(item) {
  const links = item.links.map(({ source, relation, target }) => {
    const words = relation.replaceAll("_", " ");
    if (source === item.id) return { id: target, relation: words, ...item.linked[target] };
    return { id: source, relation: FROM_THE_OTHER_END.get(relation) ?? `← ${words}`, ...item.linked[source] };
  });
  return [...new Map(links.map((link) => [link.id + link.relation, link])).values()];
}

/** A link does not say whose message it leads to, and a prompt is no Markdown. */
const nameOfLink = (link) => (isMessage(link) ? link.name : plain(link.name));

function linkRow(link) {
  const { id, relation, status } = link;
  const row = { class: "row link", href: href("memory", { id }), "data-status": status };
  return el("a", row, el("span", { class: "relation" }, relation), el("span", {}, nameOfLink(link)));
}
