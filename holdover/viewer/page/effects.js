// All that an action would change, as its dialog lists it. Every note is named, a rule in full; only messages are ever folded.

import { ask } from "./api.js";
import { el } from "./dom.js";
import { speakerOf } from "./parts.js";
import { counted, isLesson, kindOf, nameOf } from "./words.js";

const MESSAGES_UNFOLDED = 6;
const HEADINGS = {
  erased: "Erased for good",
  shortened: "Loses the part that says it",
  "loses evidence": "Stays, with less evidence",
  "in force": "Comes into force",
  rejected: "Rejected",
  "out of force": "Stops being a rule",
  superseded: "Marked as superseded",
  muted: "No longer injected",
  allowed: "May be injected again",
  "holds again": "Holds again",
  "left out": "No longer has room at the start of a session",
  "let in": "Has room at the start of a session again",
  "set aside": "Written cards that are no longer used, as they may say the same",
  "used again": "Written cards that are used again, unless more of their session is withheld",
  "partly withheld": "In these, the sentences that say the same are no longer injected",
  "partly allowed": "In these, the sentences that say the same may be injected again",
};

export const effectsOf = async (action, chosen) => (await ask("effects", { action, ...chosen })).effects;

/** `update` asks `foresee` again, and says whether that brought any effect which was not on show. */
export function forecast(foresee) {
  const element = el("div", { class: "effects", "aria-live": "polite" });
  let [shown, latest] = [new Set(), 0];
  async function update() {
    const [asked, seen] = [++latest, shown];
    // A message's words never change, but a note's may have since they were shown.
    const effects = new Map((await foresee()).map((effect) => [`${effect.change} ${effect.id} ${effect.text}`, effect]));
    const isNew = [...effects.keys()].some((key) => !seen.has(key));
    if (asked === latest && (isNew || effects.size !== shown.size)) {
      shown = new Set(effects.keys());
      const groups = Map.groupBy(effects.values(), (effect) => effect.change);
      element.replaceChildren(...Object.keys(HEADINGS).filter((change) => groups.has(change)).map((change) => group(change, groups.get(change))));
    }
    return isNew;
  }
  return { element, update };
}

function group(change, items) {
  const notes = items.filter((item) => item.kind !== "message");
  const messages = items.filter((item) => item.kind === "message");
  const isFolded = messages.length > MESSAGES_UNFOLDED;
  return el(
    "section",
    { "aria-label": HEADINGS[change], "data-change": change },
    el("h3", {}, HEADINGS[change]),
    el("ul", {}, (isFolded ? notes : items).map(row)),
    isFolded && el("details", { class: "more" }, el("summary", {}, counted(messages.length, "message")), el("ul", {}, messages.map(row))),
  );
}

function row(item) {
  const words = item.kind === "preference" || isLesson(item) ? item.text : nameOf(item);
  return el("li", {}, el("strong", {}, item.role ? speakerOf(item) : kindOf(item)), el("span", {}, words));
}
