// The menus of saved games.

import { ask } from "./api.js";
import { $, enable, note } from "./dom.js";
import { sideName } from "./names.js";
import { menu, option } from "./select.js";

const movesOf = ({ moves }) => moves.split(/\s+/).filter((name) => name && name !== "-");

// Say how a game ended, how long it was, and who had which side. `label` shortens a name.
function summary(game, setup, label) {
  const { first, second, result, fault, set_up: setUp } = game;
  if (fault) return "cannot be read";
  const plies = movesOf(game).length;
  const length = plies === 1 ? "1 move" : `${plies} moves`;
  if (result) {
    const [side, winner] = result > 0 ? [0, first] : [1, second];
    return `${sideName(setup, side)} wins in ${length}${winner ? ` · ${label(winner)}` : ""}`;
  }
  const seat = first ? ` · ${label(first)} as ${sideName(setup, 0)}` : "";
  if (result === 0) return `draw in ${length}${seat}`;
  return (setUp && !plies ? "a set-up board" : length) + seat;
}

export class Review {
  #play;
  #offer;
  #games = new Map(); // by match
  #listed = null; // the match whose games the menu holds
  #set;

  constructor(play, offer) {
    this.#play = play;
    this.#offer = offer;
    this.#set = {
      match: menu($("match"), (match) => this.open(Number(match))),
      game: menu($("saved-game"), (index) => this.open(this.#listed, Number(index))),
    };
    const options = offer.matches.map((match, index) => option(index, `${index + 1}. ${this.#title(match, this.#label)}`));
    $("match").append(option("", "Choose a match", { disabled: true }), ...options);
    $("saved").hidden = !offer.matches.length;
  }

  // Show a saved game after `ply` moves. By default that is the match's first, from its start,
  // and a mere position as it stands.
  async open(match, index, ply) {
    const retry = () => this.open(match, index, ply);
    let saved;
    try {
      const games = await this.#load(match);
      index ??= Math.max(0, games.findIndex(({ fault }) => !fault));
      saved = games[index];
      if (saved.fault) throw new Error(saved.fault);
    } catch (error) {
      return this.#play.fail(error, retry);
    }
    const { game, board } = this.#offer.matches[match];
    const moves = movesOf(saved);
    return this.#play.open({
      game, board, moves,
      authors: moves.map((_, index) => (index < (saved.opening_plies ?? 0) ? null : "file")),
      ply: ply ?? (saved.result === null ? moves.length : 0),
      start: [match, index],
      saved: [match, index],
      reviewing: true,
    });
  }

  // Return to the saved game where its review was left.
  resume() {
    const { saved, savedPly } = this.#play.state;
    this.open(...saved, savedPly);
  }

  draw() {
    const { state, setup } = this.#play;
    const [match, index] = state.saved ?? [];
    const games = this.#games.get(match);
    if (state.saved && !games) this.#load(match).then(() => this.draw(), () => {}); // after a reload
    if (games && match !== this.#listed) this.#list(match, games);
    this.#set.match(match);
    this.#set.game(index);
    $("saved-game").disabled = !games;
    const paired = games && !this.#offer.matches[match].source;
    note($("match-note"), paired ? this.#title(this.#offer.matches[match], (name) => name) : null);
    enable($("resume-review"), Boolean(state.saved) && !state.reviewing);
    note($("saved-note"), games?.[index].first ? summary(games[index], setup, this.#label) : null);
  }

  // Fetch a match's games, once.
  async #load(match) {
    if (!this.#games.has(match)) this.#games.set(match, await ask(`saved/${match}`));
    return this.#games.get(match);
  }

  #label = (name) => this.#offer.labels.find(([long]) => long === name)?.[1] ?? name;

  #title({ players, source, board }, called) {
    return `${source ?? players.map(called).join(" v ")} · ${board}`;
  }

  #list(match, games) {
    const unlisted = this.#offer.matches[match].played - games.length;
    const options = games.map((game, index) => option(index, `${index + 1}. ${summary(game, this.#play.setup, this.#label)}`));
    const rest = unlisted ? [option("more", `${unlisted} more, not listed`, { disabled: true })] : [];
    $("saved-game").replaceChildren(...options, ...rest);
    this.#listed = match;
  }
}
