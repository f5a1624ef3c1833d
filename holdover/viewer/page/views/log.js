// What each prompt was given, what was held back, and why.

import { forgetButton, muteButton } from "../actions.js";
import { ask } from "../api.js";
import { el } from "../dom.js";
import { chip, empty, hostBadge, meta, mutedChip, pagerFor, projectName, when } from "../parts.js";
import { href, pageOf } from "../route.js";
import { capitalised, counted } from "../words.js";

const PER_PAGE = 20;
const CUES = { file: "File read", failure: "Failed command" };

export async function log(params) {
  const chosen = { project: params.project, all_projects: !params.project, only_injected: params.show === "injected" };
  const result = await ask("why", { ...chosen, ...pageOf(params, PER_PAGE) });
  const mutedLink = el("a", { href: href("muted") }, "What you marked as not useful");
  return [
    el("p", { class: "count ends" }, el("span", {}, `${counted(result.total_count, "prompt")}, latest first`), mutedLink),
    result.prompts.length
      ? el("div", { class: "card" }, result.prompts.map(entry))
      : empty("No prompts", "Each prompt that you send an agent will be listed here."),
    pagerFor(result, PER_PAGE),
  ];
}

function entry(prompt, index) {
  const given = prompt.candidates.filter(({ outcome }) => outcome === "injected");
  given.sort((one, other) => (other.confidence ?? 0) - (one.confidence ?? 0)); // What only came along with another is last.
  const heldBack = prompt.candidates.filter((candidate) => !given.includes(candidate));
  const fold = (name, label, ...inside) =>
    el("details", { class: "more", "data-key": `${prompt.number} ${name}` }, el("summary", {}, label), inside);
  return el(
    "details",
    { class: "prompt", open: index === 0, "data-key": prompt.number },
    el(
      "summary",
      { class: "row" },
      el("p", { class: prompt.cue in CUES && "verbatim" }, prompt.prompt || "(Its text was not kept.)"),
      meta(
        prompt.characters ? chip("Injected", "accent") : chip("Silent"),
        prompt.cue in CUES && chip(CUES[prompt.cue]),
        hostBadge(prompt.host),
        projectName(prompt.project),
        when(prompt.time),
      ),
    ),
    el(
      "div",
      { class: "reasons" },
      el("p", { class: "decision" }, prompt.decision),
      given.map((candidate) => candidateRow(candidate, prompt.cue === "prompt")),
      prompt.injected && fold("text", `The text as the agent got it, ${counted(prompt.characters, "character")}`, el("pre", {}, prompt.injected)),
      heldBack.length > 0 && fold("held", `${counted(heldBack.length, "item")} held back`, heldBack.map((each) => candidateRow(each, true))),
      el("p", { class: "count" }, `Decided in ${Math.round(prompt.milliseconds)} ms. In a terminal: holdover why ${prompt.number}`),
    ),
  );
}

function candidateRow({ id, kind, summary, host, time, outcome, reason, is_muted: isMuted }, hasReason) {
  const isGiven = outcome === "injected";
  return el(
    "div",
    { class: isGiven ? "candidate given" : "candidate" },
    el(
      "div",
      {},
      el("a", { href: href("memory", { id }) }, summary),
      meta(chip(kind === "message" ? "Conversation" : capitalised(kind)), isMuted && mutedChip(), hostBadge(host), when(time)),
      hasReason && el("p", { class: "reason" }, reason),
    ),
    el(
      "div",
      { class: "actions" },
      (isGiven || isMuted) && muteButton([id], isMuted),
      isGiven && forgetButton("Forget", { ids: [id], whole_exchange: true }),
    ),
  );
}
