// A rule's check, in words and in a form.

import { ask } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { el } from "./dom.js";
import { notify } from "./parts.js";
import { refresh } from "./route.js";

const MOMENTS = { run: "before a command", edit: "before an edit", finish: "at the end of a turn that edited files" };
const POWERS = { stop: "Stops the agent", "send back": "Sends the agent back", remind: "Reminds the agent" };
const GLOBS = ["path", "unless_edited"];
const CONDITIONS = {
  match: "If the command or the new text matches",
  path: "For these files, or once one is edited",
  branch: "On a branch that matches",
  unless_ran: "Unless this command has run",
  unless_edited: "Unless one of these is edited too",
  unless_asked: "Unless your prompt matches",
};

export function checkInWords({ check, check_action: power, check_held_back: whyNoMore }) {
  // By the end of the turn, a reminder would come too late.
  const moment = check.before === "finish" && power === "remind" ? "at a turn's first edit" : MOMENTS[check.before];
  const condition = ([key, label]) =>
    check[key] && [el("dt", {}, label), el("dd", {}, [check[key]].flat().map((value) => el("code", {}, value)))];
  return el(
    "div",
    { class: "check" },
    el("p", {}, el("strong", {}, POWERS[power] ?? "Not in use: a check"), ` ${moment}`),
    el("dl", {}, Object.entries(CONDITIONS).map(condition)),
    whyNoMore && el("p", { class: "count" }, `It only reminds, since ${whyNoMore}.`),
  );
}

export async function editCheck(id) {
  const latest = () => ask("read", { id, span: "message" });
  const rule = await latest();
  let known = rule.check;
  const given = (key) => [rule.check?.[key] ?? []].flat().join("\n");
  const select = (name, options) =>
    el("select", { name }, Object.entries(options).map(([value, label]) => el("option", { value, selected: value === given(name) }, label)));
  // Text areas, since an input would drop a line break from a pattern.
  const input = ([name, label]) =>
    field(`${label} (${GLOBS.includes(name) ? "one glob a line" : "a regular expression"})`, el("textarea", { name, rows: 1, spellcheck: "false" }, given(name)));

  async function submit(values) {
    const { check: theirs } = await latest();
    if (JSON.stringify(theirs) !== JSON.stringify(known)) {
      known = theirs;
      throw new Error(`The check changed while you were editing, to ${theirs ? JSON.stringify(theirs) : "none"}. Save again to put yours in its place.`);
    }
    const globs = GLOBS.map((name) => [name, values[name].split("\n").map((glob) => glob.trim()).filter(Boolean)]);
    await ask("revise", { id, check: values.before ? JSON.stringify({ ...values, ...Object.fromEntries(globs) }) : "" });
    notify(values.before ? "The check is saved." : "The rule has no check now.");
    refresh();
  }

  const body = [
    el("blockquote", {}, rule.text),
    el(
      "div",
      { class: "pair" },
      field("When", select("before", { "": "never: no check", ...MOMENTS })),
      field("What it does", select("action", { "": "stop a command, remind otherwise", stop: "stop", remind: "remind" })),
    ),
    el("div", { class: "patterns" }, Object.entries(CONDITIONS).map(input)),
    el("p", { class: "count" }, "No review or agent changes what you save here. A changed check counts its stops and overrides afresh."),
  ];
  await openDialog({ title: rule.check ? "Edit check" : "Add a check", body, verb: "Save", submit });
}
