// The panel "What the network sees", and the hint.

import { Analyses } from "./analyses.js";
import { drawChart } from "./chart.js";
import { $, element, note, percent, stone } from "./dom.js";
import { lead, named, sideName } from "./names.js";

const CANDIDATES = 5;
const NOTES = {
  prior: "The network's first impression, in percent.",
  visits: "Where the search spent its visits, in percent.",
  line: "The play that it expects, in order.",
  owners: "Whose each point will be in the end. A larger square is surer.",
  none: "The board is left clear.",
};
const LACKING = { prior: "This player has no network, so no prior.", visits: "This player does not search.", owners: "This player does not foresee the count." };

const chanceOf = (value) => (typeof value === "number" ? (1 + value) / 2 : null);

export class Insight {
  #play;
  #board;
  #analyses;

  constructor(play, board) {
    this.#play = play;
    this.#board = board;
    this.#analyses = new Analyses(play, () => this.#draw());
    $("look-again").addEventListener("click", () => this.refresh());
  }

  refresh() {
    this.#analyses.renew();
    this.#draw();
  }

  async hint() {
    const play = this.#play;
    const { name, search } = named(play.player(play.state.adviser));
    const { signal } = play;
    $("status").textContent = `Asking ${name}…`;
    try {
      const { line } = await this.#analyses.shown(signal);
      if (signal.aborted) return;
      this.#board.hint(line[0]);
      $("status").textContent = `Hint: ${name} would play ${line[0].name}.${search ? ` It used ${search}.` : ""}`;
    } catch (error) {
      if (!signal.aborted) $("status").textContent = `No hint: ${error.message}`;
    }
  }

  #draw() {
    const { state, setup, position, end } = this.#play;
    $("seeing").checked = state.seeing;
    $("insight-on").hidden = !state.seeing;
    $("insight-off").hidden = state.seeing;
    const overlay = state.overlay === "owners" && !setup?.counted ? "visits" : state.overlay;
    $("overlays").querySelector(`[value=${overlay}]`).checked = true;
    $("owners-choice").hidden = !setup?.counted;
    if (!position) return;
    if (!state.seeing) return this.#board.overlay();

    const answers = Array.from({ length: state.moves.length + 1 }, (_, ply) => this.#analyses.at(ply));
    const chances = answers.map((answer) => chanceOf((answer?.visits ?? answer?.prior)?.value));
    if (end.result !== null) chances[state.moves.length] = chanceOf(end.result);
    drawChart(chances, state.ply, (ply) => this.#play.goTo(ply));

    const now = answers[state.ply] ?? {};
    const { prior, visits, line = [] } = now;
    const [chance, raw] = [chances[state.ply], visits ? chanceOf(prior?.value) : null];
    note($("adviser-note"), this.#aboutAdviser());
    $("chance-title").textContent = `Win chance for ${sideName(setup, 0)}`;
    $("chance").textContent = chance === null ? "–" : percent(chance);
    const remark = now.owners ? `It expects ${lead(setup, Math.round(now.score))}.` : "A draw counts half.";
    $("chance-note").textContent = `${remark}${raw === null ? "" : ` Before search: ${percent(raw)}.`}`;
    $("overlay-note").textContent = overlayNote(now, overlay, position);
    $("look-again").hidden = !now.error;
    $("outlook").hidden = position.result !== null;
    $("candidates").replaceChildren(...candidateRows(position.legal, prior?.policy, visits?.policy, line[0]));
    $("line").replaceChildren(...line.map(({ name, side }) => element("li", {}, element("span", {}, stone(side), name))));
    const layers = { line: { line }, owners: { owners: now.owners } };
    this.#board.overlay(layers[overlay] ?? { policy: now[overlay]?.policy });
  }

  // Name its search. In a review, also say if it is not who played, and why.
  #aboutAdviser() {
    const { state, setup } = this.#play;
    const { id, search } = this.#play.player(state.adviser);
    const uses = search ? `It uses ${search}.` : "";
    const reviewed = state.reviewing ? setup.saved.players.filter(({ name }) => name) : [];
    if (!reviewed.length || reviewed.some((player) => player.id === id)) return uses;
    const reasons = new Set(reviewed.map(({ absent }) => absent).filter(Boolean));
    return [uses, "It did not play this game.", ...reasons].join(" ").trim();
  }
}

function overlayNote(analysis, overlay, position) {
  if (position.result !== null) return "The game is over. Step back to look at it.";
  if (position.by_chance) return "The dice decide here.";
  if (analysis.error) return analysis.error.message;
  if (!analysis.line) return "Looking…";
  return !analysis[overlay] && overlay in LACKING ? LACKING[overlay] : NOTES[overlay];
}

// The chosen move comes first. There are always as many rows, so that the panel does not jump.
function candidateRows(legal, prior, visits, chosen) {
  const weight = (index) => {
    if (legal[index].name === chosen?.name) return 2;
    return (visits?.[index] ?? 0) + 0.001 * (prior?.[index] ?? 0);
  };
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
