// The notes and their links, on one screen however many there are.

import { ask } from "../api.js";
import { el } from "../dom.js";
import { selectionOf } from "../filters.js";
import { shortProject } from "../origins.js";
import { about, empty, hostBadge, meta } from "../parts.js";
import { counted, nameOf, number, plain } from "../words.js";
import { boardFor } from "./graph-board.js";

const HELP = matchMedia("(hover: none)").matches
  ? "Tap a note to see its links, and again to open it. Zoom in for more names."
  : "Point at a note to see its links, and zoom in for more names. Arrow keys move, L walks a note's links, Enter opens it.";
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SIDEWAYS_COST = 3;
const ZOOM_STEP = 1.6;
const MOST_GROUPS = 12;

export async function graph(params, place) {
  const { nodes: notes, edges: recorded, total_count: total } = await ask("graph", selectionOf(params));
  if (!notes.length) return empty("No notes", "Save one with holdover remember, or ask an agent to remember something.");

  const edges = withoutMirrors(recorded);
  const neighbours = new Map(notes.map((note) => [note.id, []]));
  for (const { source, target } of edges) {
    neighbours.get(source).push(target);
    neighbours.get(target).push(source);
  }
  const found = params.q?.trim() ? holdingWords(notes, params.q) : null;
  const board = boardFor({ groups: groupsOf(notes, params.group), edges, neighbours, found }, (place.graph ??= {}));
  const inspector = el("div", { class: "card inspector", "aria-live": "polite" }, el("p", { class: "count" }, HELP));

  let tapped;
  for (const note of notes) {
    const node = board.nodes.get(note.id);
    function inspect() {
      board.spotlight(note.id);
      const links = el("span", {}, counted(neighbours.get(note.id).length, "link"));
      inspector.replaceChildren(el("p", {}, note.title && el("strong", {}, `${note.title}: `), plain(note.summary)), about(note, links));
    }
    node.addEventListener("focus", inspect);
    node.addEventListener("blur", () => board.spotlight(null));
    node.addEventListener("pointerenter", ({ pointerType }) => pointerType === "mouse" && inspect());
    node.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && board.spotlight(null));
    node.addEventListener("click", (event) => {
      // A finger cannot point, and many dots have no name, so the first tap only says which note it is.
      if (event.pointerType !== "touch" || tapped === node) return;
      event.preventDefault();
      tapped = node;
      inspect();
    });
  }
  steerByKeys(board, neighbours);

  const shown = total > notes.length ? `The newest ${number(notes.length)} of ` : "";
  const count = `${found ? `${number(found.size)} found. ` : ""}${shown}${counted(total, "note")}, ${counted(edges.length, "link")}`;
  const hosts = [...new Set(notes.map((note) => note.host))].sort().map(hostBadge);
  const zoom = (label, name, factor) => el("button", { "aria-label": name, onclick: () => board.zoomBy(factor) }, label);
  const controls = el("div", { class: "actions" }, zoom("−", "Zoom out", 1 / ZOOM_STEP), zoom("+", "Zoom in", ZOOM_STEP), zoom("Fit", "Fit", 0));
  return [el("div", { class: "legend" }, meta(el("span", {}, count), hosts), controls), board.element, inspector];
}

/** Both notes may record a link, as with "supersedes" and "superseded by". It is drawn once. */
const withoutMirrors = (edges) => [...new Map(edges.map((edge) => [[edge.source, edge.target].sort().join(), edge])).values()];

function holdingWords(notes, query) {
  const words = query.toLowerCase().split(/\s+/);
  const holds = (text) => words.every((word) => text.toLowerCase().includes(word));
  return new Set(notes.filter((note) => holds([nameOf(note), note.summary, ...note.tags].join(" "))).map((note) => note.id));
}

/** Largest first. The smallest share a tile, where their own would have no room for a heading. */
function groupsOf(notes, by) {
  const keyOf = { host: (note) => note.host ?? "by hand", tag: (note) => (note.tags.length ? `#${note.tags[0]}` : "untagged") };
  const isByProject = !Object.hasOwn(keyOf, by);
  const groups = [...Map.groupBy(notes, isByProject ? (note) => note.project ?? "global" : keyOf[by])]
    .map(([key, members]) => ({ name: isByProject ? shortProject(key) : key, wholeName: key, notes: members }))
    .sort((one, other) => other.notes.length - one.notes.length);
  if (groups.length <= MOST_GROUPS) return groups;
  const rest = groups.splice(MOST_GROUPS - 1);
  const name = counted(rest.length, `smaller ${isByProject ? "project" : by}`);
  groups.push({ name, wholeName: name, notes: rest.flatMap((group) => group.notes) });
  return groups.sort((one, other) => other.notes.length - one.notes.length);
}

/** The graph is one stop for Tab, or it would take hundreds of presses to get past. */
function steerByKeys({ element, nodes, zoomBy }, neighbours) {
  let [tabStop] = nodes.values();
  let tour = [];
  tabStop.tabIndex = 0;
  element.addEventListener("focusin", ({ target }) => {
    if (!target.dataset.id) return;
    tabStop.tabIndex = -1;
    tabStop = target;
    tabStop.tabIndex = 0;
  });
  element.addEventListener("keydown", (event) => {
    const { id } = event.target.dataset;
    if (!id || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in DIRECTIONS) {
      event.preventDefault();
      tour = [];
      nearestToward(DIRECTIONS[event.key], event.target, [...nodes.values()])?.focus();
    } else if (event.key.toLowerCase() === "l") {
      if (!tour.includes(id)) tour = [...new Set([id, ...neighbours.get(id)])];
      nodes.get(tour[(tour.indexOf(id) + 1) % tour.length]).focus();
    } else if ("+=-".includes(event.key)) {
      zoomBy(event.key === "-" ? 1 / ZOOM_STEP : ZOOM_STEP);
      event.target.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  });
}

function nearestToward([dx, dy], from, nodes) {
  const costs = nodes.map((node) => {
    const [x, y] = [node.offsetLeft - from.offsetLeft, node.offsetTop - from.offsetTop];
    const ahead = x * dx + y * dy;
    return ahead > 1 ? ahead + SIDEWAYS_COST * Math.abs(x * dy + y * dx) : Infinity;
  });
  const least = Math.min(...costs);
  return least === Infinity ? null : nodes[costs.indexOf(least)];
}
