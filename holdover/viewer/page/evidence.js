// The messages that a rule, a lesson or a card rests on, each leading to its place in its session.

import { ask } from "./api.js";
import { el } from "./dom.js";
import { excerpt, matcherFor } from "./matches.js";
import { branchName, hostBadge, meta, speakerOf, statusChip, when } from "./parts.js";
import { href } from "./route.js";
import { kindOf, plain } from "./words.js";

const QUOTED = 280;

/** The part of the source that is closest to what the note says. */
export function quotation(source, note) {
  const words = note.text.slice(0, QUOTED);
  return el(
    "a",
    { class: "quotation", href: href(source.role ? "session" : "memory", { id: source.id, q: words }) },
    el("p", {}, excerpt(plain(source.text, source), matcherFor(words), QUOTED)),
    meta(
      el("span", {}, source.role ? speakerOf(source) : kindOf(source)),
      statusChip(source),
      hostBadge(source.host),
      branchName(source.branch),
      when(source.time),
    ),
  );
}

/** In the order in which they were said. One that cannot be read, as on a machine that lacks it, says why. */
export async function quotations(ids, note) {
  const read = await Promise.allSettled(ids.map((id) => ask("read", { id, span: "message" })));
  const sources = read.flatMap(({ value }) => value ?? []).sort((one, other) => one.time.localeCompare(other.time));
  const problems = read.flatMap(({ reason }) => (reason ? el("p", { class: "count" }, reason.message) : []));
  return el("div", { class: "evidence" }, sources.map((source) => quotation(source, note)), problems);
}

/** They are fetched when it is first opened. */
export function evidenceFold(label, ids, note) {
  const fold = el("details", { class: "more", "data-key": `evidence ${note.id}` }, el("summary", {}, label));
  fold.addEventListener("toggle", async () => fold.append(await quotations(ids, note)), { once: true });
  return ids.length > 0 && fold;
}
