// The board: it draws a position with its overlays, and turns clicks and keys into moves.

import { arrows } from "./arrows.js";
import { $, element, once, stone } from "./dom.js";
import { allowDragging } from "./dragging.js";
import { hexagonGrid } from "./hexagons.js";
import { sideName } from "./names.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const MOST_ARROWS = 5;

// Both colours get the solid figure. The selector after it keeps a pawn from turning into an emoji.
const solid = (symbol) => symbol.replace(/[♔-♟]/u, (figure) => `${"♚♛♜♝♞♟"[(figure.codePointAt(0) - 0x2654) % 6]}\ufe0e`);

// A game's own symbol stands on its owner's stone, or alone.
function piece(owner, symbol, look) {
  if (look === "pieces" && symbol) return [element("span", { className: `figure owner${owner}` }, solid(symbol))];
  const text = symbol ? [element("span", { className: `symbol owner${owner}` }, symbol)] : [];
  text[0]?.style.setProperty("--letters", [...symbol].length);
  return [...(owner ? [stone(owner - 1)] : []), ...text];
}

export class Board {
  #cells = [];
  #offered = [];
  #picked = null; // the cell that a from-to move starts on
  #turned = false;
  #setup;
  #position;
  #on;
  #chosen; // the name on the button that was pressed last

