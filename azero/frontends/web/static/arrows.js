// Arrows over the board, for moves from a cell to a cell. A cell is one unit wide.

import { shape } from "./dom.js";

const HEAD = 0.36;
const START = 0.28; // an arrow leaves its piece in view

// Each move has `from`, `to`, a `share` from 0 to 1 that sets its weight, and a `label`.
export function arrows(moves, width, height, turned) {
  const centre = (index) => {
    const cell = turned ? width * height - 1 - index : index;
    return [(cell % width) + 0.5, Math.floor(cell / width) + 0.5];
  };
  const most = Math.max(...moves.map(({ share }) => share));
  const parts = moves.map(({ from, to, share, label }) => arrow(centre(from), centre(to), Math.sqrt(share / most), label));
  const layers = [...parts.map(([shaft]) => shaft), ...parts.reverse().flatMap(([, ...tag]) => tag)];
  return shape("svg", { class: "arrows", viewBox: `0 0 ${width} ${height}`, "aria-hidden": true }, ...layers);
}

function arrow([x, y], [toX, toY], strength, label) {
  const length = Math.hypot(toX - x, toY - y) || 1;
  const [right, down] = [(toX - x) / length, (toY - y) / length];
  const at = (along, across) => [x + along * right - across * down, y + along * down + across * right];
  const half = 0.03 + 0.07 * strength;
  const neck = length - HEAD;
  const outline = [at(START, -half), at(neck, -half), at(neck, -half - 0.12), at(length, 0), at(neck, half + 0.12), at(neck, half), at(START, half)];
  const [cx, cy] = at(neck - 0.1, 0);
  return [
    shape("polygon", { points: outline.join(" "), opacity: 0.35 + 0.45 * strength }),
    shape("circle", { cx, cy, r: 0.17 }),
    shape("text", { x: cx, y: cy }, label),
  ];
}
