// The panel "What the network sees", and the hint.

import { Analyses } from "./analyses.js";
import { drawChart, drawPoints } from "./chart.js";
import { $, element, percent, stone } from "./dom.js";
import { authorOf, CHANCE, lead, named, points, sideName } from "./names.js";

const CANDIDATES = 5;
const LEAST_LOSS = 0.1; // of the win chance, for a move to be called the worst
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
    if (!state.seeing) {
      this.#markWorst(null);
      return this.#board.overlay();
    }

    const answers = Array.from({ length: state.moves.length + 1 }, (_, ply) => this.#analyses.at(ply));
    const chances = answers.map((answer) => chanceOf((answer?.visits ?? answer?.prior)?.value));
    if (end.result !== null) chances[state.moves.length] = chanceOf(end.result);
    const worst = setup.scale ? null : worstMove(this.#play, chances);
    const goTo = (ply) => this.#play.goTo(ply);
    if (setup.scale) drawPoints(expectedPoints(this.#play, answers), state.ply, goTo);
    else drawChart(chances, state.ply, goTo);
    this.#markWorst(worst);

    const now = answers[state.ply] ?? {};
    const { prior, visits, line = [] } = now;
    $("adviser-note").textContent = this.#aboutAdviser();
    if (setup.scale) showGain(setup, position, now);
    else showChance(setup, chances[state.ply], now);
    $("overlay-note").textContent = overlayNote(now, overlay, position);
    $("look-again").hidden = !now.error;
    $("outlook").style.visibility = position.result === null ? "" : "hidden";
    $("candidates").replaceChildren(...candidateRows(position.legal, prior?.policy, visits?.policy, line[0]));
    $("line").replaceChildren(...line.map(({ name, side }) => element("li", {}, element("span", {}, stone(side), name))));
    const layers = { line: { line }, owners: { owners: now.owners } };
    this.#board.overlay(layers[overlay] ?? { policy: now[overlay]?.policy });
  }

  #markWorst(worst) {
    $("moves").querySelectorAll("button").forEach((button, ply) => button.classList.toggle("worst", ply === worst?.ply));
    const name = this.#play.state.moves[worst?.ply];
    $("worst-move").textContent = worst ? `The worst move is ${worst.ply + 1}, ${name}. It cost ${percent(worst.loss)}.` : "";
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

function showChance(setup, chance, { prior, visits, owners, score }) {
  const raw = visits ? chanceOf(prior?.value) : null;
  const remark = owners ? `It expects ${lead(setup, Math.round(score))}.` : "A draw counts half.";
  $("chance-title").textContent = `Win chance for ${sideName(setup, 0)}`;
  $("chance").textContent = chance === null ? "–" : percent(chance);
  $("chance-note").textContent = `${remark}${raw === null ? "" : ` Before search: ${percent(raw)}.`}`;
}

// In a game for points, a value is what the mover will still get.
function showGain(setup, position, { prior, visits }) {
  const value = (visits ?? prior)?.value;
  $("chance-title").textContent = `Points still to come${setup.seats > 1 ? ` for ${sideName(setup, position.mover)}` : ""}`;
  $("chance").textContent = typeof value === "number" ? points(value * setup.scale) : "–";
  const curve = setup.discounted ? "those points, discounted," : "the final points that it expects";
  $("chance-note").textContent = `The chart shows ${curve} at each of that player's turns.`;
}

// For each turn of the shown mover: its points so far and to come, or with a discount just the latter.
function expectedPoints({ setup, position, end }, answers) {
  return answers.map((answer, ply) => {
    const isEnd = ply === end.movers.length && end.result !== null;
    const value = isEnd ? 0 : (answer?.visits ?? answer?.prior)?.value;
    const isOwn = isEnd || (end.movers[ply] ?? end.mover) === position.mover;
    if (typeof value !== "number" || !isOwn) return null;
    return value * setup.scale + (setup.discounted ? 0 : end.returns_by_ply[ply][position.mover]);
  });
}

// Return the player's move that lost the most of its win chance, as {ply, loss}, or null.
function worstMove(play, chances) {
  let worst = null;
  play.end.movers.forEach((mover, ply) => {
    const [before, after] = [chances[ply], chances[ply + 1]];
    const chosen = ![null, CHANCE].includes(authorOf(play, ply)) && play.state.moves[ply] !== "resign";
    if (!chosen || before === null || after === null) return;
    const loss = mover === 0 ? before - after : after - before;
    if (loss > (worst?.loss ?? LEAST_LOSS)) worst = { ply, loss };
  });
  return worst;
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
