"""From a game's masks of moves to the lists that a tree holds."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inner_kernel, kernel
from azero.games.game import Game
from azero.games.rules import Survey


def play_only_moves(game: Game, states: Array, survey: Survey) -> None:
    """Play on wherever the game's tactics leave a single move. This changes both arguments."""
    whole = states, *survey
    rows, waiting, only = _only_moves(np.arange(len(states)), whole, whole)
    for _ in range(game.drawn_after):
        if not len(rows):
            return
        after = game.step_batch(waiting, only)
        rows, waiting, only = _only_moves(rows, (after, *game.tactics(after)), whole)


@kernel
def list_moves(moves: Array) -> Array:
    """Turn a mask, bool[B, actions], into int32[B, W]: each row's actions, padded with -1."""
    width = 1
    for row in range(len(moves)):
        width = max(width, _count(moves, row))
    actions, listed = np.full((len(moves), width), -1, np.int32), np.empty(width + 1, np.int32)
    for row in range(len(moves)):
        count = np.uint32(0)
        for action in range(moves.shape[1]):  # a branch here would mostly be guessed wrong
            listed[count] = action
            count += np.uint32(moves[row, action])
        for i in range(count):
            actions[row, i] = listed[i]
    return actions


@kernel
def logits_of(logits: Array, actions: Array) -> Array:
    """Pick the logits of listed moves out of [B, actions]."""
    picked = np.empty(actions.shape, np.float32)
    for row in range(len(actions)):
        for i in range(actions.shape[1]):
            picked[row, i] = logits[row, actions[row, i]]
    return picked


@kernel
def _only_moves(
    rows: Array, new: tuple[Array, ...], whole: tuple[Array, ...]
) -> tuple[Array, Array, Array]:
    """Put `new` into `rows`. Return the open ones with one move, their states, and those moves."""
    _put_rows(rows, new, whole)
    states, _, moves, results = new
    forced, actions = np.empty(len(rows), np.int64), np.zeros(len(rows), np.int64)
    waiting, count = np.empty(states.shape, states.dtype), 0
    for index in range(len(rows)):
        if np.isnan(results[index]) and _count(moves, index) == 1:
            forced[count] = rows[index]
            for action in range(moves.shape[1]):
                actions[count] += action * moves[index, action]
            for i in range(states.shape[1]):
                waiting[count, i] = states[index, i]
            count += 1
    return forced[:count], waiting[:count], actions[:count]


@inner_kernel
def _put_rows(rows: Array, new: tuple[Array, ...], old: tuple[Array, ...]) -> None:
    """Both tuples hold states and the fields of their Survey. `new` replaces `rows` of `old`."""
    states, players, moves, results = old
    new_states, new_players, new_moves, new_results = new
    for index in range(len(rows)):
        row = rows[index]
        players[row], results[row] = new_players[index], new_results[index]
        for i in range(states.shape[1]):
            states[row, i] = new_states[index, i]
        for i in range(moves.shape[1]):
            moves[row, i] = new_moves[index, i]


@inner_kernel
def _count(moves: Array, row: int) -> int:
    """Count a row's moves. This loop is vectorised, and `np.count_nonzero` here is not."""
    count = np.int32(0)
    for i in range(moves.shape[1]):
        count = np.int32(count + np.int32(moves[row, i]))
    return int(count)
