// Changing a memory: pin, mute, supersede and forget. Each first shows all that it will change.

import { ask } from "./api.js";
import { actionButton, field, openDialog } from "./dialog.js";
import { el } from "./dom.js";
import { effectsOf } from "./effects.js";
import { shortProject } from "./origins.js";
import { notify } from "./parts.js";
import { go, href, refresh } from "./route.js";

export const whereItHolds = (note) => (note.project ? `in ${shortProject(note.project)}` : "in every project");

/** Only a note that a brief would really hold can be pinned. It asks first only if a rule's room is at stake. */
export function pinButton(note) {
  const isGiven = note.status === "current" && !note.is_muted && !note.dormancy && note.kind !== "card";
  const verb = note.pinned ? "Unpin" : "Pin";
  const meaning = `It ${note.pinned ? "no longer comes" : "comes"} first among the notes that new sessions ${whereItHolds(note)} start with.`;
  const foresee = () => effectsOf("edit", { ids: [note.id], pin: !note.pinned });
  async function submit() {
    await ask("revise", { id: note.id, pin: !note.pinned });
    notify(`${verb}ned. ${meaning}`);
    refresh();
  }
  async function toggle() {
    if (!(await foresee()).length) return submit();
    await openDialog({ title: `${verb} this?`, body: el("p", {}, meaning), verb, foresee, submit });
  }
  return (note.pinned || isGiven) && actionButton(verb, toggle);
}

export function muteButton(ids, isMuted) {
  const verb = isMuted ? "Allow again" : "Not useful";
  return actionButton(verb, () =>
    openDialog({
      title: isMuted ? "Allow this again?" : "Mark this as not useful?",
      body: !isMuted && el("p", {}, "Nothing is deleted. A search still finds it, and you can allow it again."),
      verb,
      foresee: () => effectsOf(isMuted ? "allow" : "mute", { ids }),
      async submit() {
        await ask("mute", { ids, undo: isMuted });
        notify(isMuted ? "Agents may be given it again." : "It will not be injected again.");
        refresh();
      },
    }),
  );
}

/** `chosen` holds the operation's arguments. `afterwards` is for a page that is left with nothing to show. */
export function forgetButton(label, chosen, { afterwards = refresh, tone = "danger" } = {}) {
  const dialog = () => ({
    title: "Forget this?",
    body: el("p", {}, "This erases it from the vault and the index, and cannot be undone."),
    verb: "Forget",
    isFinal: true,
    foresee: () => effectsOf("forget", chosen),
    async submit() {
      await ask("forget", chosen);
      notify("Forgotten.");
      afterwards();
    },
  });
  return actionButton(label, () => openDialog(dialog()), tone);
}

export const leaveFor = (view, params) => () => go(href(view, params), { replace: true });

/** A message stands for its exchange. */
export function supersedeButton(item) {
  const wholeExchange = item.kind === "message";
  const dialog = () => ({
    title: "Supersede",
    body: [
      el("p", {}, "The old memory stays, marked as superseded. Agents get the new note in its place."),
      item.check && el("p", {}, "The new rule starts without the old one's check. To keep that, edit the rule instead."),
      field("Title", el("input", { name: "title", value: item.title })),
      field("What is true now", el("textarea", { name: "text", rows: 5, required: true, autofocus: true })),
    ],
    verb: "Save",
    foresee: ({ text }) => effectsOf("supersede", { ids: [item.id], whole_exchange: wholeExchange, text }),
    async submit({ title, text }) {
      const note = await ask("remember", { title, text, supersedes: item.id, whole_exchange: wholeExchange });
      notify("Superseded.");
      go(href("memory", { id: note.id }));
    },
  });
  return actionButton("Supersede", () => openDialog(dialog()));
}

export function undoSupersedingButton(oldId, successorId) {
  const forgetting = () => effectsOf("forget", { ids: [successorId] });
  return actionButton("Undo", async () => {
    const erased = (await forgetting().catch(() => [])).filter(({ change }) => change === "erased");
    // Where more than the one note would go, the person has to ask for that.
    const choice = el("input", { type: "checkbox", name: "forget", checked: erased.length === 1 });
    await openDialog({
      title: "Undo superseding?",
      body: erased.length > 0 && el("label", { class: "choice" }, choice, "Also forget what replaced it"),
      verb: "Undo superseding",
      foresee: async ({ forget }) => [...(await effectsOf("reinstate", { ids: [oldId] })), ...(forget ? await forgetting() : [])],
      async submit({ forget }) {
        await ask("revise", { id: oldId, superseded_by: "" });
        if (forget) await ask("forget", { ids: [successorId] });
        notify("It holds again.");
        leaveFor("memory", { id: oldId })();
      },
    });
  });
}
