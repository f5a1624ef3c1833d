// The projects and hosts that have memories, and a short name for each project that no other has.

import { ask } from "./api.js";

export const origins = { projects: [], hosts: [] };

/** If it fails, the last answer stays, and the view's own request says what is wrong. */
export async function refreshOrigins() {
  const { origins: pairs } = await ask("origins").catch(() => ({}));
  if (!pairs) return;
  const distinct = (field) => [...new Set(pairs.map((pair) => pair[field]).filter(Boolean))];
  origins.hosts = distinct("host").sort();
  origins.projects = distinct("project");
  origins.projects.sort((one, other) => shortProject(one).localeCompare(shortProject(other)));
}

/** As much of the end of its name as tells it from the others: "cli", or "acme/cli" beside "mira/cli". */
export function shortProject(project) {
  if (!project || project === "global") return "global";
  const ending = (name, parts) => name.split(/[\\/]/).filter(Boolean).slice(-parts).join("/");
  const others = ["global", ...origins.projects.filter((other) => other !== project)];
  for (let parts = 1; parts <= project.split(/[\\/]/).length; parts++) {
    const short = ending(project, parts);
    if (short && others.every((other) => ending(other, parts) !== short)) return short;
  }
  return project;
}
