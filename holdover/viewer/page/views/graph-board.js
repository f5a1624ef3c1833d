// Drawing the graph on a board of fixed size, which zooms and pans. It shows as many names as can be read.

import { el, svg } from "../dom.js";
import { href } from "../route.js";
import { nameOf, number } from "../words.js";
import { planFor, pointOf } from "./graph-layout.js";

const MOST_ZOOM = 10;
const SHORTEST_DRAG = 5;
const TWO_LINES = 48;
const MANY_NOTES = 120;
const NAME = { narrowest: 96, usual: 150, widest: 240, height: 16 };
const ruler = document.createElement("canvas").getContext("2d");

/** `view` holds the zoom and the scroll offsets, and outlives the board. `found` are the ids that a query picks. */
export function boardFor({ groups, edges, neighbours, found }, view) {
  const notes = groups.flatMap((group) => group.notes);
  const nodes = new Map(notes.map((note) => [note.id, nodeFor(note, found)]));
  const lines = new Map(edges.map((edge) => [edge, svg("path", { "data-relation": edge.relation })]));
  const tiles = groups.map((group, index) => tileFor(group, () => zoomToTile(index)));
  const sheet = el("div", { class: "sheet-of-notes" }, tiles, svg("svg", { "aria-hidden": "true" }, [...lines.values()]), [...nodes.values()]);
  const element = el("div", { class: "graph", tabindex: -1, onscroll: () => Object.assign(view, scrollOf(element)) }, sheet);
  const weight = (note) => (found?.has(note.id) ? 1000 : 0) + (note.pinned ? 4 : 0) + neighbours.get(note.id).length - (note.status === "current" ? 0 : 5);
  const byImportance = notes.toSorted((one, other) => weight(other) - weight(one)).map((note) => note.id);
  const isCrowded = notes.length > MANY_NOTES;
  let plan;
  let near = [];

  function draw() {
    const { zoom } = view;
    setBox(sheet, { x: 0, y: 0, width: plan.width, height: plan.height }, zoom);
    tiles.forEach((tile, index) => setBox(tile, plan.tiles[index], zoom));
    for (const [id, node] of nodes) setBox(node, pointOf(plan.seats.get(id), zoom), 1);
    for (const [edge, line] of lines) {
      const [from, to] = [plan.seats.get(edge.source), plan.seats.get(edge.target)];
      line.setAttribute("d", curve(pointOf(from, zoom), pointOf(to, zoom)));
      line.classList.toggle("across", from.tile !== to.tile);
    }
    showNames();
  }

  /** The most important first, each only where it touches no other. Pointing adds names, and takes none from under the pointer. */
  function showNames() {
    const taken = [];
    ruler.font = `12px ${getComputedStyle(element).fontFamily}`;
    function showName(id, isWanted) {
      const node = nodes.get(id);
      const box = nameBox(node.textContent, plan.seats.get(id), view.zoom);
      const [gapX, gapY] = box.overhangs && isCrowded && !isWanted ? [20, 24] : [2, 0];
      const touches = (other) => Math.abs(other.y - box.y) < NAME.height + gapY && other.x < box.x + box.width + gapX && box.x < other.x + other.width + gapX;
      const isNamed = (isWanted || !found) && !taken.some(touches);
      node.classList.toggle("named", isNamed);
      if (!isNamed) return false;
      taken.push(box);
      node.classList.toggle("roomy", !box.overhangs && plan.seats.get(id).height * view.zoom > TWO_LINES);
      setBox(node.lastChild, { x: box.shift, width: box.width }, 1);
      return true;
    }
    const unnamed = new Set(byImportance.filter((id) => !showName(id, found?.has(id))));
    for (const id of near) if (unnamed.delete(id)) showName(id, true);
  }

  /** The point of the board at `x` and `y` stays where it is. */
  function zoomTo(wanted, x = element.clientWidth / 2, y = element.clientHeight / 2) {
    const zoom = Math.min(Math.max(wanted, 1), MOST_ZOOM);
    const [{ left, top }, growth] = [scrollOf(element), zoom / view.zoom];
    view.zoom = zoom;
    draw();
    element.scrollTo((left + x) * growth - x, (top + y) * growth - y);
  }

  function zoomToTile(index) {
    const tile = plan.tiles[index];
    const fitting = Math.min(element.clientWidth / tile.width, element.clientHeight / tile.height);
    zoomTo(Math.max(fitting, view.zoom * 1.5));
    element.scrollTo(tile.x * view.zoom, tile.y * view.zoom);
  }

  /** Brings out a note and its links, or with no id, none. */
  function spotlight(id) {
    near = id ? [id, ...neighbours.get(id)] : [];
    element.classList.toggle("spotlit", Boolean(id));
    for (const [other, node] of nodes) node.classList.toggle("near", near.includes(other));
    for (const [edge, line] of lines) line.classList.toggle("near", edge.source === id || edge.target === id);
    showNames();
  }

  function fit() {
    if (!element.isConnected) return;
    const { left = 0, top = 0 } = view;
    plan = planFor(groups, neighbours, element.clientWidth, element.clientHeight);
    draw();
    const [first] = view.top === undefined && found ? found : [];
    element.scrollTo(left, first ? plan.seats.get(first).y - element.clientHeight / 2 : top);
  }

  view.zoom ??= 1;
  new ResizeObserver(fit).observe(element, { box: "border-box" });
  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // A pinch on a touchpad comes as this too.
    event.preventDefault();
    const corner = element.getBoundingClientRect();
    zoomTo(view.zoom * Math.exp(-Math.max(Math.min(event.deltaY, 30), -30) / 100), event.clientX - corner.x, event.clientY - corner.y);
  });
  panByDragging(element, sheet);
  element.classList.toggle("crowded", isCrowded);
  return { element, nodes, spotlight: (id) => plan && spotlight(id), zoomBy: (factor) => zoomTo(view.zoom * factor) };
}

