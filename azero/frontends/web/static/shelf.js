// The games that were left, so that no click loses one. The latest comes first.

const MAX_GAMES = 50;

export const sameBoard = (one, other) => one.game === other.game && one.board === other.board;

// Tell whether all of `part` is in `whole`, so that stepping back shows it.
function holds(whole, part) {
  const sameStart = sameBoard(whole, part) && String(whole.start) === String(part.start) && whole.deal === part.deal;
  return sameStart && !whole.reviewing && part.moves.every((move, ply) => move === whole.moves[ply]);
}

// Return the shelf as it must be when the tab goes from one state to the next.
export function shelve(before, after) {
  const { shelf, seeing, overlay, ...game } = before;
  const lost = game.moves.length > 0 && !game.reviewing && !holds(after, game);
  const waiting = !sameBoard(game, after); // it is taken up again on a return to its board
  const games = lost ? [{ ...game, waiting }, ...shelf.filter((other) => !holds(game, other))] : shelf;
  return games.filter((other) => !holds(after, other)).slice(0, MAX_GAMES);
}

// Return the games of a tab whose server now runs another command, which has other saved games.
export function carriedOver(state) {
  const unnamed = (author) => (author === "file" ? null : author);
  const games = shelve(state, { moves: [] });
  return games.map((game) => ({ ...game, saved: null, start: null, waiting: false, authors: game.authors.map(unnamed) }));
}
