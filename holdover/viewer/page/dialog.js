// Buttons that change something, and the dialogs that they open.

import { el } from "./dom.js";
import { notify } from "./parts.js";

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

/** If `submit` fails, the dialog stays open with the reason, so that nothing typed is lost. */
export function openDialog({ title, body, verb, isFinal = false, submit }) {
  if (document.querySelector("dialog[open]")) return;
  const problem = el("p", { class: "problem", role: "alert" });
  const cancel = el("button", { type: "button", autofocus: isFinal, onclick: () => dialog.close() }, "Cancel");
  const confirm = el("button", { class: isFinal ? "primary danger" : "primary" }, verb);
  const buttons = el("div", { class: "actions" }, cancel, confirm);
  const form = el("form", { onsubmit }, el("h2", {}, title), body, problem, buttons);
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  // The second half of the double click that opened it may land on one of its buttons.
  buttons.addEventListener("click", (event) => event.detail > 1 && (event.preventDefault(), event.stopPropagation()), true);

  async function onsubmit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
      confirm.disabled = false;
      confirm.scrollIntoView({ block: "nearest" });
    }
  }

  document.body.append(dialog);
  dialog.showModal();
}
