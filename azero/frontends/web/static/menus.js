// The menus for the game, the board and the players. They always show the game's state.

import { ask } from "./api.js";
import { $, element } from "./dom.js";
import { menu, option } from "./select.js";

const SEATS = [0, 1, 2, 3];
const GROUPS = { own: "Started with", reviewed: "In the saved game", shipped: "Shipped networks", baseline: "Baselines" };

function boardName(board) {
  const [width, height, k] = board.split(/[xk]/);
  return `${width} × ${height}${k ? `, ${k} in a row` : ""}`;
}

function playerGroups(players) {
  return Object.entries(GROUPS).flatMap(([heading, label]) => {
    const members = players.filter(({ group }) => group === heading);
    const options = members.map((player) => option(player.id, `${player.label} · ${player.about}`, { title: player.name }));
    return options.length ? [element("optgroup", { label }, ...options)] : [];
  });
}

export class Menus {
  #play;
  #offer;
  #set;

  constructor(play, offer) {
    this.#play = play;
    this.#offer = offer;
    const seatMenu = (side) => menu($(`seat${side}`), (id) => play.seat(play.state.seats.with(side, id || null)));
    this.#set = {
      game: menu($("game"), (game) => this.#chooseGame(game)),
      board: menu($("size"), (board) => this.#chooseBoard(board)),
      seats: SEATS.map(seatMenu),
      shelf: menu($("shelf"), (index) => play.bringBack(Number(index))),
    };
    $("game").append(...offer.games.map(({ id, title }) => option(id, title)));
    $("swap").addEventListener("click", () => play.seat([...play.state.seats.slice(1), play.state.seats[0]]));
    $("own-size").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submitBoard($("own-board").value);
    });
  }

  // Fill the menus that depend on the board.
  build() {
    const { setup, state } = this.#play;
    for (const side of SEATS) {
      $(`seat${side}`).replaceChildren(option("", "You"), ...playerGroups(setup.players));
      $(`seat${side}`).parentElement.hidden = side >= setup.seats;
    }
    $("swap").hidden = setup.seats === 1;
    $("adviser").replaceChildren(...playerGroups(setup.players.filter((player) => player.advises)));
    const left = state.shelf.filter(({ game }) => game === state.game).map(({ board }) => board);
    const boards = new Set([...this.#boards(state.game), ...left, setup.board]);
    $("size").replaceChildren(...[...boards].map((name) => option(name, boardName(name))), option("", "Another…"));
    this.#closeForm();
  }

  draw() {
    const { game, board, seats, adviser } = this.#play.state;
    this.#set.game(game);
    this.#set.board($("own-size").hidden ? board : "");
    seats.forEach((id, side) => this.#set.seats[side](id));
    if ($("adviser").value !== adviser) $("adviser").value = adviser;
    this.#listShelf();
  }

  // The list is left alone unless it changed, as the menu may be open.
  #listShelf() {
    const { shelf } = this.#play.state;
    const titles = shelf.map(({ game, board, moves }) => {
      const title = this.#offer.games.find(({ id }) => id === game)?.title ?? game;
      return `${moves.length === 1 ? "1 move" : `${moves.length} moves`}, to ${moves.at(-1)} · ${title} ${board}`;
    });
    const heading = shelf.length ? "Bring one back…" : "None yet";
    const listed = [...$("shelf").options].map(({ text }) => text);
    if (String(listed) !== String([heading, ...titles])) {
      $("shelf").replaceChildren(option("", heading, { disabled: true }), ...titles.map((title, index) => option(index, title)));
    }
    $("shelf").disabled = !shelf.length;
    this.#set.shelf("");
  }

  #chooseGame(game) {
    const left = this.#play.state.shelf.find((other) => other.waiting && other.game === game);
    this.#play.visit(game, left?.board ?? this.#boards(game)[0]);
  }

  #chooseBoard(board) {
    if (!board) {
      $("own-size").hidden = false;
      return;
    }
    this.#closeForm();
    this.#play.visit(this.#play.state.game, board);
  }

  async #submitBoard(typed) {
    try {
      const { board } = await ask("table", { game: this.#play.state.game, board: typed });
      this.#chooseBoard(board);
    } catch (error) {
      $("size-problem").textContent = error.message;
    }
  }

  #closeForm() {
    if ($("own-size").contains(document.activeElement)) $("size").focus();
    $("own-size").hidden = true;
    $("size-problem").textContent = "";
  }

  #boards(game) {
    return this.#offer.games.find(({ id }) => id === game).boards;
  }
}
