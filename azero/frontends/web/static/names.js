// Who is who. Each move remembers its author, so names stay true when the seats change.
// An author is {name, fullName, about, search}, with `you` for the only person at the board.

const MAX_NAME = 36;
const SIDES = { marks: ["X", "O"], falling: ["Red", "Yellow"], hexagons: ["Red", "Blue"], text: ["First", "Second"] };
const ORDER = ["First", "Second", "Third", "Fourth"];

export const sideName = (setup, side) => setup.sides[side] ?? (setup.seats === 2 ? (SIDES[setup.look] ?? ["Black", "White"]) : ORDER)[side];

export const lead = (setup, score) => (score ? `${sideName(setup, score > 0 ? 0 : 1)} +${Math.abs(score)}` : "level");

export const points = (number) => String(Number(number.toPrecision(4)));

const nameless = (setup, side) => ({ name: sideName(setup, side), about: `moves ${ORDER[side].toLowerCase()}` });

export const named = ({ name, label, about, search }) => ({ name: name.length > MAX_NAME ? label : name, fullName: name, about, search });

// Whoever sits on a side now.
export function seated({ state, setup }, side) {
  const player = setup.players.find(({ id }) => id === state.seats[side]);
  if (player) return named(player);
  return state.seats.filter((id) => id === null).length > 1 ? nameless(setup, side) : { name: "You", you: true };
}

export const CHANCE = { name: "Chance" };

// Who made a move, or null for one of the opening that a saved game started from.
export function authorOf(play, ply) {
  if (play.end.rolls?.includes(ply)) return CHANCE;
  const author = play.state.authors[ply];
  return typeof author === "string" ? recorded(play, play.end.movers[ply]) : author;
}

// Who stands for a side: those who played it in a game that is finished or saved, else the seat.
export function playerOf(play, side) {
  const { state, end } = play;
  if (state.reviewing) return recorded(play, side);
  if (end.result === null) return seated(play, side);
  const ply = lastPlyOf(play, side);
  return ply < 0 ? nameless(play.setup, side) : authorOf(play, ply);
}

// The name that a saved game gives a side: that of whoever made its last move.
export function recordedName(play, side) {
  const ply = lastPlyOf(play, side);
  const { name, fullName } = play.state.reviewing || ply < 0 ? playerOf(play, side) : authorOf(play, ply);
  return fullName ?? name;
}

function lastPlyOf({ state, end }, side) {
  return end.movers.findLastIndex((mover, index) => mover === side && state.authors[index] && !end.rolls?.includes(index));
}

function recorded({ setup }, side) {
  const player = setup.saved.players[side];
  return player?.name ? named(player) : nameless(setup, side);
}
