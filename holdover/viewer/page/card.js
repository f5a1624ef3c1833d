// A session's card: its goal, its outcome and what is open, with where those come from.

import { forgetButton, muteButton } from "./actions.js";
import { ask } from "./api.js";
import { actionButton, field, openDialog } from "./dialog.js";
import { el } from "./dom.js";
import { evidenceFold } from "./evidence.js";
import { notify, withCode } from "./parts.js";
import { refresh } from "./route.js";

const LINES = { goal: "Goal", outcome: "Outcome", open: "Still open" };
const WRITERS = { person: "You wrote this card.", review: "A review wrote this card, from the whole session." };

/** `card` is what the operation `session_card` gives. `forgetting` goes to its button. */
export function cardSheet(card, forgetting) {
  const line = ([key, label]) => card[key] && [el("dt", {}, label), el("dd", {}, withCode(card[key]))];
  const asNote = { id: card.id, text: `${card.goal} ${card.outcome}` };
  return el(
    "section",
    { class: "card entry", "aria-label": "Card" },
    el("dl", { class: "lines" }, Object.entries(LINES).map(line)),
    el("p", { class: "count" }, origin(card)),
    evidenceFold("Evidence: the first request and the last answer", card.sources, asNote),
    el(
      "div",
      { class: "actions" },
      actionButton("Correct the card", () => correctCard(card.id)),
      card.is_muted && muteButton([card.note_id], true),
      card.note_id && forgetButton("Forget the written card", { ids: [card.note_id] }, forgetting),
    ),
  );
}

function origin(card) {
  if (card.written_by) return WRITERS[card.written_by];
  const why = card.is_muted ? "you marked it as not useful" : "some of the session is muted, corrected or undone";
  return card.note_id ? `This is taken from the session's messages. Its written card is not used, since ${why}.` : "This is taken from the session's messages. No review has written a card.";
}

export async function correctCard(id) {
  let card = await ask("session_card", { id });
  const input = ([name, label]) => field(label, el("textarea", { name, rows: 3, required: name === "goal", autofocus: name === "goal" }, card[name]));
  async function submit(lines) {
    try {
      await ask("correct_card", { id, version: card.version, ...lines });
    } catch (error) {
      const latest = await ask("session_card", { id }).catch(() => card);
      if (latest.version === card.version) throw error;
      card = latest;
      const theirs = Object.keys(LINES).map((key) => card[key]).filter(Boolean).join(" / ");
      throw new Error(`The card changed while you were editing, to “${theirs}”. Save again to put yours in its place.`);
    }
    notify("Saved.");
    refresh();
  }
  const body = [
    Object.entries(LINES).map(input),
    el("p", { class: "count" }, "Briefs and recaps will use your words. Only if the session goes on does a review write the card anew. Its messages and lessons stay as they are."),
    card.note_id && !card.written_by && el("p", { class: "count" }, `${origin(card)} Until that is undone, yours is not used either.`),
  ];
  await openDialog({ title: "Correct the card", body, verb: "Save", submit });
}
