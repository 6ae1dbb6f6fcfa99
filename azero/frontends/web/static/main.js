// Join the parts of the page.

import { about, ask, watchDelays } from "./api.js";
import { Board } from "./board.js";
import { $, element, note } from "./dom.js";
import { Insight } from "./insight.js";
import { Menus } from "./menus.js";
import { recordedName } from "./names.js";
import { Play } from "./play.js";
import { Review } from "./review.js";
import { carriedOver } from "./shelf.js";
import { buildStage, drawStage } from "./stage.js";

const STORED = "azero play";
const STEP_KEYS = { ",": "back", ".": "forward", arrowleft: "back", arrowright: "forward", home: "to-start", end: "to-end" };
const KEYS = { ...STEP_KEYS, u: "undo", h: "hint", f: "flip" };

// A tab's own storage lets its game outlive a reload, and a restart of the server.
// A browser may refuse it.
function storage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

// Return the id of the button that a key stands for, unless the focused control needs that key.
function shortcut({ key, target, defaultPrevented, altKey, ctrlKey, metaKey }) {
  if (defaultPrevented || altKey || ctrlKey || metaKey || target.id === "own-board") return undefined;
  if (target.type === "radio" && key.startsWith("Arrow")) return undefined;
  return (target.matches("select") ? STEP_KEYS : KEYS)[key.toLowerCase()];
}

async function saveRecord(play) {
  const names = [0, 1].map((side) => recordedName(play, side));
  try {
    const { record } = await ask("record", { ...about(play.state, play.state.moves.length), names });
    const href = URL.createObjectURL(new Blob([record], { type: "application/octet-stream" }));
    element("a", { href, download: `game.${play.setup.record_suffix}` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    play.fail(error, () => saveRecord(play));
  }
}

function bindButtons(play, insight, review) {
  const buttons = {
    "to-start": () => play.goTo(0),
    back: () => play.goTo(play.state.ply - 1),
    forward: () => play.goTo(play.state.ply + 1),
    "to-end": () => play.goTo(play.state.moves.length),
    undo: () => play.undo(),
    resign: () => play.yours && play.move("resign"),
    "save-record": () => saveRecord(play),
    flip: () => play.setup.from_to && play.change({ flipped: !play.state.flipped }),
    pause: () => play.change({ paused: !play.state.paused, ply: play.state.moves.length }),
    "take-over": () => play.position && play.takeOver(),
    "resume-review": () => review.resume(),
    hint: () => play.position && insight.hint(),
    "new-game": () => play.restart(),
    retry: () => play.problem?.retry(),
    dismiss: () => play.change(),
  };
  // One button may take another's place, so the second half of a double click must hit the same.
  let last;
  for (const [id, action] of Object.entries(buttons)) {
    $(id).addEventListener("click", ({ detail }) => {
      if ($(id).ariaDisabled === "true" || (detail > 1 && id !== last)) return;
      last = id;
      action();
    });
  }
  document.addEventListener("keydown", (event) => {
    const id = shortcut(event);
    if (!id) return;
    event.preventDefault();
    $(id).click();
  });
}

async function start() {
  watchDelays((delay) => note($("delay"), delay));
  const offer = await ask("offer");
  const stored = storage((store) => JSON.parse(store.getItem(STORED)));
  const resumed = stored?.launch === offer.launch;
  const play = new Play(resumed ? stored.state : { ...offer.start, shelf: stored ? carriedOver(stored.state) : [] });
  const board = new Board({
    move: (name) => play.move(name),
    mark: (cell) => play.position?.markable && play.mark(cell),
    refuse: (text) => ($("status").textContent = text),
  });
  const insight = new Insight(play, board);
  const menus = new Menus(play, offer);
  const review = new Review(play, offer);
  const remember = () => storage((store) => store.setItem(STORED, JSON.stringify({ launch: offer.launch, state: play.state })));

  play.addEventListener("leave", () => board.offer([]));
  play.addEventListener("setup", () => {
    buildStage(play.setup);
    board.build(play.setup);
    menus.build();
  });
  play.addEventListener("change", () => {
    drawStage(play);
    if (!play.position) return;
    board.turn(play.fromAbove);
    board.show(play.position, play.yours);
    menus.draw();
    review.draw();
    insight.refresh();
    remember();
  });
  $("insight").addEventListener("change", () => {
    const overlay = $("overlays").querySelector(":checked").value;
    play.prefer({ seeing: $("seeing").checked, adviser: $("adviser").value, overlay });
    insight.refresh();
    remember();
  });
  bindButtons(play, insight, review);

  if (offer.matches.length && !resumed) await review.open(0);
  else await play.change();
}

start().catch((error) => ($("status").textContent = error.message));
