// An exchange as it was lived: what was said in full, and the work and commentary between folded into a line.

import { el } from "./dom.js";
import { markdown } from "./markdown.js";
import { highlighted } from "./matches.js";
import { chip, speakerOf, statusChip } from "./parts.js";
import { clock, counted, day } from "./words.js";

const LONG_PROMPT = { characters: 1500, lines: 18 };
const VERBS = { command: "Ran", error: "Error", read: "Read", edit: "Edited", plan: "Plan", assistant: "Said" };

/**
 * `reading` has the `matcher` of a search, the `targetId` that a link named, and the `day` that was last announced.
 * It may have `beside`, which gives what to put next to a message.
 */
export function exchangeOf({ messages }, reading) {
  const parts = [];
  let folded = [];
  function closeFold() {
    if (folded.length) parts.push(fold(folded, reading));
    folded = [];
  }
  messages.forEach((message, index) => {
    if (day(message.time) !== reading.day) {
      closeFold();
      reading.day = day(message.time);
      parts.push(el("h3", { class: "day" }, reading.day));
    }
    if (!isSaidAloud(message, messages[index + 1])) return folded.push(message);
    closeFold();
    parts.push(turn(message, reading));
  });
  closeFold();
  return parts;
}

/** The agent's last words in a turn are shown even if they only say "Done", or the request would look unanswered. */
function isSaidAloud({ role, is_commentary: isCommentary }, next) {
  return role === "user" || (role === "assistant" && (!isCommentary || !next || next.role === "user"));
}

function turn(message, reading) {
  const isTarget = message.id === reading.targetId;
  const { text, role } = message;
  const isLong = role === "user" && (text.length > LONG_PROMPT.characters || text.split("\n").length > LONG_PROMPT.lines);
  const body = markdown(message.tree, reading.matcher);
  return el(
    "article",
    { class: isTarget ? "turn target" : "turn", tabindex: -1, "data-role": role, "data-status": message.status },
    el("header", {}, el("strong", {}, speakerOf(message)), time(message), statusChip(message), reading.beside?.(message)),
    isLong && !(isTarget && reading.matcher) ? clamped(body, message.id) : body,
  );
}

function clamped(body, key) {
  const more = el("button", { class: "quiet", onclick: () => box.classList.add("unclamped") }, "Show all");
  const box = el("div", { class: "clamped", "data-key": key }, body, more);
  return box;
}

function fold(messages, reading) {
  const holdsTarget = messages.some((message) => message.id === reading.targetId);
  return el(
    "details",
    { class: "work", open: holdsTarget, "data-key": messages[0].id },
    el("summary", {}, tally(messages)),
    messages.map((message) => step(message, reading)),
  );
}

function tally(messages) {
  const of = (role) => messages.filter((message) => message.role === role);
  const files = (role) => new Set(of(role).map((message) => message.text)).size;
  const failed = of("command").filter((command) => command.exit_code).length;
  const parts = [
    of("command").length && `ran ${counted(of("command").length, "command")}${failed ? ` (${failed} failed)` : ""}`,
    files("edit") && `edited ${counted(files("edit"), "file")}`,
    files("read") && `read ${counted(files("read"), "file")}`,
    of("assistant").length && counted(of("assistant").length, "remark"),
    of("report").length && counted(of("report").length, "subagent report"),
    of("plan").length && "updated its plan",
    of("summary").length && "compacted its context",
  ];
  return parts.filter(Boolean).join(" · ") || counted(messages.length, "step");
}

function step(message, reading) {
  const text = message.tree ? markdown(message.tree, reading.matcher) : el("pre", {}, highlighted(message.text, reading.matcher));
  return el(
    "div",
    { class: message.id === reading.targetId ? "step target" : "step", tabindex: -1, "data-role": message.role },
    el("span", { title: clock(message.time) }, VERBS[message.role] ?? speakerOf(message)),
    text,
    el("span", {}, Boolean(message.exit_code) && chip(`exit ${message.exit_code}`, "warm"), reading.beside?.(message)),
  );
}

const time = (message) => el("time", { datetime: message.time }, clock(message.time));
