// One rule or candidate: its words, check, counts and evidence, and what can be decided about it.

import { muteButton, pinButton, whereItHolds } from "./actions.js";
import { ask } from "./api.js";
import { checkInWords, editCheck } from "./check.js";
import { actionButton, openDialog } from "./dialog.js";
import { el } from "./dom.js";
import { edit } from "./edit.js";
import { effectsOf } from "./effects.js";
import { evidenceFold, quotation } from "./evidence.js";
import { chip, meta, mutedChip, notify, projectName, withCode } from "./parts.js";
import { href, refresh } from "./route.js";
import { counted } from "./words.js";

export function ruleEntry(rule, isCandidate) {
  return el(
    "article",
    { class: "entry rule", tabindex: -1 },
    el("h3", {}, el("a", { href: href("memory", { id: rule.id }) }, withCode(rule.title ? `${rule.title}: ${rule.text}` : rule.text))),
    meta(
      rule.pinned && chip("Pinned", "warm"),
      rule.is_muted && mutedChip(),
      isLeftOut(rule) && chip("Left out", "warm"),
      rule.conflict && chip("Conflict", "warm"),
      rule.project ? projectName(rule.project) : el("span", {}, "every project"),
      rule.folder && el("span", {}, `only in ${rule.folder}`),
      el("span", {}, origin(rule, isCandidate)),
      rule.is_unconfirmed && el("span", {}, "not reviewed yet"),
    ),
    ruleFacts(rule),
    ruleEvidence(rule),
    el(
      "div",
      { class: "actions" },
      acceptButton(rule, isCandidate),
      actionButton("Edit", () => edit(rule.id)),
      checkButton(rule),
      (rule.pinned || isLeftOut(rule)) && pinButton(rule),
      rule.is_muted && muteButton([rule.id], true),
      rejectButton(rule),
    ),
  );
}

export const ruleFacts = (rule) => [rule.comes && counts(rule), rule.check && checkInWords(rule), remarks(rule).map((remark) => el("p", { class: "count" }, remark))];

function ruleEvidence(rule) {
  const [latest] = rule.evidence;
  const earlier = rule.sources.filter((id) => id !== latest?.id);
  return latest && [quotation(latest, rule), evidenceFold(counted(earlier.length, "earlier time"), earlier, rule)];
}

const isLeftOut = (rule) => rule.comes === "never" && !rule.stated;

function counts(rule) {
  const count = (label, value) => el("span", {}, `${label} `, el("strong", {}, value), " ");
  return el(
    "p",
    { class: "meta counts" },
    count("Given to", counted(rule.times_given, "session")),
    rule.check && [count("Raised", counted(rule.times_raised, "time")), count("Overridden", counted(rule.times_overridden, "time"))],
    count("You had to say it again", counted(rule.times_said_again, "time")),
  );
}

function remarks(rule) {
  return [
    rule.is_often_overridden && "Agents keep overriding it. Its check may be too wide.",
    rule.comes === "at its moment" && "There is no room for it at the start, so it comes at its moment.",
    isLeftOut(rule) && "There is no room for it. Pin it, give it a check, or reject or shorten other rules.",
    rule.stated && `${rule.stated.file} says it too, so a host that reads that is not told again.`,
    rule.conflict && `${rule.conflict.file} says otherwise: ${rule.conflict.text}`,
    ...rule.replaces.map((old) => `${rule.is_candidate ? "Would replace" : "Replaces"}: ${old.text}`),
  ].filter(Boolean);
}

function origin(rule, isCandidate) {
  if (rule.times_said) return `said ${rule.times_said === 1 ? "once" : `${rule.times_said} times`}`;
  return rule.host && isCandidate ? `saved by ${rule.host}, with no words of yours behind it` : "written or accepted by you";
}

export const checkButton = (rule) => actionButton(rule.check ? "Edit check" : "Add a check", () => editCheck(rule.id));

/** Accepting a rule that is in force already confirms its check. */
export function acceptButton(rule, isCandidate) {
  const verb = isCandidate ? "Accept" : "Confirm check";
  const dialog = () => ({
    title: isCandidate ? "Accept this as a rule?" : "Confirm this check?",
    body: [
      isCandidate && el("p", {}, rule.is_muted ? "No agent is given it until you allow it again." : `Sessions ${whereItHolds(rule)} will be given it.`),
      rule.check && [el("p", {}, "Its check becomes yours, so it may then stop an agent, and no review changes it."), checkInWords({ check: rule.check, check_action: rule.check_action })],
    ],
    verb,
    foresee: () => effectsOf("accept", { ids: [rule.id] }),
    submit: () => decide("accept_rules", rule, isCandidate ? "Accepted. It is now a rule." : "Its check is confirmed."),
  });
  return (isCandidate || rule.is_check_unconfirmed) && actionButton(verb, () => openDialog(dialog()), "primary");
}

export function rejectButton(rule) {
  const dialog = () => ({
    title: "Reject this rule?",
    body: el("p", {}, "No agent is given it, and no review brings it back. Your messages stay, and you can accept it later from its page."),
    verb: "Reject",
    isFinal: true,
    foresee: () => effectsOf("reject", { ids: [rule.id] }),
    submit: () => decide("reject_rules", rule, "Rejected."),
  });
  return actionButton("Reject", () => openDialog(dialog()), "danger");
}

async function decide(operation, rule, done) {
  await ask(operation, { ids: [rule.id], versions: rule.version ? [rule.version] : [] });
  notify(done);
  refresh();
}
