// What the network sees. It asks about the shown position first, then about the rest of the game.

import { about, ask } from "./api.js";
import { sideName } from "./board.js";
import { drawChart } from "./chart.js";
import { $, element, percent, stone } from "./dom.js";

const CANDIDATES = 5;
const NOTES = {
  prior: "The network's first impression, in percent.",
  visits: "Where the search spent its visits, in percent.",
  line: "The play that it expects, in order.",
  none: "The board is left clear.",
};
const LACKING = { prior: "This player has no network, so no prior.", visits: "This player does not search." };

const chanceOf = (value) => (typeof value === "number" ? (1 + value) / 2 : null);

export class Insight {
  #answers = new Map(); // by the question's JSON: an analysis, or {error}
  #asking = false;
  #play;
  #board;

  constructor(play, board) {
    this.#play = play;
    this.#board = board;
  }

  forget() {
    this.#answers.clear();
  }

  // Return the analysis of the position after `ply` moves, or {error}.
  async analysis(ply) {
    const key = this.#key(ply);
    const answer = this.#answers.get(key) ?? (await ask("analysis", JSON.parse(key)).catch((error) => ({ error })));
    this.#answers.set(key, answer);
    return answer;
  }

  async refresh() {
    this.#draw();
    if (this.#asking) return;
    this.#asking = true;
    for (let ply; (ply = this.#wanted()) !== undefined; this.#draw()) await this.analysis(ply);
    this.#asking = false;
  }

  #key(ply) {
    return JSON.stringify(about(this.#play.state, ply, this.#play.state.adviser));
  }

  #wanted() {
    const { state, end, position } = this.#play;
    if (!state.seeing || !position) return undefined;
    const open = [...end.movers.keys(), ...(end.result === null ? [state.moves.length] : [])];
    for (const ply of open.sort((a, b) => Math.abs(a - state.ply) - Math.abs(b - state.ply))) {
      const answer = this.#answers.get(this.#key(ply));
      if (!answer) return ply;
      if (answer.error) break; // positions further off would only fail as slowly
    }
    return undefined;
  }

  #draw() {
    const { state, table, position, end } = this.#play;
    $("seeing").checked = state.seeing;
    $("insight-on").hidden = !state.seeing;
    $("insight-off").hidden = state.seeing;
    $("overlays").querySelector(`[value=${state.overlay}]`).checked = true;
    if (!position) return;
    if (!state.seeing) return this.#board.overlay();

    const answers = Array.from({ length: state.moves.length + 1 }, (_, ply) => this.#answers.get(this.#key(ply)));
    const chances = answers.map((answer) => chanceOf((answer?.visits ?? answer?.prior)?.value));
    if (end.result !== null) chances[state.moves.length] = chanceOf(end.result);
    drawChart(chances, state.ply, (ply) => this.#play.goTo(ply));

    const now = answers[state.ply] ?? {};
    const { prior, visits, line = [], error } = now;
    const [chance, raw] = [chances[state.ply], visits ? chanceOf(prior?.value) : null];
    $("chance-title").textContent = `Win chance for ${sideName(table, 0)}`;
    $("chance").textContent = chance === null ? "–" : percent(chance);
    $("chance-note").textContent = `A draw counts half.${raw === null ? "" : ` Before search: ${percent(raw)}.`}`;
    $("overlay-note").textContent =
      error?.message ??
      (position.result !== null ? "The game is over. Step back to look at it."
        : !line.length ? "Looking…"
        : (now[state.overlay] === null ? LACKING : NOTES)[state.overlay]);
    $("outlook").hidden = position.result !== null;
    $("candidates").replaceChildren(...candidateRows(position.legal, prior?.policy, visits?.policy));
    $("line").replaceChildren(...line.map(({ name, side }) => element("li", {}, element("span", {}, stone(side), name))));
    this.#board.overlay(state.overlay === "line" ? { line } : { policy: now[state.overlay]?.policy });
  }
}

// Always as many rows, so that the panel does not jump while an answer is on its way.
function candidateRows(legal, prior, visits) {
  const weight = (index) => (visits?.[index] ?? 0) + 0.001 * (prior?.[index] ?? 0);
  const ranked = [...legal.keys()].filter((index) => weight(index) > 0).sort((a, b) => weight(b) - weight(a));
  const bar = (share) => {
    const cell = element("td", {}, share === undefined ? "" : percent(share));
    cell.style.setProperty("--share", share ?? 0);
    return cell;
  };
  return Array.from({ length: CANDIDATES }, (_, rank) => ranked[rank]).map((index) =>
    element("tr", {}, element("th", { scope: "row" }, legal[index]?.name ?? ""), bar(prior?.[index]), bar(visits?.[index])),
  );
}