  // `on` has what to do for a `move`, to `mark` a stone, and to `refuse` a move with a sentence.
  constructor(on) {
    this.#on = on;
    $("board").addEventListener("keydown", (event) => this.#key(event));
    allowDragging($("board"), {
      canLift: (cell) => this.#setup.from_to && this.#movesAt(this.#cells.indexOf(cell)).length > 0,
      lift: (cell) => this.offer(this.#offered, this.#cells.indexOf(cell)),
      drop: (cell) => this.#drop(this.#cells.indexOf(cell)),
    });
  }

  // Lay out the cells of a new board.
  build(setup) {
    const [width, height] = [setup.columns.length, setup.rows.length];
    this.#setup = setup;
    this.#cells = Array.from({ length: width * height }, (_, index) => {
      const cell = element("div", { className: "cell", role: "gridcell", tabIndex: -1 });
      cell.classList.toggle("star", setup.stars.includes(index));
      cell.classList.toggle("dark", (height - 1 - Math.floor(index / width) + (index % width)) % 2 === 0);
      cell.addEventListener("click", once(() => this.#press(index)));
      cell.addEventListener("focus", () => this.#rove(index));
      return cell;
    });
    const row = (_, y) => element("div", { role: "row" }, ...this.#cells.slice(y * width, (y + 1) * width));
    const labels = (texts) => texts.map((text) => element("span", {}, text));
    $("board").replaceChildren(...setup.rows.map(row));
    [...$("board").children].forEach((own, y) => own.style.setProperty("--row", y));
    if (setup.look === "hexagons") $("board").prepend(hexagonGrid(width, height));
    $("row-labels").replaceChildren(...labels(setup.rows));
    [...$("row-labels").children].forEach((own, y) => own.style.setProperty("--row", y));
    $("column-labels").replaceChildren(...labels(setup.columns));
    $("stage").style.setProperty("--width", width);
    $("stage").style.setProperty("--height", height);
    document.body.dataset.look = setup.look;
    this.#rove(Math.floor((height - 1) / 2) * width + Math.floor((width - 1) / 2));
  }

  // Show the board from the second player's side, or from the first's.
  turn(turned) {
    this.#turned = turned;
    $("frame").classList.toggle("turned", turned);
  }

  // Draw a position. Its moves can be played only if it is `yours`.
  show(position, yours) {
    this.#position = position;
    this.#cells.forEach((cell, index) => {
      const [owner, symbol] = [position.stones[index], position.symbols?.[index] ?? ""];
      const changed = cell.dataset.owner !== String(owner) || cell.dataset.symbol !== symbol;
      if (changed) cell.replaceChildren(...piece(owner, symbol, this.#setup.look));
      Object.assign(cell.dataset, { owner, symbol });
      cell.classList.toggle("last", position.last?.to === index && owner > 0);
      cell.classList.toggle("left", this.#setup.from_to && position.last?.from === index);
      cell.classList.toggle("checked", position.checked.includes(index));
      cell.classList.toggle("winning", position.winning.includes(index));
      cell.classList.toggle("dead", position.count?.dead.includes(index) ?? false);
    });
    $("drawing").hidden = !position.svg; // as an image, a game's SVG can run no script
    if (position.svg) $("drawing").src = `data:image/svg+xml,${encodeURIComponent(position.svg)}`;
    $("picture").hidden = position.text === undefined || Boolean(position.svg);
    $("picture").textContent = position.text ?? "";
    $("board").dataset.mover = position.mover;
    this.overlay();
    this.hint(null);
    this.offer(yours ? position.legal : []);
  }

  offer(moves, picked = null, ended = null) {
    if (!this.#setup) return;
    this.#offered = moves;
    this.#picked = picked;
    const begun = moves.filter((move) => picked !== null && move.from === picked);
    this.#cells.forEach((cell, index) => {
      const target = begun.some((move) => move.to === index);
      const owner = Number(cell.dataset.owner ?? 0);
      const open = target || this.#movesAt(index).length > 0 || Boolean(owner && this.#position?.markable);
      const detail = cell.classList.contains("dead") ? "dead" : (cell.dataset.symbol ?? "");
      cell.ariaLabel = `${this.#name(index)}, ${owner ? sideName(this.#setup, owner - 1) : "empty"} ${detail}`.trim();
      cell.ariaDisabled = String(!open);
      cell.ariaSelected = index === picked ? "true" : null;
      cell.classList.toggle("target", target);
      cell.classList.toggle("legal", target || moves.some((move) => move.from === index));
    });
    const choices = this.#setup.look === "pieces" ? begun.filter((move) => move.to === ended) : begun;
    const others = moves.filter((move) => move.from === null);
    if (this.#setup.names_vary) others.sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
    this.#offerButtons([...choices, ...others]);
  }

  // Without a board, the focus waits here while the opponent moves.
  #offerButtons(moves) {
    const hadFocus = $("choices").contains(document.activeElement);
    const press = (name) => once(() => this.#on.move((this.#chosen = name)));
    const label = ({ name, becomes }) => (becomes ? [element("span", { className: "becomes" }, solid(becomes)), name] : [name]);
    const buttons = moves.map((move) => element("button", { className: "primary", onclick: press(move.name) }, ...label(move)));
    const advice = this.#position?.markable ? [element("p", { className: "note" }, "Click a stone to mark it dead or alive.")] : [];
    $("choices").replaceChildren(...buttons, ...advice);
    if (!hadFocus) return;
    const again = buttons.find((button) => button.textContent === this.#chosen) ?? buttons[0] ?? $("choices");
    const next = this.#setup.look === "text" ? again : this.#cells.find((cell) => cell.tabIndex === 0);
    next.focus({ preventScroll: true });
  }

  // Lay a policy over the legal moves as a heat map, a line as numbered stones, owners as squares, or nothing.
  overlay({ policy = [], line = [], owners = this.#position.count?.owners ?? [] } = {}) {
    $("board").querySelectorAll(".heat, .ghost, .owner, .arrows").forEach((mark) => mark.remove());
    if (this.#setup.from_to) return this.#drawArrows(policy, line);
    owners.forEach((share, index) => {
      const side = share > 0 ? 0 : 1;
      if (Math.abs(share) < 0.1 || this.#position.stones[index] === side + 1) return;
      const mark = element("span", { className: `owner side${side}` });
      mark.style.setProperty("--strength", Math.abs(share));
      this.#cells[index].append(mark);
    });
    const shares = new Map();
    policy.forEach((share, index) => {
      const { from } = this.#position.legal[index];
      if (from !== null) shares.set(from, share + (shares.get(from) ?? 0));
    });
    const most = Math.max(...shares.values());
    for (const [index, share] of shares) {
      if (share < 0.002) continue;
      const strength = Math.sqrt(share / most);
      const heat = element("span", { className: "heat" }, share < 0.01 ? "" : Math.round(100 * share));
      heat.style.setProperty("--strength", strength.toFixed(3));
      heat.classList.toggle("strong", strength > 0.6);
      this.#cells[index].append(heat);
    }
    line.forEach(({ to, side }, index) => {
      const cell = this.#cells[to];
      if (!cell || cell.querySelector(".ghost")) return;
      cell.append(element("span", { className: "ghost" }, stone(side), element("b", {}, index + 1)));
    });
  }

  // The likeliest moves get an arrow each, and so do the first moves of a line.
  #drawArrows(policy, line) {
    const weighed = policy.map((share, index) => ({ ...this.#position.legal[index], share, label: Math.round(100 * share) }));
    const likely = weighed.filter(({ share }) => share >= 0.02).sort((a, b) => b.share - a.share);
    const expected = line.map((move, index) => ({ ...move, share: 0.7 ** index, label: index + 1 }));
    const shown = [...likely, ...expected].filter(({ from }) => from !== null).slice(0, MOST_ARROWS);
    if (shown.length) $("board").append(arrows(shown, this.#setup.columns.length, this.#setup.rows.length, this.#turned));
  }

  hint(move) {
    this.#cells.forEach((cell, index) => cell.classList.toggle("hinted", [move?.from, move?.to].includes(index)));
  }

  #name(index) {
    const { columns, rows } = this.#setup;
    const [column, row] = [columns[index % columns.length], rows[Math.floor(index / columns.length)]];
    return row ? column + row : `column ${column}`;
  }

  // Where stones fall, any cell of a column means that column.
  #movesAt(index) {
    const span = this.#setup.look === "falling" ? this.#setup.columns.length : Infinity;
    return this.#offered.filter(({ from }) => from !== null && from % span === index % span);
  }

  #press(index) {
    const ended = this.#offered.filter((move) => this.#picked !== null && move.from === this.#picked && move.to === index);
    const moves = this.#movesAt(index);
    const objection = this.#offered.length && !moves.length && this.#position.objections[index];
    if (this.#position?.markable && this.#position.stones[index]) this.#on.mark(index);
    else if (ended.length === 1) this.#on.move(ended[0].name);
    else if (moves.length === 1 && moves[0].from === moves[0].to) this.#on.move(moves[0].name);
    else if (objection) this.#on.refuse(`Cannot play ${this.#name(index)}: ${objection}.`);
    else if (ended.length) this.#ask(index);
    else this.offer(this.#offered, moves.length && index !== this.#picked ? index : null);
  }

  // Several moves join the same two cells, as promotions do. Their buttons decide.
  #ask(target) {
    this.offer(this.#offered, this.#picked, target);
    $("choices").querySelector("button").focus({ preventScroll: true });
  }

  #drop(index) {
    if (this.#offered.some((move) => move.from === this.#picked && move.to === index)) this.#press(index);
    else this.offer(this.#offered);
  }

  #key(event) {
    const index = this.#cells.indexOf(event.target);
    if (index < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const [width, height] = [this.#setup.columns.length, this.#setup.rows.length];
    if (event.key in STEPS) {
      const within = (value, size) => Math.min(size - 1, Math.max(0, value));
      const [right, down] = STEPS[event.key].map((step) => (this.#turned ? -step : step));
      this.#cells[within(Math.floor(index / width) + down, height) * width + within((index % width) + right, width)].focus();
    } else if (event.key === "Enter" || event.key === " ") {
      if (!event.repeat) this.#press(index);
    } else if (event.key === "Escape") this.offer(this.#offered);
    else return;
    event.preventDefault();
  }

  // The board is one stop for the Tab key.
  #rove(index) {
    this.#cells.forEach((cell, other) => (cell.tabIndex = other === index ? 0 : -1));
  }
}
