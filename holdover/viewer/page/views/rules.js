// The rules that every session is given and the candidates that wait, each with the words that it came from.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { empty } from "../parts.js";
import { href } from "../route.js";
import { ruleEntry } from "../rule.js";

const GROUPS = {
  rules: { name: "In force", meaning: "Sessions start with these, unless it says otherwise below." },
  proposals: { name: "Candidates", meaning: "No agent is given these until you accept them, or ask for them again." },
  muted: { name: "Muted", meaning: "No agent is given these." },
};

export async function rules({ project, only }) {
  const listed = await ask("rules", { project, all_projects: !project });
  const present = Object.keys(GROUPS).filter((key) => listed[key].length);
  if (!present.length) return empty("No rules yet", "Tell an agent “from now on…”, or run its learn command.");
  const shown = present.includes(only) ? [only] : present;
  const tab = (key, label) => el("a", { href: href("rules", { project, only: key }), "aria-current": (present.includes(only) ? key === only : !key) && "true" }, label);
  return [
    present.length > 1 &&
      el("nav", { class: "tabs", "aria-label": "Standing" }, tab("", "All"), present.map((key) => tab(key, `${GROUPS[key].name} (${listed[key].length})`))),
    shown.map((key) => group(GROUPS[key], listed[key], key === "proposals")),
  ];
}

function group({ name, meaning }, members, isCandidate) {
  return el(
    "section",
    { "aria-label": name },
    el("h2", { class: "label" }, `${name} (${members.length})`),
    el("p", { class: "count" }, meaning),
    el("div", { class: "card" }, members.map((rule) => ruleEntry(rule, isCandidate || rule.is_candidate))),
  );
}
