// The menus: game, board, players and saved games.

import { ask } from "./api.js";
import { $, element } from "./dom.js";

const GROUPS = { own: "Started with", shipped: "Shipped networks", baseline: "Baselines" };
const option = (value, text, more = {}) => element("option", { value, ...more }, text);

function boardName(board) {
  const [width, height, k] = board.split(/[xk]/);
  return `${width} × ${height}${k ? `, ${k} in a row` : ""}`;
}

function playerGroups(players) {
  return Object.entries(GROUPS).flatMap(([group, label]) => {
    const members = players.filter((player) => player.group === group);
    const options = members.map(({ id, name, about }) => option(id, `${name} · ${about}`));
    return options.length ? [element("optgroup", { label }, ...options)] : [];
  });
}

export class Menus {
  #play;
  #offer;
  #listed = { match: null, games: [] };

  constructor(play, offer) {
    this.#play = play;
    this.#offer = offer;
    const { state } = play;
    const onChange = (id, action) =>
      $(id).addEventListener("change", async ({ target }) => {
        try {
          await action(target.value);
        } catch (error) {
          play.fail(error);
        }
      });
    const seat = (seats) => play.change({ seats, saved: null, paused: false });

    $("game").append(...offer.games.map(({ id, title }) => option(id, title)));
    onChange("game", (game) => play.sit(game, this.#boards(game)[0]));
    onChange("size", (board) => {
      $("own-size").hidden = Boolean(board);
      return board && play.sit(state.game, board);
    });
    $("own-size").addEventListener("submit", (event) => {
      event.preventDefault();
      play.sit(state.game, $("own-board").value).catch((error) => ($("size-problem").textContent = error.message));
    });
    for (const side of [0, 1]) onChange(`seat${side}`, (id) => seat(state.seats.with(side, id || null)));
    $("swap").addEventListener("click", () => seat(state.seats.toReversed()));

    $("saved").hidden = !offer.matches.length;
    const title = ({ players, board }, index) => option(index, `${players.join(" v ")} · ${board}`);
    $("match").append(option("", "Choose a match", { disabled: true }), ...offer.matches.map(title));
    onChange("match", (match) => this.review(Number(match), 0));
    onChange("saved-game", (index) => this.review(this.#listed.match, Number(index)));
  }

  // Open a saved game, with `ply` of its moves shown.
  async review(match, index, ply = 0) {
    if (match !== this.#listed.match) await this.#list(match);
    const { first, second, board, moves } = this.#listed.games[index];
    const saved = { match, index, players: [first, second] };
    const names = moves.split(/\s+/).filter((name) => name && name !== "-");
    await this.#play.sit(this.#offer.matches[match].game, board, { moves: names, ply, saved });
  }

  // Fill the menus that depend on the board.
  build() {
    const { players, board } = this.#play.table;
    for (const side of [0, 1]) $(`seat${side}`).replaceChildren(option("", "You"), ...playerGroups(players));
    $("adviser").replaceChildren(...playerGroups(players.filter((player) => player.advises)));
    const boards = new Set([...this.#boards(this.#play.state.game), board]);
    $("size").replaceChildren(...[...boards].map((name) => option(name, boardName(name))), option("", "Another…"));
    $("size").value = board;
    if ($("own-size").contains(document.activeElement)) $("size").focus();
    $("own-size").hidden = true;
    $("size-problem").textContent = "";
  }

  draw() {
    const { game, seats, adviser, saved } = this.#play.state;
    const values = { game, adviser, seat0: seats[0], seat1: seats[1], match: saved?.match, "saved-game": saved?.index };
    for (const [id, value] of Object.entries(values)) {
      if ($(id).value !== String(value ?? "")) $(id).value = value ?? "";
    }
    $("saved-game").disabled = !saved;
  }

  #boards(game) {
    return this.#offer.games.find(({ id }) => id === game).boards;
  }

  async #list(match) {
    const games = await ask(`saved/${match}`);
    const { played } = this.#offer.matches[match];
    const title = ({ first, second, result }, index) =>
      option(index, `${index + 1}. ${result ? `${result > 0 ? first : second} wins` : "draw"}`);
    const rest = played > games.length ? [option("more", `${played - games.length} more in the file`, { disabled: true })] : [];
    this.#listed = { match, games };
    $("saved-game").replaceChildren(...games.map(title), ...rest);
  }
}
