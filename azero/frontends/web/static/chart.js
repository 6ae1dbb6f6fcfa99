// The first player's win chance over the game.

import { $, shape } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [34, 294, 7, 97];
const MIN_PLIES = 8;

// `chances` has one entry per position: 0 to 1, or null where it is not known yet.
export function drawChart(chances, ply, goTo) {
  const span = Math.max(MIN_PLIES, chances.length - 1);
  const x = (index) => LEFT + ((RIGHT - LEFT) * index) / span;
  const y = (chance) => BOTTOM - (BOTTOM - TOP) * chance;
  const known = [...chances.keys()].filter((index) => chances[index] !== null);
  const points = known.map((index) => `${x(index)},${y(chances[index])}`).join(" ");
  const parts = [0, 0.5, 1].flatMap((level) => [
    shape("line", { class: "rule", x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) }),
    shape("text", { x: LEFT - 5, y: y(level) + 3.5 }, `${100 * level}%`),
  ]);
  parts.push(shape("line", { class: "now", x1: x(ply), x2: x(ply), y1: TOP, y2: BOTTOM }));
  if (known.length) {
    const area = `${x(known[0])},${y(0.5)} ${points} ${x(known.at(-1))},${y(0.5)}`;
    parts.push(shape("polygon", { points: area }), shape("polyline", { points }));
  }
  if (chances[ply] !== null) parts.push(shape("circle", { cx: x(ply), cy: y(chances[ply]), r: 4 }));
  $("chart").replaceChildren(...parts);
  $("chart").onclick = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform($("chart").getScreenCTM().inverse());
    goTo(Math.round(((point.x - LEFT) / (RIGHT - LEFT)) * span));
  };
}
