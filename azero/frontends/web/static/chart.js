// The first player's win chance over the game, or the points that a seat should end with.

import { $, shape } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [34, 294, 7, 97];
const MIN_PLIES = 8;
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const PERCENT = { labels: ["0%", "50%", "100%"], level: 0.5 };

// Draw numbers of any size, which are null where they are not known yet.
export function drawPoints(numbers, ply, goTo) {
  const known = numbers.filter((number) => number !== null);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
  const [middle, range] = [(low + high) / 2, Math.max(high - low, 0.02 * Math.abs(high)) || 1];
  const labels = [-0.5, 0, 0.5].map((side) => SHORT.format(middle + side * range));
  const shares = numbers.map((number) => (number === null ? null : 0.5 + (number - middle) / range));
  drawChart(shares, ply, goTo, { labels, level: 0 });
}

// `chances` has one entry per position: 0 to 1, or null where it is not known yet.
export function drawChart(chances, ply, goTo, axis = PERCENT) {
  const span = Math.max(MIN_PLIES, chances.length - 1);
  const x = (index) => LEFT + ((RIGHT - LEFT) * index) / span;
  const y = (chance) => BOTTOM - (BOTTOM - TOP) * chance;
  const known = [...chances.keys()].filter((index) => chances[index] !== null);
  const points = known.map((index) => `${x(index)},${y(chances[index])}`).join(" ");
  const parts = [0, 0.5, 1].flatMap((level, index) => [
    shape("line", { class: "rule", x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) }),
    shape("text", { x: LEFT - 5, y: y(level) + 3.5 }, axis.labels[index]),
  ]);
  parts.push(shape("line", { class: "now", x1: x(ply), x2: x(ply), y1: TOP, y2: BOTTOM }));
  if (known.length) {
    const area = `${x(known[0])},${y(axis.level)} ${points} ${x(known.at(-1))},${y(axis.level)}`;
    parts.push(shape("polygon", { points: area }), shape("polyline", { points }));
  }
  if (chances[ply] !== null) parts.push(shape("circle", { cx: x(ply), cy: y(chances[ply]), r: 4 }));
  $("chart").replaceChildren(...parts);
  $("chart").onclick = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform($("chart").getScreenCTM().inverse());
    goTo(Math.round(((point.x - LEFT) / (RIGHT - LEFT)) * span));
  };
}
