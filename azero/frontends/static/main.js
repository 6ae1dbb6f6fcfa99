// Join the parts of the page.

import { ask } from "./api.js";
import { Board } from "./board.js";
import { $, onPress } from "./dom.js";
import { Insight } from "./insight.js";
import { Menus } from "./menus.js";
import { Play } from "./play.js";
import { drawStage } from "./stage.js";

const KEYS = {
  u: "undo", h: "hint", ",": "back", ".": "forward",
  arrowleft: "back", arrowright: "forward", home: "to-start", end: "to-end",
};

// A tab's own storage lets its game outlive a reload. A browser may refuse it.
function storage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

async function start() {
  const offer = await ask("offer");
  const resumed = storage((store) => JSON.parse(store.getItem(offer.launch)));
  const play = new Play(resumed ?? offer.start);
  const { state } = play;
  const board = new Board((name) => play.move(name));
  const insight = new Insight(play, board);
  const menus = new Menus(play, offer);
  const remember = () => storage((store) => store.setItem(offer.launch, JSON.stringify(state)));

  play.addEventListener("table", () => {
    board.build(play.table);
    menus.build();
    insight.forget();
  });
  play.addEventListener("leave", () => {
    board.offer([]);
    menus.draw();
    remember();
  });
  play.addEventListener("change", () => {
    if (play.position) board.show(play.position, play.yours);
    if (play.problem) menus.draw(); // a refused choice goes back
    drawStage(play);
    insight.refresh();
  });

  async function hint() {
    const { position } = play;
    const adviser = play.player(state.adviser).name;
    $("status").textContent = `Asking ${adviser}…`;
    const { line, error } = await insight.analysis(state.ply);
    if (play.position !== position) return;
    if (error) return play.fail(error);
    board.hint(line[0]);
    $("status").textContent = `Hint: ${adviser} would play ${line[0].name}.`;
  }

  const buttons = {
    "to-start": () => play.goTo(0),
    back: () => play.goTo(state.ply - 1),
    forward: () => play.goTo(state.ply + 1),
    "to-end": () => play.goTo(state.moves.length),
    undo: () => play.undo(),
    pause: () => play.change({ paused: !state.paused, ply: state.moves.length }),
    "take-over": () => play.position && play.takeOver(),
    hint: () => play.position && hint(),
    "new-game": () => play.restart(),
    retry: () => {
      insight.forget();
      play.change();
    },
  };
  for (const [id, action] of Object.entries(buttons)) onPress($(id), action);

  $("insight").addEventListener("change", () => {
    state.seeing = $("seeing").checked;
    state.adviser = $("adviser").value;
    state.overlay = $("overlays").querySelector(":checked").value;
    remember();
    insight.refresh();
  });
  document.addEventListener("keydown", (event) => {
    const id = KEYS[event.key.toLowerCase()];
    const typing = event.target.matches("select, #own-board") || (event.target.type === "radio" && event.key.length > 1);
    if (!id || typing || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    $(id).click();
  });

  if (state.saved) await menus.review(state.saved.match, state.saved.index, state.ply);
  else if (offer.matches.length && !resumed) await menus.review(0, 0);
  else await play.sit(state.game, state.board, {});
}

start().catch((error) => ($("status").textContent = error.message));
