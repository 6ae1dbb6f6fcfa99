// A rhombus of hexagons, with each edge in its owner's colour. The cells lie over it.

import { shape } from "./dom.js";

const ROW = Math.sqrt(3) / 2; // from one row to the next, where a hexagon is 1 wide
const RADIUS = 1 / Math.sqrt(3);

// Corners count clockwise from the top.
function corners(x, y, numbers) {
  const point = (angle) => [x + y / 2 + 0.5 + RADIUS * Math.sin(angle), (y + 0.5) * ROW - RADIUS * Math.cos(angle)];
  return numbers.map((number) => point((number * Math.PI) / 3));
}

export function hexagonGrid(width, height) {
  const [columns, rows] = [width, height].map((length) => [...Array(length).keys()]);
  const cells = rows.flatMap((y) => columns.map((x) => shape("polygon", { points: corners(x, y, [0, 1, 2, 3, 4, 5]) })));
  const edge = (side, points) => shape("polyline", { class: `side${side}`, points });
  const edges = [
    edge(1, rows.flatMap((y) => corners(0, y, [5, 4]))),
    edge(1, rows.flatMap((y) => corners(width - 1, y, [1, 2]))),
    edge(0, columns.flatMap((x) => corners(x, 0, [5, 0, 1]))),
    edge(0, columns.flatMap((x) => corners(x, height - 1, [4, 3, 2]))),
  ];
  const grid = shape("svg", { viewBox: `0 0 ${width + (height - 1) / 2} ${height * ROW}`, "aria-hidden": true });
  grid.append(...edges, ...cells);
  return grid;
}
