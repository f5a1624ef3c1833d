// Numbers, times and names, as people read them.

export const KINDS = "fact preference decision task entity procedure snippet document summary thread".split(" ");

const UNITS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3_600, minute: 60 };

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const clock = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" });
export const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "full" });
export const size = (bytes) => (bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`);
export const shortProject = (project) => project?.split(/[\\/]/).filter(Boolean).at(-1) ?? "global";
export const nameOf = (item) => item.title ?? item.summary;

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const unit = Object.keys(UNITS).find((name) => seconds >= UNITS[name]);
  return unit ? `${counted(Math.floor(seconds / UNITS[unit]), unit)} ago` : "just now";
}
