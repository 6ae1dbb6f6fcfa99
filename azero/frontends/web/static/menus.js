// The menus for the game, the board and the players. They always show the game's state.

import { ask } from "./api.js";
import { $, element } from "./dom.js";
import { menu, option } from "./select.js";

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
      seats: [0, 1].map(seatMenu),
    };
    $("game").append(...offer.games.map(({ id, title }) => option(id, title)));
    $("swap").addEventListener("click", () => play.seat(play.state.seats.toReversed()));
    $("own-size").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submitBoard($("own-board").value);
    });
  }

  // Fill the menus that depend on the board.
  build() {
    const { setup, state } = this.#play;
    for (const side of [0, 1]) $(`seat${side}`).replaceChildren(option("", "You"), ...playerGroups(setup.players));
    $("adviser").replaceChildren(...playerGroups(setup.players.filter((player) => player.advises)));
    const left = state.parked.filter(({ game }) => game === state.game).map(({ board }) => board);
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
  }

  #chooseGame(game) {
    const left = this.#play.state.parked.find((parked) => parked.game === game);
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
