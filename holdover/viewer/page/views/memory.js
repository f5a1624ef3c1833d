// One note, or the whole exchange around one message, with its links and what can be done to it.

import { forgetButton, leaveFor, muteButton, pinButton, supersedeButton, undoSupersedingButton } from "../actions.js";
import { ask } from "../api.js";
import { actionButton } from "../dialog.js";
import { el } from "../dom.js";
import { edit } from "../edit.js";
import { exchangeOf } from "../exchange.js";
import { markdown } from "../markdown.js";
import { matcherFor } from "../matches.js";
import { about, banner } from "../parts.js";
import { href } from "../route.js";
import { counted, plain } from "../words.js";
import { sessionHeading } from "./session.js";

const FROM_THE_OTHER_END = new Map([
  ["mentions", "mentioned by"],
  ["source", "source of"],
  ["supersedes", "superseded by"],
  ["superseded_by", "supersedes"],
]);

export async function memory(params) {
  const item = await ask("read", { id: params.id ?? "", span: "message" });
  const links = linksOf(item);
  return [
    item.kind === "message" ? await exchangeSheet(item) : noteSheet(item, links, params),
    links.length > 0 && [el("h2", { class: "label" }, "Links"), el("div", { class: "card" }, links.map(linkRow))],
    item.more_links > 0 && el("p", { class: "count" }, `And ${counted(item.more_links, "more link")}, which holdover explore lists.`),
    el("p", { class: "count source" }, [item.id, item.file].filter(Boolean).join(" · ")),
  ];
}

function noteSheet(note, links, params) {
  const replaced = links.filter((link) => link.relation === "supersedes").sort((one, other) => isMessage(one) - isMessage(other));
  return el(
    "article",
    { class: params.q ? "card sheet target" : "card sheet", tabindex: -1 },
    supersededBanner(note),
    note.status === "current" && replaced.length > 0 && replacesBanner(replaced[0], note),
    note.dormancy && banner(`Only a search finds this note. It is never injected, because ${note.dormancy}.`),
    note.title && el("h2", {}, note.title),
    note.own_summary && el("p", { class: "lead" }, note.own_summary),
    about(note),
    markdown(note.tree, matcherFor(params.q), !note.location && note.linked),
    el(
      "div",
      { class: "actions" },
      actionButton("Edit", () => edit(note.id)),
      pinButton(note),
      note.status !== "superseded" && supersedeButton(note),
      muteButton([note.id], note.is_muted),
      forgetButton("Forget", { ids: [note.id] }, { afterwards: leaveFor("search") }),
    ),
  );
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
  const link = el("a", { href: href("memory", { id: old.id }) }, plain(old.name));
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

function linkRow({ id, relation, name, status }) {
  const row = { class: "row link", href: href("memory", { id }), "data-status": status };
  return el("a", row, el("span", { class: "relation" }, relation), el("span", {}, plain(name)));
}
