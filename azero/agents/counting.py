"""Count a finished game as people do, who do not bother to capture dead stones.

The page, the terminal, GTP, the arena and the readers of records all take their verdict from here.
"""

import threading
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.games.abilities import Referee, TerritoryGame
from azero.games.game import Game, shared_game
from azero.games.records.record import Record
from azero.inference.evaluator import NetworkEvaluator
from azero.inference.load import load_evaluator
from azero.net.checkpoint import Checkpoint, shipped

_LOCK = threading.RLock()
"""The page asks from many threads, and an evaluator serves one at a time."""


class AgreedCount(NamedTuple):
    """One board, once its dead stones are off. Scores are the first player's lead."""

    owners: Array
    """For each cell, 1 or -1 for its owner, or 0."""
    dead: list[int]
    """The cells of the dead stones."""
    score: float
    strict_score: float
    """By the rules, which count every stone as alive."""


def agreed_count(game: Game, state: Array, marks: Collection[int] = ()) -> AgreedCount:
    """Count a state of a game that has a final count.

    Each of `marks` is a stone whose chain a person has turned from alive to dead, or back.
    """
    ownership, (strict_score,) = game.final_count(state[None])
    if not isinstance(game, TerritoryGame):
        return AgreedCount(ownership.ravel(), [], float(strict_score), float(strict_score))
    stones = game.stones(state).ravel()
    verdict = _dead(_usual(game), stones.tobytes())
    dead = verdict.copy()
    for chain in game.chains(stones):
        dead[chain] ^= sum(mark in chain for mark in marks) % 2 == 1
    living = np.where(dead, 0, stones)
    if (verdict & ~dead).any():  # the playouts would kill those stones again, to fill the gaps
        owners = game.area(living)
    else:
        owners = _territory(_usual(game), living.tobytes())
    score = strict_score + owners.sum() - ownership.sum()
    return AgreedCount(owners, np.flatnonzero(dead).tolist(), float(score), float(strict_score))


def agreed_result(record: Record) -> int | None:
    """Return a record's own result. If it names none, count its last board as people would."""
    if record.told.result is None and record.over and record.game.has_final_count:
        return int(np.sign(agreed_count(record.game, record.state).score))
    return record.result


def dead_stones_decide(game: TerritoryGame, state: Array) -> bool:
    """Tell whether the mover would throw a result away if the board were counted as it stands."""
    count = agreed_count(game, state)
    sign = 1 - 2 * game.to_move(state)
    return bool(np.sign(sign * count.score) > np.sign(sign * count.strict_score))


def capture_before_passing(game: TerritoryGame, state: Array, at_any_risk: bool = False) -> int:
    """Return a move that helps to capture the opponent's dead stones, or the pass if none does.

    A move into atari is made only `at_any_risk`, or if those stones decide who wins.
    """
    count = agreed_count(game, state)
    mover = game.to_move(state)
    prey = np.isin(np.arange(game.board.cells), count.dead)
    prey &= game.stones(state).ravel() == 2 - mover
    moves = np.flatnonzero(game.beside(prey) & game.legal(state)[:-1]).tolist()
    if not (at_any_risk or dead_stones_decide(game, state)):
        moves = [move for move in moves if game.liberties(game.step(state, move))[move] > 1]
    if not moves:
        return game.pass_action
    with _LOCK:
        logits = _evaluator(_usual(game))(state[None])[0][0]
    return max(moves, key=logits.__getitem__)


def _usual(game: TerritoryGame) -> TerritoryGame:
    """Return the game on its board with its usual settings, which all variants are judged by."""
    return shared_game(type(game), game.board)


@lru_cache(maxsize=256)
def _dead(game: TerritoryGame, stones: bytes) -> Array:
    with _LOCK:
        return _referee(game).dead(np.frombuffer(stones, np.int16).copy())


@lru_cache(maxsize=256)
def _territory(game: TerritoryGame, living: bytes) -> Array:
    with _LOCK:
        return _referee(game).territory(np.frombuffer(living, np.int16).copy())


@lru_cache(maxsize=4)
def _referee(game: TerritoryGame) -> Referee:
    def foresee(states: Array) -> Array:
        count = _evaluator(game).foreseen_count(states)
        assert count
        return count.ownership

    return game.referee(foresee)


@lru_cache(maxsize=4)
def _evaluator(game: TerritoryGame) -> NetworkEvaluator:
    checkpoint = Checkpoint.load(shipped()[game.referee_network])
    return load_evaluator(checkpoint, game, "cpu")
