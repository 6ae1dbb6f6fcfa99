// Step through the games with the buttons or the arrow keys.
const element = (id) => document.getElementById(id);
const games = JSON.parse(element("games").textContent);
let ply = 0;

function show(wanted) {
  const game = games[element("game").selectedIndex];
  const last = game.moves.length;
  ply = Math.max(0, Math.min(last, wanted));
  const frame = game.frames[ply];
  element("board").replaceChildren();
  element("picture").textContent = game.labels || game.drawn ? "" : frame;
  element("drawing").hidden = !game.drawn;
  if (game.drawn) element("drawing").src = `data:image/svg+xml,${encodeURIComponent(frame)}`;
  if (game.labels) drawBoard(frame, game.frames[Math.max(0, ply - 1)], ...game.labels);
  const ending = ply === last ? `, ${game.ending}` : "";
  element("status").textContent = ply ? `move ${ply} of ${last}: ${game.moves[ply - 1]}${ending}` : `${last} moves`;
}

function drawBoard(frame, before, columns, rows) {
  const board = element("board");
  const add = (text, classes) => {
    board.append(Object.assign(document.createElement("div"), { textContent: text, className: classes }));
  };
  board.style.gridTemplateColumns = `20px repeat(${columns.length}, minmax(0, 1fr))`;
  board.style.fontSize = `${Math.min(40, 190 / columns.length)}px`;
  rows.forEach((row, y) => {
    add(row, "label");
    columns.forEach((_, x) => {
      const cell = y * columns.length + x, mark = frame[cell] === "." ? "" : frame[cell];
      add(mark, `cell ${mark} ${frame[cell] === before[cell] ? "" : "new"}`);
    });
  });
  ["", ...columns].forEach((column) => add(column, "label"));
}

element("game").onchange = element("start").onclick = () => show(0);
element("back").onclick = () => show(ply - 1);
element("next").onclick = () => show(ply + 1);
element("end").onclick = () => show(Infinity);
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target !== element("game")) show(ply + step);
});
show(Infinity);
