// Changing a memory: edit, pin, supersede and forget.

import { ask } from "./api.js";
import { el } from "./dom.js";
import { notify } from "./parts.js";
import { go, href, refresh } from "./route.js";
import { KINDS, counted } from "./words.js";

export function actionsFor(item) {
  const isNote = item.kind !== "message";
  return el(
    "div",
    { class: "actions" },
    isNote && actionButton("Edit", () => edit(item.id)),
    isNote && actionButton(item.pinned ? "Unpin" : "Pin", () => togglePin(item)),
    item.status !== "superseded" && actionButton("Supersede", () => supersede(item)),
    actionButton("Forget", () => forget(item.id), "danger"),
  );
}

export function actionButton(label, act, tone) {
  return el("button", { class: tone, onclick: () => act().catch((error) => notify(error.message)) }, label);
}

/** With `wholeSession`, `id` is that of any of the session's messages. */
export async function forget(id, wholeSession = false) {
  const chosen = { ids: [id], whole_session: wholeSession };
  const { forgotten, total_count: total } = await ask("forget", { ...chosen, dry_run: true });
  const body = [
    el("p", {}, "This erases the following from the vault and the index, and cannot be undone."),
    el("ul", { tabindex: 0 }, forgotten.map((item) => el("li", {}, item.summary))),
    total > forgotten.length && el("p", {}, `And ${counted(total - forgotten.length, "other")}.`),
  ];
  openDialog(total === 1 ? "Forget this memory?" : `Forget ${total} memories?`, body, "Forget", async () => {
    await ask("forget", chosen);
    notify("Forgotten.");
    go(href("search"), { replace: true });
  });
}

async function togglePin(note) {
  await ask("revise", { id: note.id, pin: !note.pinned });
  notify(note.pinned ? "Unpinned." : "Pinned. New sessions will start with it.");
  refresh();
}

async function edit(id) {
  const note = await ask("read", { id }); // Afresh: it may have changed in an editor since the page showed it.
  const kinds = KINDS.map((kind) => el("option", { selected: kind === note.kind }, kind));
  const body = [
    field("Title", el("input", { name: "title", value: note.title })),
    field("Text", el("textarea", { name: "text", rows: 10, required: true, autofocus: true }, note.text)),
    field("Kind", el("select", { name: "kind" }, kinds)),
    field("Tags, with commas between", el("input", { name: "tags", value: note.tags.join(", ") })),
  ];
  openDialog("Edit note", body, "Save", async ({ title, text, kind, tags }) => {
    // An untouched text is not sent, since a document may be longer than an edit is allowed to be.
    await ask("revise", { id, title, kind, tags: tags.split(","), text: text === note.text ? undefined : text });
    notify("Saved.");
    refresh();
  });
}

async function supersede(item) {
  const body = [
    el("p", {}, "The old memory stays, marked as superseded. Agents get the new note in its place."),
    el("blockquote", {}, item.summary),
    field("What is true now", el("textarea", { name: "text", rows: 5, required: true, autofocus: true })),
  ];
  openDialog("Supersede", body, "Save", async ({ text }) => {
    const note = await ask("remember", { text, supersedes: item.id });
    notify("Superseded.");
    go(href("memory", { id: note.id }));
  });
}

const field = (label, control) => el("label", {}, label, control);

/** If `submit` fails, the dialog stays open with the reason, so that nothing typed is lost. */
function openDialog(title, body, verb, submit) {
  const isFinal = verb === "Forget";
  const problem = el("p", { class: "problem", role: "alert" });
  const cancel = el("button", { type: "button", autofocus: isFinal, onclick: () => dialog.close() }, "Cancel");
  const confirm = el("button", { class: isFinal ? "primary danger" : "primary" }, verb);
  const buttons = el("div", { class: "actions" }, cancel, confirm);
  const form = el("form", { onsubmit }, el("h2", {}, title), body, problem, buttons);
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);

  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
      confirm.disabled = false;
    }
  }

  document.body.append(dialog);
  dialog.showModal();
}
