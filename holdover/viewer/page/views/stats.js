// How much is stored, how often recall speaks, and what it costs.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { hostBadge, projectName } from "../parts.js";
import { counted, number, size } from "../words.js";

export async function stats() {
  const { repeats, messages, notes, sessions, hosts, projects, recall, bytes, llm, estimated_fixed_tokens } = await ask("stats");
  const fixed = Object.values(estimated_fixed_tokens).reduce((sum, count) => sum + count, 0);
  const disk = `index ${size(bytes.index)}, models ${size(bytes.models)}`;
  return [
    repeats?.length > 0 && byWeek(repeats),
    el(
      "div",
      { class: "tiles" },
      tile("Messages", number(messages), `in ${counted(sessions, "session")}`),
      tile("Notes", number(notes), "kept by you and your agents"),
      tile("Vault on disk", size(bytes.vault), disk),
      recall.prompts > 0 && recallTiles(recall),
      tile("Tokens in every session, estimated", number(fixed), "tools, skills and instructions"),
      llm && tile("Language model today", number(llm.tokens_today), `of ${number(llm.cap)} tokens`),
    ),
    breakdown("Host", hosts, hostBadge),
    breakdown("Project", projects, projectName),
  ];
}

function byWeek(weeks) {
  const most = Math.max(...weeks.map((each) => each.repeats / each.prompts)) || 1;
  const row = ({ week, repeats, prompts }) =>
    el(
      "tr",
      {},
      el("td", {}, week),
      el("td", {}, el("div", { class: "share", "--share": repeats / prompts / most })),
      [repeats, prompts].map((count) => el("td", {}, number(count))),
    );
  const columns = ["Week of", "Share of prompts", "Rules that you repeated", "Prompts"].map((name) => el("th", {}, name));
  return el("div", { class: "card breakdown" }, el("table", {}, el("tr", {}, columns), weeks.map(row)));
}

function recallTiles(recall) {
  const share = Math.round((100 * recall.spoke) / recall.prompts);
  return [
    tile("Recall spoke", `${share}%`, `on ${number(recall.spoke)} of the last ${counted(recall.prompts, "prompt")}`),
    tile("Tokens injected, estimated", number(recall.estimated_tokens_injected), `of about ${number(recall.estimated_tokens_searched)} stored`),
    tile("Time in the worker", `${recall.median_milliseconds} ms`, `median; p95 ${recall.p95_milliseconds} ms`),
  ];
}

const tile = (label, value, detail) =>
  el("div", { class: "card tile" }, el("span", {}, label), el("strong", {}, value), el("span", {}, detail));

function breakdown(title, groups, label) {
  const rows = Object.entries(groups).sort(([, one], [, other]) => other.messages - one.messages);
  if (!rows.length) return null;
  const most = rows[0][1].messages || 1;
  const row = ([name, counts]) =>
    el(
      "tr",
      { "data-host": name },
      el("td", {}, label(name)),
      el("td", {}, el("div", { class: "share", "--share": counts.messages / most })),
      [counts.messages, counts.sessions, counts.notes].map((count) => el("td", {}, number(count))),
    );
  const columns = [title, "Share of messages", "Messages", "Sessions", "Notes"].map((name) => el("th", {}, name));
  return el("div", { class: "card breakdown" }, el("table", {}, el("tr", {}, columns), rows.map(row)));
}
