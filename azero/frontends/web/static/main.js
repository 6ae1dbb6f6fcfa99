// Join the parts of the page.

import { ask, watchDelays } from "./api.js";
import { Board } from "./board.js";
import { $, element, note } from "./dom.js";
import { Insight } from "./insight.js";
import { Menus } from "./menus.js";
import { Play } from "./play.js";
import { Review } from "./review.js";
import { drawStage } from "./stage.js";

const STEP_KEYS = { ",": "back", ".": "forward", arrowleft: "back", arrowright: "forward", home: "to-start", end: "to-end" };
const KEYS = { ...STEP_KEYS, u: "undo", h: "hint" };

// A tab's own storage lets its game outlive a reload. A browser may refuse it.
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

function save(text, download) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-go-sgf" }));
  element("a", { href, download }).click();
  URL.revokeObjectURL(href);
}

function bindButtons(play, insight, review) {
  const buttons = {
    "to-start": () => play.goTo(0),
    back: () => play.goTo(play.state.ply - 1),
    forward: () => play.goTo(play.state.ply + 1),
    "to-end": () => play.goTo(play.state.moves.length),
    undo: () => play.undo(),
    resign: () => play.yours && play.move("resign"),
    "save-sgf": () => play.end.sgf && save(play.end.sgf, "game.sgf"),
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
  const resumed = storage((store) => JSON.parse(store.getItem(offer.launch)));
  const play = new Play(resumed ?? offer.start);
  const board = new Board((name) => play.move(name));
  const insight = new Insight(play, board);
  const menus = new Menus(play, offer);
  const review = new Review(play, offer);
  const remember = () => storage((store) => store.setItem(offer.launch, JSON.stringify(play.state)));

  play.addEventListener("leave", () => board.offer([]));
  play.addEventListener("setup", () => {
    board.build(play.setup);
    menus.build();
  });
  play.addEventListener("change", () => {
    drawStage(play);
    if (!play.position) return;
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
