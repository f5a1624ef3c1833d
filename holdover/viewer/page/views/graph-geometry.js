// Where the graph's notes sit, how its lines run, and which note an arrow key leads to.

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SIDEWAYS_COST = 3;

/** Depth first, which keeps most lines short. */
export function linkedTogether(notes, edges) {
  const waiting = new Map(notes.map((note) => [note.id, note]));
  const ordered = [];
  function visit(id) {
    if (!waiting.has(id)) return;
    ordered.push(waiting.get(id));
    waiting.delete(id);
    for (const { source, target } of edges) if (source === id || target === id) [source, target].forEach(visit);
  }
  notes.forEach((note) => visit(note.id));
  return ordered;
}

/** `reach` is the distance from the ring's upright axis, from 0 to 1. */
export function seatOnRing(index, count) {
  const row = Math.floor(index / 2);
  const height = (2 * row + 1) / Math.ceil(count / 2) - 1;
  return { side: index % 2 ? "right" : "left", row: row + 1, reach: Math.sqrt(1 - height ** 2) };
}

/** A line leaves each note toward the middle of its own ring. */
export function curveBetween(from, to, board) {
  const corner = board.getBoundingClientRect();
  const point = ([x, y]) => `${x - corner.x} ${y - corner.y}`;
  const inward = (node) => {
    const [[, y], [ringX, ringY]] = [dotOf(node), centreOf(node.parentElement)];
    return [ringX, y + Math.max(Math.min((ringY - y) / 3, 30), -30)];
  };
  return `M ${point(dotOf(from))} C ${[inward(from), inward(to), dotOf(to)].map(point).join(", ")}`;
}

export function nearestToward(key, from, nodes) {
  const [[dx, dy], [fromX, fromY]] = [DIRECTIONS[key], dotOf(from)];
  const costs = nodes.map((node) => {
    const [x, y] = dotOf(node);
    const ahead = (x - fromX) * dx + (y - fromY) * dy;
    const aside = Math.abs((x - fromX) * dy + (y - fromY) * dx);
    return ahead > 1 ? ahead + SIDEWAYS_COST * aside : Infinity;
  });
  const least = Math.min(...costs);
  return least === Infinity ? null : nodes[costs.indexOf(least)];
}

const dotOf = (node) => centreOf(node.querySelector("i"));

function centreOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}
