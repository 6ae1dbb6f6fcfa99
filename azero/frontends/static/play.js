// This tab's game: its state, and everything that changes it.

import { about, ask } from "./api.js";

const PACE_MS = { answering: 250, watched: 600 };
const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

// Events: "table" after another board is set, "leave" when the shown position goes stale,
// "change" when there is something new to show.
export class Play extends EventTarget {
  table; // the board and its players
  position; // the shown position, or null while it loads
  end; // the position after the last move
  problem = null;
  #turn = 0; // counts changes, so that a late answer to an old question is dropped
  #tables = 0;

  constructor(start) {
    super();
    // A seat is a player's id, or null for a person. `ply` moves are shown.
    // `saved` is the arena game under review.
    this.state = { moves: [], ply: 0, paused: false, saved: null, seeing: false, overlay: "visits", ...start };
  }

  get watching() {
    return !this.state.saved && !this.state.seats.includes(null);
  }

  get yours() {
    const { position, state } = this;
    return position?.result === null && !state.saved && state.seats[position.mover] === null;
  }

  get thinking() {
    const { position, state } = this;
    const held = state.saved || state.paused || state.ply < state.moves.length || this.problem;
    return position?.result === null && !this.yours && !held;
  }

  // The ply of the last move that a person made before the shown position, or -1.
  get undoPly() {
    const { seats, saved } = this.state;
    return saved ? -1 : (this.position?.movers.findLastIndex((side) => seats[side] === null) ?? -1);
  }

  player(id) {
    return this.table.players.find((player) => player.id === id);
  }

  // Move to a game and board. If the server refuses them, this throws and nothing changes.
  async sit(game, board, changes = { moves: [], ply: 0, saved: null, paused: false }) {
    const visit = ++this.#tables;
    const table = await ask("table", { game, board });
    if (visit !== this.#tables) return;
    // A shipped network gives way to the one that suits the new board.
    const moved = game !== this.state.game || table.board !== this.state.board;
    const kept = (id) => table.players.some((p) => p.id === id && !(moved && p.group === "shipped"));
    const seats = this.state.seats.map((id) => (id === null || kept(id) ? id : table.favourite));
    const adviser = !moved && kept(this.state.adviser) ? this.state.adviser : table.favourite;
    this.table = table;
    Object.assign(this.state, { game, board: table.board, seats, adviser });
    this.dispatchEvent(new Event("table"));
    this.change(changes);
  }

  restart() {
    this.change({ moves: [], ply: 0, saved: null, paused: false });
  }

  move(name) {
    const moves = [...this.state.moves.slice(0, this.state.ply), name];
    this.change({ moves, ply: moves.length });
  }

  goTo(ply) {
    const within = Math.max(0, Math.min(this.state.moves.length, ply));
    if (within !== this.state.ply) this.change({ ply: within });
  }

  undo() {
    const ply = this.undoPly;
    if (ply >= 0) this.change({ moves: this.state.moves.slice(0, ply), ply });
  }

  // Leave a saved game at the shown position, and take the side that is to move.
  takeOver() {
    const { moves, ply, seats } = this.state;
    const opponent = seats.find((id) => id !== null) ?? this.table.favourite;
    const taken = this.position.mover ? [opponent, null] : [null, opponent];
    this.change({ moves: moves.slice(0, ply), seats: taken, saved: null, paused: false });
  }

  async change(changes = {}) {
    const state = Object.assign(this.state, changes);
    const turn = ++this.#turn;
    const stale = () => turn !== this.#turn;
    this.position = this.problem = null;
    this.dispatchEvent(new Event("leave"));
    try {
      const plies = [...new Set([state.ply, state.moves.length])];
      const views = await Promise.all(plies.map((ply) => ask("position", about(state, ply))));
      if (stale()) return;
      [this.position, this.end] = [views[0], views.at(-1)];
      const question = about(state, state.ply, state.seats[this.position.mover]);
      const answer = this.thinking && ask("move", question);
      this.dispatchEvent(new Event("change"));
      if (!answer) return;
      const [{ move }] = await Promise.all([answer, sleep(this.watching ? PACE_MS.watched : PACE_MS.answering)]);
      if (!stale()) this.move(move);
    } catch (error) {
      if (!stale()) this.fail(error);
    }
  }

  fail(error) {
    this.problem = error.message;
    this.dispatchEvent(new Event("change"));
  }
}
