// All that surrounds the board: who plays, what is happening, the buttons and the list of moves.

import { $, element, enable, stone } from "./dom.js";
import { authorOf, CHANCE, lead, playerOf, points, seated, sideName } from "./names.js";

const MIN_LINES = 3;

// Size all that depends on the game. Nothing moves from then on, whatever happens in it.
export function buildStage(setup) {
  const seat = (_, side) => element("div", { className: "seat" }, stone(side), element("b"), element("small"));
  $("seats").replaceChildren(...Array.from({ length: setup.seats }, seat));
  $("picture").style.setProperty("--lines", Math.max(MIN_LINES, setup.text_lines + 1));
  $("choices").hidden = !setup.has_buttons;
  $("resign").hidden = !(setup.counted || setup.look === "pieces");
  $("flip").hidden = !setup.from_to;
  $("save-record").hidden = !setup.record_suffix;
  $("save-record").textContent = `Save as ${setup.record_suffix?.toUpperCase()}`;
}

export function drawStage(play) {
  const { state, position, problem } = play;
  $("problem").hidden = !problem;
  $("problem").firstElementChild.textContent = problem?.message ?? "";
  if (!position) return;
  drawSeats(play);
  drawMoves(play);
  $("status").textContent = status(play);
  $("status").classList.toggle("over", position.result !== null);
  $("status").classList.toggle("thinking", Boolean(play.thinking));
  for (const id of ["to-start", "back"]) enable($(id), state.ply > 0);
  for (const id of ["forward", "to-end"]) enable($(id), state.ply < state.moves.length);
  for (const id of ["hint", "take-over"]) enable($(id), position.result === null && !position.by_chance);
  enable($("undo"), play.canUndo);
  enable($("pause"), play.end.result === null);
  $("undo").hidden = play.watching || state.reviewing;
  enable($("resign"), Boolean(play.yours) && state.ply === state.moves.length);
  $("take-over").hidden = !state.reviewing;
  $("pause").hidden = !play.watching;
  $("pause").textContent = state.paused ? "Resume" : "Pause";
}

function drawSeats(play) {
  const { setup, position } = play;
  document.querySelectorAll(".seat").forEach((seat, side) => {
    const { name, fullName, about } = playerOf(play, side);
    const details = about || `plays ${sideName(setup, side)}`;
    seat.title = fullName ?? name;
    seat.querySelector("b").textContent = name;
    seat.querySelector("small").replaceChildren(...[...tallies(setup, position, side), details].map((text) => element("span", {}, text)));
    seat.classList.toggle("to-move", position.result === null && position.mover === side);
  });
  $("searches").textContent = searches(play.state.seats.map((_, side) => playerOf(play, side)));
}

function tallies(setup, position, side) {
  if (setup.look === "discs") return [`Discs: ${position.stones.filter((owner) => owner === side + 1).length}`];
  if (position.returns) return [`Points: ${points(position.returns[side])}`];
  if (!position.captures) return [];
  const { komi, handicap } = position.rules;
  const extra = side === 1 && komi !== undefined ? [`Komi: ${komi}${handicap ? ` + ${handicap}` : ""}`] : [];
  return [`Captures: ${position.captures[side]}`, ...extra];
}

// Name the simulations and the aids of each side.
function searches(players) {
  const [first, second] = players;
  if (players.length === 2 && first.search && first.search === second.search) return `Both use ${first.search}.`;
  return [...new Set(players.flatMap(({ name, search }) => (search ? [`${name} uses ${search}.`] : [])))].join(" ");
}

function outcome(play, result) {
  const { returns } = play.position;
  if (returns) return `The game is over. ${returns.map((own, side) => `${playerOf(play, side).name}: ${points(own)}`).join(", ")}.`;
  const why = play.position.ending ? ` ${play.position.ending}` : "";
  if (result === 0) return `It is a draw${why}.`;
  const side = result > 0 ? 0 : 1;
  const [{ name, you }, colour] = [playerOf(play, side), sideName(play.setup, side)];
  if (you) return `You win${why}!`;
  return name === colour ? `${name} wins${why}.` : `${name} wins as ${colour}${why}.`;
}

