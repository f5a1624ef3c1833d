// Buttons that change something, and the dialogs that they open.

import { el } from "./dom.js";
import { forecast } from "./effects.js";
import { notify } from "./parts.js";

const TYPING_PAUSE = 400;
const TYPED = "input:not([type=checkbox]), textarea, select";

export const field = (label, ...control) => el("label", {}, label, control);

/** It acts once, however impatiently it is pressed. */
export function actionButton(label, act, tone) {
  let isBusy = false;
  async function onclick(event) {
    if (isBusy || event.detail > 1) return;
    isBusy = true;
    await act().catch((error) => notify(error.message));
    isBusy = false;
  }
  return el("button", { type: "button", class: tone, onclick }, label);
}

/** Closes the open dialog, unless something was typed in it. Then it asks first. */
export const dismissDialog = () => document.querySelector("dialog[open]")?.dispatchEvent(new Event("cancel"));

/**
 * `foresee` gives the effects of submitting the form's values. Nothing is submitted until those are the ones on show.
 * If `submit` fails, the dialog stays open with the reason, so that nothing typed is lost.
 */
export async function openDialog({ title, body, verb, isFinal = false, foresee, submit }) {
  const effects = forecast(() => foresee?.(values()) ?? []);
  const problem = el("p", { class: "problem", role: "alert" });
  const cancel = el("button", { type: "button", autofocus: isFinal, onclick: () => dialog.close() }, "Cancel");
  const confirm = el("button", { class: isFinal ? "primary danger" : "primary" }, verb);
  const buttons = el("div", { class: "actions" }, cancel, confirm);
  const footer = el("footer", {}, problem, buttons);
  const form = el("form", { onsubmit, oninput }, el("h2", {}, title), body, effects.element, footer);
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  const values = () => Object.fromEntries(new FormData(form));
  // The second half of the double click that opened it may land on one of its buttons.
  buttons.addEventListener("click", (event) => event.detail > 1 && (event.preventDefault(), event.stopPropagation()), true);
  guardTyping(dialog, buttons);

  let typingTimer;
  function oninput() {
    clearTimeout(typingTimer);
    // Half-typed values may be refused. Submitting asks again, and reports that.
    typingTimer = setTimeout(() => effects.update().catch(() => {}), TYPING_PAUSE);
  }

  async function onsubmit(event) {
    event.preventDefault();
    clearTimeout(typingTimer);
    confirm.disabled = true;
    try {
      if (await effects.update()) {
        effects.element.scrollIntoView();
        throw new Error(`Nothing is changed yet, as there is more to it. Read the list, then press ${verb} again.`);
      }
      await submit(values());
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
      confirm.disabled = false;
    }
  }

  await effects.update();
  if (document.querySelector("dialog[open]")) return;
  dialog.opener = document.activeElement;
  document.body.append(dialog);
  dialog.showModal();
  dialog.scrollTop = 0; // Focusing Cancel scrolls a long list to its end, and the rules are at its start.
}

/** Escape, Back and closing the tab are easily done by mistake, so none of them discards typing without asking. */
function guardTyping(dialog, buttons) {
  const typed = () => JSON.stringify([...dialog.querySelectorAll(TYPED)].map((input) => input.value));
  const opened = typed();
  const keep = el("button", { type: "button", class: "primary", onclick: () => showQuestion(false) }, "Keep editing");
  const discard = el("button", { type: "button", class: "danger", onclick: () => dialog.close() }, "Discard");
  const question = el("div", { class: "actions question", hidden: true }, el("p", {}, "Discard your changes?"), discard, keep);
  let typingIn;

  function showQuestion(isShown) {
    if (isShown && question.hidden) typingIn = document.activeElement;
    [question.hidden, buttons.hidden] = [!isShown, isShown];
    (isShown ? keep : typingIn).focus();
  }

  function onCancel(event) {
    event.preventDefault();
    if (typed() === opened) dialog.close();
    else showQuestion(true);
  }

  // On the key too, and wherever the focus is: a browser lets `cancel` be refused only once in a row.
  const onKey = (event) => dialog.open && event.key === "Escape" && !event.isComposing && onCancel(event);
  const onUnload = (event) => dialog.open && typed() !== opened && event.preventDefault();
  const untilClosed = new AbortController();
  addEventListener("keydown", onKey, { signal: untilClosed.signal });
  addEventListener("beforeunload", onUnload, { signal: untilClosed.signal });
  dialog.addEventListener("cancel", onCancel);
  dialog.addEventListener("close", () => untilClosed.abort());
  buttons.after(question);
}
