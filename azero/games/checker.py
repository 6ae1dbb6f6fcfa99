"""`check_game`: play random games, and explain each promise of the Game contract that breaks."""

import contextlib
import math

from azero.base.errors import InputError
from azero.base.seeds import stream
from azero.games.game import Game
from azero.games.promises import CannotGoOnError, Checker

_BRIEF_MOVES = 300
"""A brief check starts no further game after so many moves."""
_CHECKED: set[tuple[type[Game], str]] = set()


class BrokenGameError(InputError):
    """A game breaks its contract. The message lists each broken promise, with a position."""


def check_game(game: Game, games: int = 30, seed: int = 0) -> None:
    """Play `games` random games. Raise BrokenGameError if `game` breaks any promise."""
    _refuse(game, _check(game, games, seed, most_moves=math.inf))


def check_for_training(game: Game) -> list[str]:
    """Like `check_game`, but return a warning for each fault that still lets the game be played."""
    return [f"{game.name}: {doubt}." for doubt in _check(game, 30, 0, most_moves=math.inf)]


def check_once(game: Game) -> None:
    """Check a game briefly, unless this process has done so for the same class and settings."""
    key = type(game), repr(game.made_with)
    if key not in _CHECKED:
        _check(game, games=30, seed=0, most_moves=_BRIEF_MOVES)
        _CHECKED.add(key)


def _check(game: Game, games: int, seed: int, most_moves: float) -> list[str]:
    """Raise for what breaks play, and return the lesser doubts."""
    checker = Checker(game)
    with contextlib.suppress(CannotGoOnError):
        checker.check_sizes()
        for index in range(games):
            if checker.played < most_moves:
                checker.play(stream(seed, "check", index))
    _refuse(game, list(checker.problems.values()))
    return checker.doubts()


def _refuse(game: Game, problems: list[str]) -> None:
    if problems:
        listed = "".join(f"\n  - {problem}" for problem in problems)
        raise BrokenGameError(f"{game.name} on {game.board} breaks the Game contract:{listed}")
