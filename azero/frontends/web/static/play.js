// This tab's game: its state, and everything that changes it.

import { about, ask } from "./api.js";
import { seated } from "./names.js";
import { sameBoard, shelve } from "./shelf.js";

const PACE_MS = { answering: 250, watched: 600 };
const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

const NEW_GAME = {
  start: null, // the saved game whose board and komi this game starts from, as [match, index]
  moves: [],
  authors: [], // one for each move: see names.js. "file" stands for the saved game's player
  marks: [], // the stones that a person has marked dead or alive at the end
  ply: 0, // the number of moves shown
  paused: false,
  reviewing: false,
  restarted: false, // whether it took the place of the game on top of the shelf
};
const FIRST_STATE = {
  ...NEW_GAME,
  deal: 0, // it decides the start, in a game that draws one
  saved: null, // the saved game that was opened last, as [match, index]
  savedPly: 0, // where its review was left
  shelf: [], // see shelf.js
  flipped: false, // whether the board is turned from the way that suits the seats
  seeing: false,
  overlay: "visits",
};

// Events: "leave" when the shown position goes stale, "setup" when there is another board or
// other players, and "change" when there is something new to show.
export class Play extends EventTarget {
  state; // a seat in it is a player's id, or null for a person
  setup; // the board, and the players on offer
  position; // the shown position, or null while it loads
  end; // the position after the last move
  problem = null; // {message, retry}. Nobody moves until it is gone
  #shown = {}; // the last of those four that loaded, to return to if a change fails
  #questions = new AbortController();

  constructor(start) {
    super();
    this.state = { ...FIRST_STATE, ...start };
  }

  // Aborted when the shown position is left.
  get signal() {
    return this.#questions.signal;
  }

  get watching() {
    return !this.state.reviewing && !this.state.seats.includes(null);
  }

  get yours() {
    const { position, state } = this;
    return position?.result === null && !position.by_chance && !state.reviewing && state.seats[position.mover] === null;
  }

  // Whether the board is seen from the second player's side, as it is for a person who sits there.
  get fromAbove() {
    const { seats, reviewing, flipped } = this.state;
    const second = !reviewing && seats[0] !== null && seats[1] === null;
    return this.setup.from_to && second !== Boolean(flipped);
  }

  get thinking() {
    const { position, state } = this;
    const held = state.reviewing || state.paused || state.ply < state.moves.length || this.problem;
    return position?.result === null && !this.yours && !held;
  }

  // The ply of a person's last turn before the shown position, or -1.
  get undoPly() {
    const { seats, reviewing } = this.state;
    const byPerson = (side, ply) => seats[side] === null && !this.position.rolls?.includes(ply);
    return reviewing ? -1 : (this.position?.movers.findLastIndex(byPerson) ?? -1);
  }

  // With no move of a person's to take back, Undo takes back New game.
  get canUndo() {
    return this.undoPly >= 0 || (this.state.restarted && this.state.shelf.length > 0);
  }

  player(id) {
    return this.setup.players.find((player) => player.id === id);
  }

  // Go to a game and board, and take up the game that was left there.
  visit(game, board) {
    if (sameBoard(this.state, { game, board })) return this.change();
    const left = this.state.shelf.find((other) => other.waiting && sameBoard(other, { game, board }));
    return this.open({ game, board, saved: null, ...left });
  }

  // Start anew with `changes`.
  open(changes) {
    return this.change({ ...NEW_GAME, ...changes });
  }

  // Take a game from the shelf.
  bringBack(index) {
    return this.open({ ...this.state.shelf[index], restarted: false });
  }

  restart() {
    const { moves, reviewing, restarted } = this.state;
    const deal = this.setup?.random_start ? Math.floor(Math.random() * 2 ** 32) : 0;
    this.#leaveReview({ ...NEW_GAME, deal, restarted: restarted || (moves.length > 0 && !reviewing) });
  }

  mark(cell) {
    this.change({ marks: [...this.state.marks, cell] });
  }

  seat(seats) {
    this.#leaveReview({ seats, paused: false });
  }

  move(name) {
    const { moves, authors, ply } = this.state;
    const author = seated(this, this.position.mover);
    this.change({ moves: [...moves.slice(0, ply), name], authors: [...authors.slice(0, ply), author], ply: ply + 1 });
  }

