// All that surrounds the board: who plays, what is happening, the buttons and the list of moves.

import { $, element, enable, stone } from "./dom.js";
import { authorOf, lead, playerOf, seated, sideName } from "./names.js";

export function drawStage(play) {
  const { state, position, problem } = play;
  $("problem").hidden = !problem;
  $("problem").firstElementChild.textContent = problem?.message ?? "";
  if (problem) $("problem").scrollIntoView({ block: "nearest" }); // on a phone the menus are far below
  if (!position) return;
  drawSeats(play);
  drawMoves(play);
  $("status").textContent = status(play);
  $("status").classList.toggle("over", position.result !== null);
  $("status").classList.toggle("thinking", Boolean(play.thinking));
  for (const id of ["to-start", "back"]) enable($(id), state.ply > 0);
  for (const id of ["forward", "to-end"]) enable($(id), state.ply < state.moves.length);
  for (const id of ["hint", "take-over"]) enable($(id), position.result === null && !position.by_chance);
  enable($("undo"), play.undoPly >= 0);
  enable($("pause"), play.end.result === null);
  $("undo").hidden = play.watching || state.reviewing;
  enable($("resign"), Boolean(play.yours));
  $("resign").hidden = !play.setup.counted || $("undo").hidden;
  $("save-sgf").hidden = !play.end.sgf || !state.moves.length;
  $("take-over").hidden = !state.reviewing;
  $("resume-review").hidden = !state.saved || state.reviewing;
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
    seat.querySelector("small").textContent = [...tallies(setup, position, side), details].join(" · ");
    seat.classList.toggle("to-move", position.result === null && position.mover === side);
  });
  $("searches").textContent = searches([playerOf(play, 0), playerOf(play, 1)]);
}

function tallies(setup, position, side) {
  if (setup.look === "discs") return [`Discs: ${position.stones.filter((owner) => owner === side + 1).length}`];
  if (!position.captures) return [];
  return [`Captures: ${position.captures[side]}`, ...(side === 1 && setup.rules.komi ? [`Komi: ${setup.rules.komi}`] : [])];
}

// Name the simulations and the aids of the two sides.
function searches(players) {
  const [first, second] = players;
  if (first.search && first.search === second.search) return `Both use ${first.search}.`;
  return players.flatMap(({ name, search }) => (search ? [`${name} uses ${search}.`] : [])).join(" ");
}

function outcome(play, result) {
  if (result === 0) return "It is a draw.";
  const side = result > 0 ? 0 : 1;
  const [{ name, you }, colour] = [playerOf(play, side), sideName(play.setup, side)];
  if (you) return "You win!";
  return name === colour ? `${name} wins.` : `${name} wins as ${colour}.`;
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

function lastMove(play) {
  const { last } = play.position;
  if (!last) return "";
  const author = authorOf(play, play.state.ply - 1);
  return author ? `${author.name} played ${last.name}. ` : `${last.name} is part of the given opening. `;
}

function status(play) {
  const { state, setup, position } = play;
  const { result, mover, legal } = position;
  const atEnd = state.ply === state.moves.length;
  if (result !== null) return outcome(play, state.reviewing ? (setup.saved.result ?? result) : result) + ending(play);
  if (state.reviewing && atEnd && setup.saved.result !== null) {
    return `${lastMove(play)}The record ends here: ${outcome(play, setup.saved.result)}`;
  }
  if (state.reviewing && !state.moves.length) return `${playerOf(play, mover).name} to move.`;
  if (state.reviewing || !atEnd) return `${lastMove(play)}Move ${state.ply} of ${state.moves.length}.`;
  const { name, you } = seated(play, mover);
  if (play.thinking && position.by_chance) return "The dice roll…";
  if (play.thinking) return `${name} is thinking…`;
  if (!play.yours) return lastMove(play) + (state.paused || play.problem ? "Paused." : "");
  if (legal.length === 1 && legal[0].from === null) return `${lastMove(play)}The only move is`;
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
      className: author ? "" : "opening",
      title: author?.name ?? "Part of the given opening",
      tabIndex: index + 1 === Math.max(1, ply) ? 0 : -1,
      onclick: () => play.goTo(index + 1),
    };
    return element("button", properties, stone(play.end.movers[index]), name);
  });
  list.replaceChildren(...buttons.map((button) => element("li", {}, button)));
  $("no-moves").hidden = moves.length > 0;
  const current = buttons[Math.max(0, ply - 1)];
  if (current) list.scrollTop = current.offsetTop - list.clientHeight / 2;
  if (hadFocus) current?.focus({ preventScroll: true });
}
