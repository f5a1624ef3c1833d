// The rules that every session is given and the candidates that wait, each with the words that it came from.

import { listed, muteButton } from "../actions.js";
import { ask } from "../api.js";
import { actionButton, openDialog } from "../dialog.js";
import { el } from "../dom.js";
import { edit } from "../edit.js";
import { excerpt, matcherFor } from "../matches.js";
import { branchName, chip, empty, hostBadge, meta, mutedChip, notify, projectName, speakerOf, when } from "../parts.js";
import { href, refresh } from "../route.js";
import { counted } from "../words.js";

const QUOTED = 280;
const ACTIONS = { stop: "Stops", "send back": "Sends the agent back", remind: "Reminds" };

export async function rules({ project }) {
  const { rules: binding, proposals, muted } = await ask("rules", { project, all_projects: !project });
  if (!binding.length && !proposals.length && !muted.length) {
    return empty("No rules yet", "Tell an agent “from now on…”, or run its learn command.");
  }
  return [
    group("Candidates", "No agent is given these until you accept them, or ask for them again.", proposals, true),
    group("In force", "Sessions start with these, unless it says otherwise below.", binding, false),
    group("Muted", "No agent is given these.", muted, false),
  ];
}

function group(name, meaning, members, isCandidate) {
  if (!members.length) return null;
  return el(
    "section",
    { "aria-label": name },
    el("h2", { class: "label" }, `${name} (${members.length})`),
    el("p", { class: "count" }, meaning),
    el("div", { class: "card" }, members.map((rule) => entry(rule, isCandidate))),
  );
}

function entry(rule, isCandidate) {
  const earlier = rule.times_said - rule.evidence.length;
  return el(
    "article",
    { class: "rule", tabindex: -1 },
    el("h3", {}, el("a", { href: href("memory", { id: rule.id }) }, rule.title ? `${rule.title}: ${rule.text}` : rule.text)),
    meta(
      rule.pinned && chip("Pinned", "warm"),
      rule.is_muted && mutedChip(),
      rule.comes === "never" && !rule.stated && chip("Left out", "warm"),
      rule.conflict && chip("Conflict", "warm"),
      rule.project ? projectName(rule.project) : el("span", {}, "every project"),
      rule.folder && el("span", {}, `only in ${rule.folder}`),
      el("span", {}, origin(rule)),
      rule.is_unconfirmed && el("span", {}, "not reviewed yet"),
    ),
    rule.comes && el("p", { class: "count" }, record(rule)),
    rule.check && el("p", { class: "count" }, `${ACTIONS[rule.check_action] ?? "Check, not in use"}: `, el("code", {}, JSON.stringify(rule.check))),
    remarks(rule).map((remark) => el("p", { class: "count" }, remark)),
    rule.replaces.map((old) => el("p", { class: "count" }, `${rule.is_candidate ? "Would replace" : "Replaces"}: ${old.summary}`)),
    rule.evidence.map((message) => quotation(message, rule)),
    earlier > 0 && el("a", { class: "count", href: href("memory", { id: rule.id }) }, `And ${counted(earlier, "earlier time")}`),
    el(
      "div",
      { class: "actions" },
      isCandidate && actionButton("Accept", () => accept(rule), "primary"),
      !isCandidate && rule.is_check_unconfirmed && actionButton("Confirm check", () => accept(rule), "primary"),
      actionButton("Edit", () => edit(rule.id, isCandidate ? "Edit candidate" : "Edit rule")),
      rule.is_muted && muteButton([rule.id], true),
      actionButton("Reject", async () => confirmRejection(rule), "danger"),
    ),
  );
}

function record(rule) {
  const again = rule.times_said_again ? `You had to say it again ${counted(rule.times_said_again, "time")}` : "Not said again";
  return `Given to ${counted(rule.times_given, "session")}, raised ${rule.times_raised}, overridden ${rule.times_overridden}. ${again}.`;
}

function remarks(rule) {
  return [
    rule.check_held_back && `It only reminds, since ${rule.check_held_back}.`,
    rule.is_often_overridden && `Agents keep overriding it. To narrow it: holdover revise ${rule.id} --check JSON`,
    rule.comes === "at its moment" && "There is no room for it at the start, so it comes at its moment.",
    rule.comes === "never" && !rule.stated && "There is no room for it. Pin it, give it a check, or reject or shorten other rules.",
    rule.stated && `${rule.stated.file} says it too, so a host that reads that is not told again.`,
    rule.conflict && `${rule.conflict.file} says otherwise: ${rule.conflict.text}`,
  ].filter(Boolean);
}

function origin(rule) {
  if (rule.times_said) return `said ${rule.times_said === 1 ? "once" : `${rule.times_said} times`}`;
  return rule.host && rule.is_candidate ? `saved by ${rule.host}, with no words of yours behind it` : "written or accepted by you";
}

function quotation(message, rule) {
  return el(
    "a",
    { class: "quotation", href: href("session", { id: message.id, q: rule.text.slice(0, QUOTED) }) },
    el("p", {}, excerpt(message.text, matcherFor(rule.text), QUOTED)),
    meta(el("span", {}, message.role ? speakerOf(message) : "A note"), hostBadge(message.host), branchName(message.branch), when(message.time)),
  );
}

async function accept(rule) {
  const { retired } = await ask("accept_rules", { ids: [rule.id], versions: [rule.version] });
  notify(`${rule.comes ? "Its check is confirmed." : "Accepted. It is now a rule."}${named("That retires", retired)}`);
  refresh();
}

const named = (lead, others) => others.map((other) => ` ${lead} “${other.summary}”`).join("");

function confirmRejection(rule) {
  openDialog({
    title: "Reject this rule?",
    body: [
      el("p", {}, "No agent is given it, and no review brings it back. Your messages stay."),
      listed({ forgotten: [rule], total_count: 1 }),
      !rule.is_candidate && rule.replaces.length > 0 && el("p", {}, named("This brings back", rule.replaces)),
    ],
    verb: "Reject",
    isFinal: true,
    async submit() {
      const { restored } = await ask("reject_rules", { ids: [rule.id], versions: [rule.version] });
      notify(`Rejected.${named("In force again:", restored)}`);
      refresh();
    },
  });
}