/** The board moves with the mouse, so a drag ends on the very note that it began on, which a browser calls a click. */
function panByDragging(element, sheet) {
  let start;
  let hasDragged = false;
  sheet.addEventListener("pointerdown", ({ pointerType, button, clientX: x, clientY: y }) => {
    start = pointerType === "mouse" && button === 0 ? { x, y, ...scrollOf(element) } : null;
    hasDragged = false;
  });
  sheet.addEventListener("pointermove", ({ buttons, pointerId, clientX: x, clientY: y }) => {
    if (buttons !== 1) start = null;
    if (!start || (!hasDragged && Math.hypot(x - start.x, y - start.y) < SHORTEST_DRAG)) return;
    hasDragged = true;
    sheet.setPointerCapture(pointerId);
    element.scrollTo(start.left + start.x - x, start.top + start.y - y);
  });
  function onClick(event) {
    if (!hasDragged || !event.detail) return; // Enter on a note makes a click with no `detail`.
    event.preventDefault();
    event.stopPropagation();
  }
  sheet.addEventListener("click", onClick, true);
}

function nodeFor(note, found) {
  const data = { "data-id": note.id, "data-host": note.host, "data-status": note.status, "data-pinned": note.pinned };
  const link = { href: href("memory", { id: note.id }), "aria-label": nameOf(note), tabindex: -1, draggable: "false" };
  return el("a", { class: found && !found.has(note.id) ? "node faded" : "node", ...link, ...data }, el("i", {}), el("span", {}, nameOf(note)));
}

function tileFor({ name, wholeName, notes }, onclick) {
  const button = el("button", { title: `Zoom in on ${wholeName}`, tabindex: -1, onclick }, el("span", {}, name), el("small", {}, number(notes.length)));
  return el("section", {}, el("h2", {}, button));
}

/** Below its dot, and within its group. */
function nameBox(name, seat, zoom) {
  const { x, y } = pointOf(seat, zoom);
  const [left, right] = [seat.tile.x * zoom + 8, (seat.tile.x + seat.tile.width) * zoom - 8];
  const room = seat.width * zoom - 6;
  const overhangs = room < NAME.narrowest;
  const width = Math.min(ruler.measureText(name).width + 8, overhangs ? NAME.usual : room, NAME.widest, right - left);
  const start = Math.min(Math.max(x - width / 2, left), right - width);
  return { x: start, y, width, shift: start - x, overhangs };
}

/** Slightly bowed, or a line along a row would seem to join every note that it passes. */
function curve(from, to) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const bow = Math.min(0.16, 30 / Math.hypot(dx, dy)) * (dx < 0 ? -1 : 1);
  return `M ${from.x} ${from.y} Q ${from.x + dx / 2 + dy * bow} ${from.y + dy / 2 - dx * bow} ${to.x} ${to.y}`;
}

const scrollOf = (element) => ({ left: element.scrollLeft, top: element.scrollTop });

function setBox(element, box, zoom) {
  for (const [name, value] of Object.entries(box)) element.style.setProperty(`--${name}`, `${value * zoom}px`);
}
