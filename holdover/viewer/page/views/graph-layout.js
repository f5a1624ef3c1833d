// Where the graph's notes sit. Groups tile the board, and each note has a seat of its own, so none can hide another.

const HEADING = 32;
const MARGIN = 10;
const ROW = 27; // A dot with a name below it.
const SEAT_SHAPE = 2.6; // Names are wide.
const AREA_FOR_A_NOTE = 720;
const NOTES_FOR_A_HEADING = 2;
const SMALLEST_SHARE = 0.035;
const SWAPS_FOR_A_NOTE = 400;

/** `groups` is largest first. The plan fills the board, and is taller only if the notes would be too close to tap. */
export function planFor(groups, neighbours, width, boardHeight) {
  const count = groups.reduce((sum, group) => sum + group.notes.length, 0);
  const height = Math.max(boardHeight, (count * AREA_FOR_A_NOTE + groups.length * 12_000) / width);
  const weights = groups.map(({ notes }) => Math.max(notes.length + NOTES_FOR_A_HEADING, count * SMALLEST_SHARE));
  const tiles = treemap(weights, { x: 0, y: 0, width, height });
  const seats = new Map();
  const seatsByGroup = groups.map(({ notes }, index) => {
    const free = seatsIn(tiles[index], notes.length);
    linkedTogether(notes, neighbours).forEach((id, order) => seats.set(id, Object.assign(free[order], { id })));
    return free;
  });
  shortenLinks(seatsByGroup, seats, neighbours);
  return { width, height, tiles, seats };
}

/** Zooming spreads the seats apart. Headings, dots and names keep their size. */
export function pointOf({ tile, across, down }, zoom) {
  return {
    x: tile.x * zoom + MARGIN + across * (tile.width * zoom - 2 * MARGIN),
    y: tile.y * zoom + HEADING + down * (tile.height * zoom - HEADING - MARGIN) - 6,
  };
}

/** A squarified treemap (Bruls, Huizing and van Wijk): strips along the shorter side, while tiles get squarer. */
function treemap(weights, space) {
  if (!weights.length) return [];
  const sum = (some) => some.reduce((total, weight) => total + weight, 0);
  const isWide = space.width > space.height * 1.4;
  const [along, depth] = isWide ? [space.height, space.width] : [space.width, space.height];
  const stripOf = (count) => {
    const thickness = (depth * sum(weights.slice(0, count))) / sum(weights);
    let offset = 0;
    return weights.slice(0, count).map((weight, _, all) => {
      const length = (along * weight) / sum(all);
      offset += length;
      return isWide
        ? { x: space.x, y: space.y + offset - length, width: thickness, height: length }
        : { x: space.x + offset - length, y: space.y, width: length, height: thickness };
    });
  };
  const worst = (strip) => Math.max(...strip.map(({ width, height }) => Math.abs(Math.log(width / height / 1.4))));
  let count = 1;
  while (count < weights.length && worst(stripOf(count + 1)) <= worst(stripOf(count))) count++;
  const strip = stripOf(count);
  const { width, height } = strip[0];
  const rest = isWide ? { x: space.x + width, width: space.width - width } : { y: space.y + height, height: space.height - height };
  return [...strip, ...treemap(weights.slice(count), { ...space, ...rest })];
}

/** In staggered rows that run back and forth, so that seats next in order are next in space. */
function seatsIn(tile, count) {
  const [width, height] = [tile.width - 2 * MARGIN, Math.max(tile.height - HEADING - MARGIN, 1)];
  const mostRows = Math.max(Math.min(Math.round(Math.sqrt((count * height * SEAT_SHAPE) / width)), Math.floor(height / ROW)), 1);
  const columns = Math.ceil(count / mostRows);
  const rows = Math.ceil(count / columns);
  const stagger = rows > 1 ? 0.5 : 0;
  return Array.from({ length: rows * columns }, (_, index) => {
    const [row, step] = [Math.floor(index / columns), index % columns];
    const column = row % 2 ? columns - 1 - step + stagger : step;
    const size = { width: width / (columns + stagger), height: height / rows };
    const seat = { tile, across: (column + 0.5) / (columns + stagger), down: (row + 0.5) / rows, ...size };
    return Object.assign(seat, pointOf(seat, 1));
  });
}

/** Depth first, which starts most lines short. */
function linkedTogether(notes, neighbours) {
  const waiting = new Set(notes.map((note) => note.id));
  const ordered = [];
  function visit(id) {
    if (!waiting.delete(id)) return;
    ordered.push(id);
    neighbours.get(id).forEach(visit);
  }
  notes.forEach((note) => visit(note.id));
  return ordered;
}

/** Simulated annealing on the lengths of the lines. Its chance is seeded, so the same notes give the same picture. */
function shortenLinks(seatsByGroup, seats, neighbours) {
  let seed = 1;
  const chance = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  function lengthFrom(seat) {
    let total = 0;
    for (const id of neighbours.get(seat.id) ?? []) {
      const other = seats.get(id);
      total += Math.sqrt((other.x - seat.x) ** 2 + (other.y - seat.y) ** 2) * (other.tile === seat.tile ? 1 : 0.3);
    }
    return total;
  }
  function swap(one, other) {
    [one.id, other.id] = [other.id, one.id];
    for (const seat of [one, other]) if (seat.id) seats.set(seat.id, seat);
  }
  for (const group of seatsByGroup) {
    const tries = group.length * SWAPS_FOR_A_NOTE;
    for (let tried = 0; tried < tries; tried++) {
      const [one, other] = [group[Math.floor(chance() * group.length)], group[Math.floor(chance() * group.length)]];
      const before = lengthFrom(one) + lengthFrom(other);
      swap(one, other);
      const tolerance = -Math.log(chance()) * one.width * (1 - tried / tries) ** 3 * 0.6;
      if (lengthFrom(one) + lengthFrom(other) >= before + (before && tolerance)) swap(one, other);
    }
  }
}
