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
export const nameOf = (item) => item.title ?? plain(item.summary);

export function period(start, end) {
  if (moment(start) === moment(end)) return moment(start);
  return `${moment(start)} – ${date(start) === date(end) ? clock(end) : moment(end)}`;
}

/** For a piece that was cut out of Markdown, and so can no longer be parsed as that. */
export const plain = (text) =>
  text
    .replace(/```\w*|`|\*\*|(?<=^|\s)#{1,6}\s|\|?(?:\s*:?-{3,}:?\s*\|)+/g, "")
    .replace(/\[\[([^\]]+)\]\]/g, "$1");