  goTo(ply) {
    const within = Math.max(0, Math.min(this.state.moves.length, ply));
    if (within !== this.state.ply) this.change({ ply: within });
  }

  undo() {
    if (this.undoPly >= 0) this.change({ ...this.#cutAt(this.undoPly), restarted: false });
    else if (this.canUndo) this.bringBack(0);
  }

  // Play on from the shown position of a saved game, as the side to move and against its opponent.
  takeOver() {
    const { mover } = this.position;
    const { saved, favourite } = this.setup;
    const standIn = this.state.seats.find((id) => id !== null) ?? favourite;
    const seats = this.state.seats.map((_, side) => (side === mover ? null : (saved.players[side]?.id ?? standIn)));
    this.#leaveReview({ ...this.#cutAt(this.state.ply), seats, paused: false });
  }

  // Set what the panel shows. The position stays, and so does a player's search.
  prefer(view) {
    Object.assign(this.state, view);
    Object.assign(this.#shown.state ?? {}, view);
  }

  // Make a change, or fail and change nothing.
  async change(changes = {}) {
    const state = { ...this.state, ...(changes.moves && { marks: [] }), ...changes };
    this.state = { ...state, shelf: shelve(this.state, state) };
    this.#questions.abort();
    const { signal } = (this.#questions = new AbortController());
    this.position = this.problem = null;
    this.dispatchEvent(new Event("leave"));
    try {
      this.#show(await this.#load(signal));
    } catch (error) {
      if (signal.aborted) return;
      const wanted = this.state;
      Object.assign(this, this.#shown);
      this.fail(error, () => this.change(wanted));
    }
    if (this.thinking) this.#answer(signal);
  }

  fail({ message }, retry) {
    this.problem = { message, retry };
    this.dispatchEvent(new Event("change"));
  }

  #cutAt(ply) {
    return { moves: this.state.moves.slice(0, ply), authors: this.state.authors.slice(0, ply), ply };
  }

  #leaveReview(changes) {
    const { reviewing, ply, savedPly } = this.state;
    this.change({ ...changes, reviewing: false, savedPly: reviewing ? ply : savedPly });
  }

  async #load(signal) {
    const { state } = this;
    const { game, board, saved, ply, moves } = state;
    const before = this.#shown.state;
    const known = before && sameBoard(before, state) && String(before.saved) === String(saved);
    const setup = known ? this.setup : await ask("table", { game, board, saved }, signal);
    const plies = [...new Set([ply, moves.length])];
    const views = await Promise.all(plies.map((count) => ask("position", about(state, count), signal)));
    signal.throwIfAborted();
    const players = known ? {} : fitPlayers(state, before ?? state, setup);
    return { state: { ...state, board: setup.board, ...players }, setup, position: views[0], end: views.at(-1) };
  }

  #show(loaded) {
    const fresh = loaded.setup !== this.setup;
    Object.assign(this, (this.#shown = loaded));
    if (fresh) this.dispatchEvent(new Event("setup"));
    this.dispatchEvent(new Event("change"));
  }

  async #answer(signal) {
    const { state, position } = this;
    const answer = ask("move", about(state, state.ply, state.seats[position.mover] ?? ""), signal);
    try {
      const [{ move }] = await Promise.all([answer, sleep(this.watching ? PACE_MS.watched : PACE_MS.answering)]);
      if (!signal.aborted) this.move(move);
    } catch (error) {
      if (!signal.aborted) this.fail(error, () => this.change());
    }
  }
}

// Keep the seats and the adviser as far as a new setup has them.
function fitPlayers(state, before, setup) {
  const moved = !sameBoard(state, before);
  const resumed = state.moves.length > 0 && !state.reviewing;
  // A shipped network gives way to the one that suits the new board.
  const kept = (id) => setup.players.some((p) => p.id === id && (resumed || !moved || p.group !== "shipped"));
  const sameMatch = !moved && state.saved?.[0] === before.saved?.[0];
  const adviser = (resumed || sameMatch) && kept(state.adviser) ? state.adviser : (setup.saved?.adviser ?? setup.favourite);
  const seats = Array.from({ length: setup.seats }, (_, side) => state.seats[side]);
  return { adviser, seats: seats.map((id) => (id === null || kept(id) ? id : setup.favourite)) };
}
