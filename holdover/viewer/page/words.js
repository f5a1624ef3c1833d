// Numbers, times and names, as people read them. Times are in the browser's zone, and in one form on every page.

export const KINDS = "fact preference decision task entity procedure snippet document summary thread".split(" ");

const DATE = new Intl.DateTimeFormat([], { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "short" });
const WEEKDAY = new Intl.DateTimeFormat([], { weekday: "long" });

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const clock = (time) => CLOCK.format(new Date(time));
export const date = (time) => DATE.format(new Date(time));
export const day = (time) => `${WEEKDAY.format(new Date(time))}, ${date(time)}`;
export const moment = (time) => `${date(time)}, ${clock(time)}`;
export const size = (bytes) => (bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`);
export const isLesson = (item) => Boolean(item.tags?.includes("lesson"));
export const isRejected = (item) => item.kind === "preference" && item.properties?.status === "rejected";
export const nameOf = (item) => item.title ?? (item.kind === "card" ? item.text.split("\n")[0].replace(/^Goal: /, "") : plain(item.summary, item));

export function kindOf(note) {
  if (note.kind === "preference") return isRejected(note) ? "Rejected rule" : note.is_candidate ? "Candidate" : "Rule";
  return isLesson(note) ? "Lesson" : capitalised(note.kind);
}

export function period(start, end) {
  if (moment(start) === moment(end)) return moment(start);
  return `${moment(start)} – ${date(start) === date(end) ? clock(end) : moment(end)}`;
}

// Code is kept whole. Bold opens before a word and closes after one, which a power or a glob does not.
const CODE_OR_BOLD = /`([^`\n]{1,400})`|(?<![\w*/)\]}])(?<!\w[([{])\*\*(?![\s*/])((?:(?!\s\*\*\S).){1,400}?)(?<![\s/(])\*\*(?![\w*/])/g;
const BLOCK_MARKS = /```\w*|^#\s|(?<=^|\s)#{2,6}\s|\|(?: ?:?-{3,}:? ?\|)+/gm;
const withoutSpans = (text) => text.replace(CODE_OR_BOLD, (_, code, bold) => code ?? withoutSpans(bold));

/** For a piece that was cut out of an item's Markdown, and so can no longer be parsed as that. A prompt is none. */
export function plain(text, { role } = {}) {
  if (role && !["assistant", "summary", "report"].includes(role)) return text;
  const words = withoutSpans(text.replace(BLOCK_MARKS, ""));
  return role ? words : words.replace(/(?<!\w)\[\[(\p{L}[^[\]]{0,200})\]\]/gu, "$1");
}
