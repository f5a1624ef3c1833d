// The notes and their links. Each group is a ring with its names outside, so names never overlap, however many.

import { ask } from "../api.js";
import { el, svg } from "../dom.js";
import { selectionOf } from "../filters.js";
import { about, empty, hostBadge, meta } from "../parts.js";
import { href } from "../route.js";
import { counted, nameOf, number, shortProject } from "../words.js";
import { curveBetween, linkedTogether, nearestToward, seatOnRing } from "./graph-geometry.js";

const HELP = "Arrow keys move between notes, L walks through a note's links, and Enter opens it.";

export async function graph(params) {
  const { nodes: notes, edges: recorded, total_count: total } = await ask("graph", selectionOf(params));
  const edges = withoutMirrors(recorded);
  if (!notes.length) return empty("No notes", "Save one with holdover remember, or ask an agent to remember something.");

  const ordered = linkedTogether(notes, edges);
  const groups = [...Map.groupBy(ordered, (note) => groupOf(note, params.group))];
  groups.sort(([, one], [, other]) => other.length - one.length);
  const lines = new Map(edges.map((edge) => [edge, svg("path", { "data-relation": edge.relation })]));
  const board = el("div", { class: "graph" }, groups.map(ring), svg("svg", { "aria-hidden": "true" }, [...lines.values()]));
  const nodes = new Map([...board.querySelectorAll(".node")].map((node) => [node.dataset.id, node]));
  const inspector = el("div", { class: "card inspector", "aria-live": "polite" }, el("p", { class: "count" }, HELP));

  new ResizeObserver(() => {
    for (const [edge, line] of lines) {
      const [from, to] = [nodes.get(edge.source), nodes.get(edge.target)];
      line.setAttribute("d", curveBetween(from, to, board));
      line.classList.toggle("across", from.parentElement !== to.parentElement);
    }
  }).observe(board);

  for (const note of notes) {
    const node = nodes.get(note.id);
    const inspect = () => {
      const near = neighboursOf(note.id, edges);
      for (const [id, other] of nodes) other.classList.toggle("near", id === note.id || near.includes(id));
      for (const [edge, line] of lines) line.classList.toggle("near", [edge.source, edge.target].includes(note.id));
      inspector.replaceChildren(el("p", {}, note.summary), about(note));
    };
    node.addEventListener("focus", inspect);
    node.addEventListener("pointerenter", inspect);
  }
  steerByKeys(board, nodes, edges);

  const shown = total > notes.length ? `The newest ${number(notes.length)} of ` : "";
  const count = `${shown}${counted(total, "note")}, ${counted(edges.length, "link")}. Pinned notes are ringed, superseded ones dimmed.`;
  const hosts = [...new Set(notes.map((note) => note.host))].sort().map(hostBadge);
  const legend = meta(el("span", {}, count), hosts);
  legend.classList.add("legend");
  return [legend, board, inspector];
}

/** Both notes may record a link, as with "supersedes" and "superseded by". It is drawn once. */
const withoutMirrors = (edges) => [...new Map(edges.map((edge) => [[edge.source, edge.target].sort().join(), edge])).values()];

function groupOf(note, by) {
  if (by === "host") return note.host ?? "by hand";
  if (by === "tag") return note.tags.length ? `#${note.tags[0]}` : "untagged";
  return note.project ?? "global";
}

function ring([name, notes]) {
  const node = (note, index) => {
    const { side, row, reach } = seatOnRing(index, notes.length);
    const data = { "data-id": note.id, "data-host": note.host, "data-status": note.status, "data-pinned": note.pinned };
    const link = { class: `node ${side}`, href: href("memory", { id: note.id }), tabindex: -1, "--row": row, "--reach": reach };
    return el("a", { ...link, ...data }, el("i", {}), el("span", {}, nameOf(note)));
  };
  const title = el("h2", { title: name }, shortProject(name), el("small", {}, counted(notes.length, "note")));
  return el("section", { class: "card" }, title, el("div", { class: "ring" }, notes.map(node)));
}

const neighboursOf = (id, edges) =>
  edges.flatMap(({ source, target }) => (source === id ? [target] : target === id ? [source] : []));

/** The graph is one stop for Tab, or it would take hundreds of presses to get past. */
function steerByKeys(board, nodes, edges) {
  let [tabStop] = nodes.values();
  let tour = [];
  tabStop.tabIndex = 0;
  board.addEventListener("focusin", ({ target }) => {
    tabStop.tabIndex = -1;
    tabStop = target;
    tabStop.tabIndex = 0;
  });
  board.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { id } = event.target.dataset;
    if (event.key.startsWith("Arrow")) {
      event.preventDefault();
      tour = [];
      nearestToward(event.key, event.target, [...nodes.values()])?.focus();
    } else if (event.key.toLowerCase() === "l") {
      if (!tour.includes(id)) tour = [...new Set([id, ...neighboursOf(id, edges)])];
      nodes.get(tour[(tour.indexOf(id) + 1) % tour.length]).focus();
    }
  });
}
