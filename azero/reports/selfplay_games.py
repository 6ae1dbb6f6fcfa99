"""Whole games of self-play from a run's replay files, and the games that a page steps through."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.abilities import repeats
from azero.games.game import Game, first_place
from azero.games.notation import Notation
from azero.games.random_start import RandomStart
from azero.games.records.cells import write_board
from azero.games.trajectory import UNKNOWN, Samples
from azero.learners.alphazero.replay.files import read_replay_file
from azero.run.tracking.summary import Summary


@dataclass(frozen=True)
class SelfPlayGame:
    """A game of self-play. It stops early at a resignation, or once nobody can win."""

    board: str
    iteration: int
    """The iteration in which it ended."""
    moves: list[str]
    opening_plies: int
    """The first so many moves were random. Search chose the others."""
    result: int
    """1 if the first player won, -1 if the second did, 0 for a draw."""
    from_start: bool
    """False after a random start, in a later segment, or if a plug-in chose its first state.
    `moves` then go on from `states[0]`."""
    states: Array = field(repr=False)
    """The T positions that were searched."""
    values: Array = field(repr=False)
    """[T]: the search's value of each, for the player to move."""
    _samples: Samples = field(repr=False)
    _notation: Notation = field(repr=False)

    @property
    def instance(self) -> str:
        """The random start that its `moves` go on from, as a position spells it, or else empty."""
        game = self._notation.game
        is_drawn = game.has_random_start and self._samples["ply"][0] == 0
        return write_board(game, self.states[0]) if is_drawn else ""

    @property
    def policies(self) -> list[dict[str, float]]:
        """The search's policy in each of `states`, by move."""
        game = self._notation.game
        policies = []
        state = _first_searched(self._samples, game)
        rows = self._samples.policy(game.actions)
        for row, action in zip(rows, self._samples["action"], strict=True):
            moves = np.flatnonzero(row).tolist()
            policies.append({self._notation.name(state, move): float(row[move]) for move in moves})
            state = game.step(state, int(action))
        return policies


def replay_files(folder: Path) -> dict[int, Path]:
    """Return a run's replay files by iteration, oldest first."""
    return by_iteration(folder / "replay", ".npz")


def by_iteration(folder: Path, suffix: str) -> dict[int, Path]:
    """Return the files that are named by their iteration, oldest first."""
    paths = [path for path in folder.glob(f"*{suffix}") if path.stem.isdecimal()]
    return dict(sorted((int(path.stem), path) for path in paths))


def read_selfplay_games(
    path: Path, iteration: int, rules: Callable[[str], Game], most: int | None = None
) -> list[SelfPlayGame]:
    """Return a file's games, or the first few on each board. Version 1 kept no whole games."""
    games = []
    for board, samples in read_replay_file(path).items():
        notation = Notation(rules(board))
        whole = (rows for rows in _split(samples) if _can_replay(rows, notation.game))
        games += [_game_of(rows, notation, iteration) for rows in islice(whole, most)]
    return games


def all_states(played: SelfPlayGame) -> list[Array]:
    """Return the position before the first of a game's `moves`, and that after each."""
    game, samples = played._notation.game, played._samples
    states = [game.start() if played.opening_plies else _first_searched(samples, game)]
    for action in [*samples["opening"][0, : played.opening_plies], *samples["action"]]:
        states.append(game.step(states[-1], int(action)))
    return states


def _split(samples: Samples) -> Iterator[Samples]:
    ends = [*np.flatnonzero(np.diff(samples["game"])) + 1, samples.size]
    for start, end in zip([0, *ends], ends, strict=False):
        yield samples.take(slice(start, end))


def _can_replay(samples: Samples, game: Game) -> bool:
    """Samples that keep only a part of each state can be played out from a game's start alone."""
    from_sample = game.stored_length is None
    return UNKNOWN not in samples["action"] and repeats(game) and (from_sample or _begins(samples))


def _begins(samples: Samples) -> bool:
    """Tell a game's beginning from a later segment."""
    return bool(samples["ply"][0] <= np.count_nonzero(samples["opening"][0] >= 0))


