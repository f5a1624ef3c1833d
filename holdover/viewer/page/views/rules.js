// The rules that every session is given and the proposals that wait, each with the words that it came from.

import { listed, muteButton } from "../actions.js";
import { ask } from "../api.js";
import { actionButton, openDialog } from "../dialog.js";
import { el } from "../dom.js";
import { edit } from "../edit.js";
import { excerpt, matcherFor } from "../matches.js";
import { branchName, chip, empty, hostBadge, meta, mutedChip, notify, projectName, speakerOf, when } from "../parts.js";
import { href, refresh } from "../route.js";
import { counted, plain } from "../words.js";

const QUOTED = 280;

export async function rules({ project }) {
  const { rules: binding, proposals } = await ask("rules", { project, all_projects: !project });
  if (!binding.length && !proposals.length) {
    return empty("No rules yet", "Tell an agent “from now on…”, or run its learn command.");
  }
  return [
    group("Proposals", "These are not given to agents as rules until you accept them.", proposals, true),
    group("In force", "Sessions start with these, as many as fit, from the top.", binding, false),
  ];
}

function group(name, meaning, members, isProposal) {
  if (!members.length) return null;
  return el(
    "section",
    { "aria-label": name },
    el("h2", { class: "label" }, `${name} (${members.length})`),
    el("p", { class: "count" }, meaning),
    el("div", { class: "card" }, members.map((rule) => entry(rule, isProposal))),
  );
}

function entry(rule, isProposal) {
  const earlier = rule.times_said - rule.evidence.length;
  return el(
    "article",
    { class: "rule", tabindex: -1 },
    el("h3", {}, el("a", { href: href("memory", { id: rule.id }) }, rule.title ? `${rule.title}: ${rule.text}` : rule.text)),
    meta(
      rule.pinned && chip("Pinned", "warm"),
      rule.is_muted && mutedChip(),
      rule.project ? projectName(rule.project) : el("span", {}, "every project"),
      rule.folder && el("span", {}, `only in ${rule.folder}`),
      el("span", {}, origin(rule)),
    ),
    rule.evidence.map((message) => quotation(message, rule)),
    earlier > 0 && el("a", { class: "count", href: href("memory", { id: rule.id }) }, `And ${counted(earlier, "earlier time")}`),
    el(
      "div",
      { class: "actions" },
      isProposal && actionButton("Accept", () => accept(rule), "primary"),
      actionButton("Edit", () => edit(rule.id, isProposal ? "Edit proposal" : "Edit rule")),
      rule.is_muted && muteButton([rule.id], true),
      actionButton("Reject", async () => confirmRejection(rule), "danger"),
    ),
  );
}

function origin(rule) {
  if (rule.times_said) return `said ${rule.times_said === 1 ? "once" : `${rule.times_said} times`}`;
  return rule.host ? `saved by ${rule.host}, with no words of yours behind it` : "written or accepted by you";
}

function quotation(message, rule) {
  return el(
    "a",
    { class: "quotation", href: href("session", { id: message.id, q: rule.text.slice(0, QUOTED) }) },
    el("p", {}, excerpt(plain(message.text), matcherFor(rule.text), QUOTED)),
    meta(el("span", {}, message.role ? speakerOf(message) : "A note"), hostBadge(message.host), branchName(message.branch), when(message.time)),
  );
}

async function accept(rule) {
  await ask("accept_rules", { ids: [rule.id] });
  notify("Accepted. It is now a rule.");
  refresh();
}

function confirmRejection(rule) {
  openDialog({
    title: "Reject this rule?",
    body: [
      el("p", {}, "It is deleted, and will not be proposed again. Your messages stay, and saying it anew makes it a rule."),
      listed({ forgotten: [rule], total_count: 1 }),
    ],
    verb: "Reject",
    isFinal: true,
    async submit() {
      await ask("reject_rules", { ids: [rule.id] });
      notify("Rejected.");
      refresh();
    },
  });
}