// Say how a game ended, where the board does not show it.
function ending({ setup, position }) {
  const { resigned, mover, count } = position;
  if (resigned) return ` ${sideName(setup, mover)} resigned.`;
  if (!count) return "";
  const counted = ` The count is ${lead(setup, count.score)}`;
  if (!count.dead.length) return `${counted}.`;
  const stones = count.dead.length === 1 ? "1 dead stone" : `${count.dead.length} dead stones`;
  return `${counted} without ${stones}, and ${lead(setup, count.strict_score)} as the board stands.`;
}

// A record's own result stands, whatever the board is counted as here.
function recordedCount({ setup }) {
  const { result, margin } = setup.saved;
  const score = result * parseFloat(margin);
  return Number.isFinite(score) ? `The record's count is ${lead(setup, score)}.` : "So the record says.";
}

// Name whose turn it was when the dice decided a ply.
function roller(play, ply) {
  const side = play.end.movers[ply] ?? play.end.mover;
  const { name, you } = playerOf(play, side);
  const colour = sideName(play.setup, side);
  if (you) return "you";
  return name === colour ? name : `${name} (${colour})`;
}

function lastMove(play) {
  const { last } = play.position;
  if (!last) return "";
  const author = authorOf(play, play.state.ply - 1);
  if (author === CHANCE) return `Chance played ${last.name} for ${roller(play, play.state.ply - 1)}. `;
  const check = play.position.checked.length ? "Check! " : "";
  return author ? `${author.name} played ${last.name}. ${check}` : `${last.name} is part of the given opening. `;
}

function status(play) {
  const { state, setup, position } = play;
  const { result, mover, legal } = position;
  const atEnd = state.ply === state.moves.length;
  const told = state.reviewing && atEnd && !state.marks.length ? setup.saved.result : null;
  if (told !== null && result === null) return `${lastMove(play)}The record ends here: ${outcome(play, told)}`;
  if (told !== null && position.count) return `${outcome(play, told)} ${recordedCount(play)}`;
  if (result !== null) return outcome(play, result) + ending(play);
  if (state.reviewing && !state.moves.length) return `${playerOf(play, mover).name} to move.`;
  if (state.reviewing || !atEnd) return `${lastMove(play)}Move ${state.ply} of ${state.moves.length}.`;
  const { name, you } = seated(play, mover);
  if (play.thinking && position.by_chance) return `The dice roll for ${roller(play, state.ply)}…`;
  if (play.thinking) return `${name} is thinking…`;
  if (!play.yours) return lastMove(play) + (state.paused || play.problem ? "Paused." : "");
  if (legal.length === 1 && legal[0].from === null) return `${lastMove(play)}The only move is ${legal[0].name}.`;
  return lastMove(play) + (you ? "Your move." : `${name} to move.`);
}

function drawMoves(play) {
  const { moves, ply } = play.state;
  const list = $("moves");
  const hadFocus = list.contains(document.activeElement);
  const buttons = moves.map((name, index) => {
    const author = authorOf(play, index);
    const properties = {
      ariaLabel: `Move ${index + 1}: ${name}`,
      ariaCurrent: index + 1 === ply ? "step" : null,
      className: author === CHANCE ? "roll" : author ? "" : "opening",
      title: author === CHANCE ? `Chance, for ${roller(play, index)}` : (author?.name ?? "Part of the given opening"),
      tabIndex: index + 1 === Math.max(1, ply) ? 0 : -1,
      onclick: () => play.goTo(index + 1),
    };
    return element("button", properties, stone(play.end.movers[index]), name);
  });
  list.replaceChildren(...buttons.map((button, index) => element("li", {}, element("small", { ariaHidden: "true" }, index + 1), button)));
  const current = buttons[Math.max(0, ply - 1)];
  if (current) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  if (hadFocus) current?.focus({ preventScroll: true });
}
