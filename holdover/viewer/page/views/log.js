// What each prompt was given, what was held back, and why.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { chip, empty, hostBadge, meta, pager, projectName, when } from "../parts.js";
import { href, pageOf } from "../route.js";
import { counted } from "../words.js";

const PER_PAGE = 20;
const WORTH_NAMING = 0.5;

export async function log(params) {
  const result = await ask("why", { all_projects: true, ...pageOf(params, PER_PAGE) });
  if (!result.prompts.length) return empty("No prompts yet", "Each prompt that you send an agent will be listed here.");
  return [
    el("p", { class: "count" }, `${counted(result.total_count, "prompt")}, latest first`),
    el("div", { class: "card" }, result.prompts.map(entry)),
    pager(result, PER_PAGE),
  ];
}

function entry(prompt, index) {
  const outcome = prompt.characters ? chip(`Injected ${counted(prompt.characters, "character")}`, "accent") : chip("Silent");
  const took = el("span", {}, `${Math.round(prompt.milliseconds)} ms`);
  return el(
    "details",
    { open: index === 0 },
    el(
      "summary",
      { class: "row" },
      el("p", {}, prompt.prompt || "(Its text was not kept.)"),
      meta(outcome, hostBadge(prompt.host), projectName(prompt.project), when(prompt.time), took),
    ),
    el("div", { class: "reasons" }, prompt.injected && el("pre", {}, prompt.injected), weighed(prompt)),
  );
}

function weighed({ prompt, candidates }) {
  if (!candidates.length) {
    const reason = prompt ? "Nothing was weighed: a short follow-up, or nothing stored came near it." : "The details were not kept.";
    return el("p", { class: "count" }, reason);
  }
  const columns = ["Memory", "Outcome", "Confidence"].map((name) => el("th", {}, name));
  return [
    el("table", { class: "weighed" }, el("tr", {}, columns), candidates.map(candidateRow)),
    el("p", { class: "count" }, "The recall_threshold setting says how sure holdover must be to speak."),
  ];
}

function candidateRow({ id, summary, outcome, confidence, parts = [] }) {
  const reasons = parts.filter(({ adds }) => adds >= WORTH_NAMING).map(({ meaning }) => meaning);
  return el(
    "tr",
    {},
    el("td", {}, el("a", { href: href("memory", { id }) }, summary), el("p", { class: "count" }, reasons.join("; "))),
    el("td", {}, outcome === "injected" ? chip("Injected", "accent") : `Withheld: ${outcome}`),
    el("td", {}, confidence == null ? "–" : `${Math.round(confidence * 100)}%`),
  );
}
