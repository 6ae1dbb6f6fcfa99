// The adviser's analyses of this game. It is asked about the shown position first, then the rest.

import { about, ask } from "./api.js";

export class Analyses {
  #answers = new Map(); // by the question's JSON
  #errors = new Map(); // the same, but only until the page changes
  #open = null; // the question on its way: {key, controller}
  #play;
  #notify;

  constructor(play, notify) {
    this.#play = play;
    this.#notify = notify;
  }

  // Return the analysis after `ply` moves, or {error}, or undefined while there is neither.
  at(ply) {
    const key = this.#key(ply);
    return this.#answers.get(key) ?? this.#errors.get(key);
  }

  // Return the analysis of the shown position, and ask for it if need be.
  async shown(signal) {
    const key = this.#key(this.#play.state.ply);
    if (!this.#answers.has(key)) this.#answers.set(key, await ask("analysis", JSON.parse(key), signal));
    return this.#answers.get(key);
  }

  // Forget what failed, and drop a question that no longer matters most. Then ask on.
  renew() {
    const { state, watching, position } = this.#play;
    const plies = watching ? [...state.moves.keys(), state.moves.length] : [state.ply];
    const matters = state.seeing && plies.some((ply) => this.#key(ply) === this.#open?.key);
    if (!matters) {
      this.#open?.controller.abort();
      this.#open = null;
    }
    this.#errors.clear();
    if (position) this.#askNext();
  }

  async #askNext() {
    const key = this.#open ? undefined : this.#wanted();
    if (!key) return;
    const { controller } = (this.#open = { key, controller: new AbortController() });
    try {
      this.#answers.set(key, await ask("analysis", JSON.parse(key), controller.signal));
    } catch (error) {
      if (!controller.signal.aborted) this.#errors.set(key, { error });
    }
    if (controller.signal.aborted) return;
    this.#open = null;
    this.#notify();
    this.#askNext();
  }

  #key(ply) {
    return JSON.stringify(about(this.#play.state, ply, this.#play.state.adviser));
  }

  #wanted() {
    const { state, end, position } = this.#play;
    if (!state.seeing || !position) return undefined;
    const unfinished = [...end.movers.keys(), ...(end.result === null ? [state.moves.length] : [])];
    for (const ply of unfinished.sort((a, b) => Math.abs(a - state.ply) - Math.abs(b - state.ply))) {
      const answer = this.at(ply);
      if (!answer) return this.#key(ply);
      if (answer.error) break; // positions further off would only fail as slowly
    }
    return undefined;
  }
}
