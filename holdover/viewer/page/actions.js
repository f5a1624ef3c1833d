// Changing a memory: pin, mute, supersede and forget.

import { ask } from "./api.js";
import { actionButton, field, openDialog } from "./dialog.js";
import { el } from "./dom.js";
import { shortProject } from "./origins.js";
import { notify, speakerOf } from "./parts.js";
import { go, href, refresh } from "./route.js";
import { capitalised, counted, nameOf } from "./words.js";

/** Only a note that a brief would really hold can be pinned. */
export function pinButton(note) {
  const isGiven = note.status === "current" && !note.is_muted && !note.dormancy;
  async function toggle() {
    await ask("revise", { id: note.id, pin: !note.pinned });
    const where = note.project ? `in ${shortProject(note.project)}` : "in every project";
    notify(note.pinned ? "Unpinned." : `Pinned. It comes first among the notes that new sessions ${where} start with.`);
    refresh();
  }
  return (note.pinned || isGiven) && actionButton(note.pinned ? "Unpin" : "Pin", toggle);
}

export function muteButton(ids, isMuted) {
  return actionButton(isMuted ? "Allow again" : "Not useful", async () => {
    await ask("mute", { ids, undo: isMuted });
    notify(isMuted ? "Agents may be given it again." : "It will not be injected again. A search still finds it.");
    refresh();
  });
}

/** `chosen` holds the operation's arguments. `afterwards` is for a page that is left with nothing to show. */
export function forgetButton(label, chosen, { afterwards = refresh, tone = "danger" } = {}) {
  async function confirm() {
    const doomed = await ask("forget", { ...chosen, dry_run: true });
    openDialog({
      title: doomed.total_count === 1 ? "Forget this memory?" : `Forget ${doomed.total_count} memories?`,
      body: [el("p", {}, "This erases the following from the vault and the index, and cannot be undone."), listed(doomed)],
      verb: "Forget",
      isFinal: true,
      async submit() {
        await ask("forget", chosen);
        notify("Forgotten.");
        afterwards();
      },
    });
  }
  return actionButton(label, confirm, tone);
}

export const leaveFor = (view, params) => () => go(href(view, params), { replace: true });

export function listed({ forgotten, total_count: total }) {
  const row = (item) => el("li", {}, el("strong", {}, item.role ? speakerOf(item) : capitalised(item.kind)), nameOf(item));
  const more = total > forgotten.length && el("li", {}, `And ${counted(total - forgotten.length, "other")}.`);
  return el("ul", { tabindex: 0 }, forgotten.map(row), more);
}

/** A message stands for its exchange. */
export function supersedeButton(item) {
  const body = () => [
    el("p", {}, "The old memory stays, marked as superseded. Agents get the new note in its place."),
    el("blockquote", {}, item.summary),
    field("Title", el("input", { name: "title", value: item.title })),
    field("What is true now", el("textarea", { name: "text", rows: 5, required: true, autofocus: true })),
  ];
  async function submit({ title, text }) {
    const note = await ask("remember", { title, text, supersedes: item.id, whole_exchange: item.kind === "message" });
    notify("Superseded.");
    go(href("memory", { id: note.id }));
  }
  return actionButton("Supersede", async () => openDialog({ title: "Supersede", body: body(), verb: "Save", submit }));
}

export function undoSupersedingButton(oldId, successorId) {
  return actionButton("Undo", async () => {
    const doomed = await ask("forget", { ids: [successorId], dry_run: true }).catch(() => null);
    // Where more than the one note would go, the person has to ask for that.
    const choice = el("input", { type: "checkbox", name: "forget", checked: doomed?.total_count === 1 });
    openDialog({
      title: "Undo superseding?",
      body: [
        el("p", {}, "The old memory will hold again."),
        doomed && [el("label", { class: "choice" }, choice, "Also forget what replaced it, for good:"), listed(doomed)],
      ],
      verb: "Undo superseding",
      async submit({ forget }) {
        await ask("revise", { id: oldId, superseded_by: "" });
        if (forget) await ask("forget", { ids: [successorId] });
        notify("It holds again.");
        leaveFor("memory", { id: oldId })();
      },
    });
  });
}
