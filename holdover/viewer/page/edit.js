// Editing a note, without undoing what an agent or an editor did to it while the dialog was open.

import { ask } from "./api.js";
import { field, openDialog } from "./dialog.js";
import { el } from "./dom.js";
import { effectsOf } from "./effects.js";
import { notify } from "./parts.js";
import { refresh } from "./route.js";
import { KINDS, capitalised, kindOf } from "./words.js";

const valuesOf = (note) => ({
  title: note.title ?? "",
  summary: note.own_summary ?? "",
  text: note.text,
  kind: note.kind,
  tags: note.tags.join(", "),
  files: note.files.join("\n"),
  folder: note.folder ?? "",
});

export async function edit(id) {
  let note = await ask("read", { id, span: "message" }); // Afresh: it may have changed since the page showed it.
  const inputs = {
    title: el("input", {}),
    summary: el("input", {}),
    text: el("textarea", { rows: note.text.length > 400 ? 9 : 4, required: true, autofocus: true }),
    kind: el("select", {}, KINDS.map((kind) => el("option", {}, kind))),
    tags: el("input", {}),
    files: el("textarea", { rows: 2, spellcheck: "false" }),
    folder: el("input", { placeholder: "The whole repository" }),
  };
  for (const [name, value] of Object.entries(valuesOf(note))) Object.assign(inputs[name], { name, value });
  // From the inputs, which have tidied line ends, so that what was not touched is never taken for a change.
  const opened = Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value]));
  const changedNames = () => Object.keys(inputs).filter((name) => inputs[name].value !== opened[name]);
  const theirs = el("div", { class: "theirs", hidden: true });

  /** Their changes fill the fields that were not touched here, and are shown for the others. */
  function takeIn(latest) {
    const [before, now, touched] = [valuesOf(note), valuesOf(latest), changedNames()];
    const changed = Object.keys(now).filter((name) => now[name] !== before[name]);
    for (const name of changed) {
      if (!touched.includes(name)) inputs[name].value = now[name];
      opened[name] = touched.includes(name) ? now[name] : inputs[name].value;
    }
    const shown = changed.map((name) => [el("strong", {}, `${capitalised(name)} is now`), el("blockquote", {}, now[name])]);
    const isReplaced = latest.superseded_by && !note.superseded_by;
    theirs.replaceChildren(el("div", {}, shown, isReplaced && el("strong", {}, "It has been superseded.")));
    theirs.hidden = false;
    note = latest;
  }

  function changes() {
    const { tags, files, folder, ...rest } = Object.fromEntries(changedNames().map((name) => [name, inputs[name].value]));
    return { ...rest, tags: tags?.split(","), files: files?.split("\n"), in_folder: folder };
  }

  function foresee() {
    const { text, kind } = changes();
    return text || kind ? effectsOf("edit", { ids: [id], text, kind }) : [];
  }

  async function submit() {
    if (!changedNames().length) return refresh();
    try {
      await ask("revise", { id, version: note.version, ...changes() });
    } catch (error) {
      const latest = await ask("read", { id, span: "message" }).catch(() => note);
      if (latest.version === note.version) throw error;
      takeIn(latest);
      throw new Error("This note changed while you were editing, so nothing was saved. Save again to put your version in its place.");
    }
    notify("Saved.");
    refresh();
  }

  const body = [
    field("Title", inputs.title),
    field("Text", inputs.text),
    field("Summary, which stands for it in lists", inputs.summary),
    staleSummaryGuard(inputs),
    el("div", { class: "pair" }, field("Kind", inputs.kind), field("Tags, with commas between", inputs.tags)),
    note.kind === "preference"
      ? note.project && field("Only in this folder, from the top of the repository", inputs.folder)
      : field("The files that it is about, one a line", inputs.files),
    theirs,
  ];
  await openDialog({ title: `Edit ${kindOf(note).toLowerCase()}`, body, verb: "Save", foresee, submit });
}

/** A summary of the old text would go on speaking for the new one. So it is cleared, in plain sight. */
function staleSummaryGuard({ text, summary }) {
  const old = summary.value;
  function putBack() {
    summary.value = old;
    hint.hidden = true;
  }
  const keep = el("button", { type: "button", class: "quiet", onclick: putBack }, "Keep it");
  const hint = el("p", { class: "count", hidden: true }, `The text has changed, so the old summary was cleared: “${old}” `, keep);
  function clear() {
    if (!old || summary.value !== old) return;
    summary.value = "";
    hint.hidden = false;
  }
  text.addEventListener("input", clear, { once: true });
  return hint;
}
