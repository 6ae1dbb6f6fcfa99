"""From a game's masks of moves and an evaluator's answers to what a tree holds."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import bare_kernel, kernel
from azero.games.game import Game
from azero.games.only_moves import count_moves
from azero.net.runtimes.evaluator import Evaluator


@kernel
def list_moves(moves: Array) -> Array:
    """Turn a mask, bool[B, actions], into int32[B, W]: each row's actions, padded with -1."""
    width = 1
    for row in range(len(moves)):
        width = max(width, count_moves(moves, row))
    actions, listed = np.full((len(moves), width), -1, np.int32), np.empty(width + 1, np.int32)
    for row in range(len(moves)):
        count = np.uint32(0)
        for action in range(moves.shape[1]):  # a branch here would mostly be guessed wrong
            listed[count] = action
            count += np.uint32(moves[row, action])
        for i in range(count):
            actions[row, i] = listed[i]
    return actions


def evaluate_moves(
    evaluate: Evaluator, game: Game, states: Array, actions: Array, skip: Array
) -> tuple[Array, Array]:
    """Return the logits of listed moves, and [B, values] from the mover on. 0 in rows to `skip`."""
    logits, rows = np.zeros(actions.shape, np.float32), np.flatnonzero(~skip)
    values = np.zeros((len(states), 1 + game.rival_returns), np.float32)
    new_logits, new_values = evaluate(states.take(rows, 0))
    fill_rows(
        rows, actions, new_logits, new_values.reshape(len(rows), values.shape[1]), logits, values
    )
    return logits, values


@bare_kernel
def fill_rows(
    rows: Array, actions: Array, new_logits: Array, new_values: Array, logits: Array, values: Array
) -> None:
    """Put an evaluator's answers into `rows`. Of its logits, keep those of the listed moves."""
    for index, row in enumerate(rows):
        for i in range(actions.shape[1]):
            logits[row, i] = new_logits[index, actions[row, i]]
        for i in range(values.shape[1]):
            values[row, i] = new_values[index, i]


@bare_kernel
def fill_seats(players: Array, results: Array, for_mover: Array, values: Array) -> None:
    """Fill in [B, 2] for a duel: the sure result, or else the value for the mover."""
    for row in range(len(values)):
        guess = for_mover[row, 0] * (1 - 2 * players[row])
        values[row, 0] = guess if np.isnan(results[row]) else results[row]
        values[row, 1] = -values[row, 0]