def _game_of(samples: Samples, notation: Notation, iteration: int) -> SelfPlayGame:
    game = notation.game
    states = samples["states"]
    opening = [action for action in samples["opening"][0].tolist() if action >= 0]
    if game.has_random_start or not _begins(samples):
        opening = []
    start = _first_searched(samples, game)
    played = notation.names_of(opening) + notation.names_of(samples["action"].tolist(), start)
    return SelfPlayGame(
        board=str(game.board),
        iteration=iteration,
        moves=played,
        opening_plies=len(opening),
        result=_result(samples, game, start),
        from_start=bool(opening) or np.array_equal(start, game.start()),
        states=states,
        values=samples["search_value"],
        _samples=samples,
        _notation=notation,
    )


def _first_searched(samples: Samples, game: Game) -> Array:
    """Return a game's first sample as a whole state, which the samples may not have kept."""
    if game.stored_length is None:
        return samples["states"][0]
    start = game.start()
    if isinstance(game, RandomStart):
        start = game.start_of(samples["states"][0, : game.instance_length])
    return _after(game, start, samples["opening"][0])


def _result(samples: Samples, game: Game, start: Array) -> int:
    if game.has_returns:
        end = _after(game, start, samples["action"])
        return int(first_place(game.returns_batch(end[None]))[0])
    outcome = round(float(samples["outcome"][0]))
    return -outcome if samples["mover"][0] else outcome


def _after(game: Game, state: Array, actions: Array) -> Array:
    for action in actions[actions >= 0].tolist():
        state = game.step(state, action)
    return state


RESULTS = {1: "X wins", 0: "drawn", -1: "O wins"}


@dataclass(frozen=True)
class ShownGame:
    """A game as `stepper.js` reads it."""

    title: str
    moves: list[str]
    frames: list[str]
    """The position before the first move and after each. With `labels`, one mark for each cell."""
    labels: tuple[list[str], list[str]] | None
    """Those of the columns and of the rows. None if the frames are pictures in text."""
    ending: str
    drawn: bool = False
    """Whether the frames are SVG."""


def closing_games(summary: Summary) -> list[ShownGame]:
    labels = {opening.board: (opening.columns, opening.rows) for opening in summary.openings}
    return [
        ShownGame(
            title=f"{game.board}: {game.first} (X) against {game.second} (O)",
            moves=game.moves,
            frames=game.frames,
            labels=labels[game.board],
            ending=RESULTS[game.result],
        )
        for game in summary.games
    ]


def games_on(page: str) -> list[dict[str, Any]]:
    """Return the games that a run's page holds, with the fields of a ShownGame."""
    match = re.search(r'<script id="games" type="application/json">(.*?)</script>', page)
    return json.loads(match[1]) if match else []


_PER_BOARD, _FILES = 3, 8
"""An iteration may end no game, so a few files are tried."""


def recent_games(folder: Path, games: Sequence[Game], finished: int) -> list[ShownGame]:
    """Return a few games from the last iteration that ended any, up to the `finished` one."""
    rules = {str(game.board): game for game in games}
    files = [entry for entry in replay_files(folder).items() if entry[0] <= finished]
    for iteration, path in reversed(files[-_FILES:]):
        with contextlib.suppress(InputError):  # resuming names a damaged file
            if played := read_selfplay_games(path, iteration, rules.__getitem__, _PER_BOARD):
                return [_shown(game, rules[game.board], n) for n, game in enumerate(played, 1)]
    return []


def _shown(played: SelfPlayGame, game: Game, number: int) -> ShownGame:
    notation, states = Notation(game), all_states(played)
    pictured = game.as_text(states[0]) is not None or game.piece_symbols(states[0]) is not None
    drawn = bool(game.as_svg(states[0]))
    if drawn:
        frames = [game.as_svg(state) or "" for state in states]
        labels = None
    elif pictured or game.look == "hexagons":
        frames = [notation.draw(state) for state in states]
        labels = None
    else:
        frames = ["".join(notation.marks(state)) for state in states]
        labels = game.labels()
    ending = RESULTS[played.result]
    if game.side_names and played.result:
        ending = f"{notation.side(0 if played.result > 0 else 1)} wins"
    if game.has_returns:
        returns = game.returns_batch(states[-1][None])[0]
        ending = "points: " + ", ".join(f"{points:g}" for points in returns)
    title = f"{played.board}: game {number} of self-play in iteration {played.iteration}"
    if game.has_returns and game.result(states[-1]) is None:
        title = f"{played.board}: part {number} of self-play in iteration {played.iteration}"
        ending = ending.replace("points", "points so far")
    return ShownGame(title, played.moves, frames, labels, ending, drawn)
