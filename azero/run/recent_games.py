"""The newest games of self-play, for a run's page."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.notation import Notation
from azero.run.selfplay_games import SelfPlayGame, all_states, read_selfplay_games, replay_files
from azero.run.tracking.shown_games import RESULTS, ShownGame

_PER_BOARD, _FILES = 3, 8
"""An iteration may end no game, so a few files are tried."""


def recent_games(folder: Path, games: Sequence[Game], finished: int) -> list[ShownGame]:
    """Return a few games from the last iteration that ended any, up to the `finished` one."""
    rules = {str(game.board): game for game in games}
    files = [own for own in replay_files(folder).items() if own[0] <= finished]
    for iteration, path in reversed(files[-_FILES:]):
        with contextlib.suppress(InputError):  # resuming names a damaged file
            if found := read_selfplay_games(path, iteration, rules.__getitem__, _PER_BOARD):
                return [_shown(own, rules[own.board], n) for n, own in enumerate(found, 1)]
    return []


def _shown(played: SelfPlayGame, game: Game, number: int) -> ShownGame:
    notation, states = Notation(game), all_states(played)
    pictured = game.as_text(states[0]) is not None or game.piece_symbols(states[0]) is not None
    if pictured or game.look == "hexagons":
        frames, labels = [notation.draw(state) for state in states], None
    else:
        frames, labels = ["".join(notation.marks(state)) for state in states], game.labels()
    ending = RESULTS[played.result]
    if game.has_returns:
        returns = game.returns_batch(states[-1][None])[0]
        ending = "points: " + ", ".join(f"{own:g}" for own in returns)
    title = f"{played.board}: game {number} of self-play in iteration {played.iteration}"
    return ShownGame(title, played.moves, frames, labels, ending)
