// All that surrounds the board: who plays, what is happening, the buttons and the list of moves.

import { sideName } from "./board.js";
import { $, element, enable, stone } from "./dom.js";

export function drawStage(play) {
  const { state, position, problem } = play;
  $("problem").hidden = !problem;
  $("problem").firstElementChild.textContent = problem;
  if (!position) return;
  drawSeats(play);
  drawMoves(play);
  $("status").textContent = status(play);
  $("status").className = position.result !== null ? "over" : play.thinking ? "thinking" : "";
  for (const id of ["to-start", "back"]) enable($(id), state.ply > 0);
  for (const id of ["forward", "to-end"]) enable($(id), state.ply < state.moves.length);
  for (const id of ["hint", "take-over"]) enable($(id), position.result === null);
  enable($("undo"), play.undoPly >= 0);
  enable($("pause"), play.end.result === null);
  $("undo").hidden = play.watching || Boolean(state.saved);
  $("take-over").hidden = !state.saved;
  $("pause").hidden = !play.watching;
  $("pause").textContent = state.paused ? "Resume" : "Pause";
}

function nameOf(play, side) {
  const { saved, seats } = play.state;
  if (saved) return saved.players[side];
  if (seats[side] !== null) return play.player(seats[side]).name;
  return seats[1 - side] === null ? sideName(play.table, side) : "You";
}

function drawSeats(play) {
  const { state, table, position } = play;
  document.querySelectorAll(".seat").forEach((seat, side) => {
    const discs = position.stones.filter((owner) => owner === side + 1).length;
    const about = (!state.saved && play.player(state.seats[side])?.about) || `plays ${sideName(table, side)}`;
    seat.querySelector("b").textContent = seat.title = nameOf(play, side);
    seat.querySelector("small").textContent = table.look === "discs" ? `Discs: ${discs} · ${about}` : about;
    seat.classList.toggle("to-move", position.result === null && position.mover === side);
  });
}

function status(play) {
  const { state, table, position } = play;
  const { result, mover, movers, last, legal } = position;
  if (result === 0) return "It is a draw.";
  if (result !== null) {
    const side = result > 0 ? 0 : 1;
    const [winner, colour] = [nameOf(play, side), sideName(table, side)];
    if (winner === "You") return "You win!";
    return winner === colour ? `${winner} wins.` : `${winner} wins as ${colour}.`;
  }
  const name = nameOf(play, mover);
  if (play.thinking) return `${name} is thinking…`;
  const played = last ? `${nameOf(play, movers.at(-1))} played ${last.name}. ` : "";
  if (state.saved || state.ply < state.moves.length) return `${played}Move ${state.ply} of ${state.moves.length}.`;
  if (!play.yours) return played + (state.paused ? "Paused." : "");
  if (legal.length === 1 && legal[0].from === null) return `${played}The only move is`;
  return played + (name === "You" ? "Your move." : `${name} to move.`);
}

function drawMoves(play) {
  const { moves, ply } = play.state;
  const list = $("moves");
  const hadFocus = list.contains(document.activeElement);
  const buttons = moves.map((name, index) => {
    const properties = {
      ariaLabel: `Move ${index + 1}: ${name}`,
      ariaCurrent: index + 1 === ply ? "step" : null,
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
